#include "session/ipc/remote_session.hpp"

#include <thread>

#include "api/command_reader.hpp"
#include "api/event_reader.hpp"
#include "base/framing/rpc_peer.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::ipc {
namespace {

using json::View;

constexpr std::size_t backlog = 500;

/// Events that are not replayed: either their current value is sent, or they mattered only live.
constexpr std::string_view not_retold = "state commands panel ask typed usage session_end";

class RemoteSession final : public SessionPort {
 public:
  RemoteSession(SocketClient link, RemoteOptions options)
      : link_(std::move(link)), options_(std::move(options)) {}

  RemoteSession(const RemoteSession&) = delete;
  RemoteSession& operator=(const RemoteSession&) = delete;
  ~RemoteSession() override { leave(); }

  [[nodiscard]] const SessionInfo& info() const override { return options_.info; }

  std::shared_ptr<EventQueue> attach(bool /*can_answer*/) override {
    if (const auto caught_up = catch_up(); !caught_up)
      end(caught_up.error());
    else
      reader_ = std::jthread([this] { read_all(); });
    return events_;
  }

  Result<> send(Command command) override {
    if (std::holds_alternative<command::Shutdown>(command)) {
      leave();
      return {};
    }
    auto* request = std::get_if<command::Request>(&command);
    if (request != nullptr && std::holds_alternative<command::LoadHistory>(request->what)) {
      event::Response response{.id = request->id};
      response.result.entries = REIN_TRY(options_.entries());
      events_->push({.event = std::move(response)});
      return {};
    }
    auto frame = to_frame(command);
    if (!frame) return fail("that cannot be done from an attached terminal");
    (*frame)["by"] = options_.name;
    if (std::holds_alternative<command::PanelKey>(command) || request != nullptr)
      types_here_ = true;
    if (request != nullptr) return post(std::move(*frame), std::move(request->id));
    REIN_TRY(call(std::move(*frame)));
    return {};
  }

  Overview overview() override {
    const auto ask = [this](const char* type) { return call({{"type", type}}).value_or(nullptr); };
    const json::Value state = ask("state");
    const json::Value usage = ask("usage");
    const json::Value subagents = ask("agents");
    Overview now{.state = state_in(state),
                 .prompt_open = View(state)["busy"].is_true(),
                 .sequence = View(state)["sequence"].count(),
                 .usage = usage_in(usage),
                 .requests = View(usage)["requests"].count()};
    for (const View one : View(state)["asks"].items()) now.asks.push_back(ask_in(one));
    for (const View one : View(subagents)["agents"].items())
      now.agents.push_back({one["agent_id"].string(), one["state"].string(), one["task"].string()});
    return now;
  }

  Replay replay(std::uint64_t after) override {
    const json::Value response = call({{"type", "replay"}, {"after", after}}).value_or(nullptr);
    Replay replay{.complete =
                      View(response)["complete"].is_true() && !View(response)["more"].is_true()};
    for (const View frame : View(response)["events"].items())
      if (auto next = from_frame(frame)) replay.events.push_back(std::move(*next));
    return replay;
  }

  std::vector<CommandInfo> commands() override {
    const json::Value response = call({{"type", "commands"}}).value_or(nullptr);
    std::vector<CommandInfo> all;
    for (const View one : View(response)["commands"].items())
      all.push_back({one["name"].string(), one["usage"].string(), one["summary"].string(),
                     from_name<Timing>(one["when"].text()).value_or(Timing::at_once),
                     from_name<CommandSource>(one["source"].text()).value_or(CommandSource::rein)});
    return all;
  }

 private:
  Result<> catch_up() {
    const json::Value response = REIN_TRY(link_.command({{"type", "replay"}, {"last", backlog}}));
    const View past(response);
    if (past["more"].is_true())
      events_->push({.event = event::Notice{
                         Level::info, fmt::format("… `rein sessions show {}` has what came before",
                                                  info().id)}});
    std::uint64_t last = 0;
    for (const View frame : past["events"].items()) {
      last = frame["sequence"].count();
      if (!is_among(frame["event"].text(), not_retold) && frame["request"].text() != "reload")
        take_event(frame);
    }
    for (const View frame : past["standing"].items()) take_event(frame);
    REIN_TRY(link_.command({{"type", "follow"}, {"after", last}, {"hold", true}}));
    return {};
  }

  void read_all() {
    Result<json::Value> frame;
    while ((frame = link_.next(never, {}))) {
      const std::string_view type = View(*frame)["type"].text();
      if (type == "event") take_event(*frame);
      if (type == "response") take_response(std::move(*frame));
    }
    if (!over_) options_.died();
    end({"the session's process has died", fmt::format("`rein attach {}` resumes it.", info().id)});
  }

  void take_event(View frame) {
    std::optional<Numbered> next = from_frame(frame);
    if (!next || (std::holds_alternative<event::Typed>(next->event) && !types_here_)) return;
    if (auto* response = std::get_if<event::Response>(&next->event)) claim(*response);
    if (std::holds_alternative<event::SessionEnd>(next->event)) over_ = true;
    if (auto missed = missed_.before(*next)) events_->push({.event = std::move(*missed)});
    events_->push(*next);
  }

  /// Restores the request id on a response to this client, and marks other responses with a token.
  void claim(event::Response& response) {
    const std::scoped_lock lock(mutex_);
    if (auto own = requests_.extract(response.id.command_id)) {
      response.id = std::move(own.mapped());
    } else {
      response.id.token = "another";
      types_here_ = false;
    }
  }

  void take_response(json::Value response) {
    const std::string id = View(response)["id"].string();
    if (id.starts_with(call_prefix_)) {
      const auto number = parse_integer(id.substr(call_prefix_.size())).value_or(0);
      calls_.deliver(static_cast<std::uint64_t>(number), std::move(response));
    } else if (const auto refused = outcome_of(response); !refused) {
      // Only a refusal needs an event here; an accepted request ends with the session's own.
      const std::scoped_lock lock(mutex_);
      if (auto own = requests_.extract(id))
        events_->push({.event = event::Response{std::move(own.mapped()), refused.error()}});
    }
  }

  Result<> post(json::Object frame, command::RequestId request) {
    const std::string id = random_id(12);
    {
      const std::scoped_lock lock(mutex_);
      requests_[id] = std::move(request);
    }
    return write(std::move(frame), id);
  }

  Result<json::Value> call(json::Object frame) {
    framing::RpcPeer::Call pending = calls_.begin_call();
    REIN_TRY(write(std::move(frame), call_prefix_ + std::to_string(pending.id())));
    auto response = pending.next(after(reply_timeout), {});
    return response ? outcome_of(std::move(*response)) : fail("the session does not answer");
  }

  Result<> write(json::Object frame, const std::string& id) {
    frame["id"] = id;
    const std::scoped_lock lock(writing_);
    return link_.send(frame);
  }

  /// Has no effect after the session's own SessionEnd, since the queue then drops events.
  void end(const Error& why) {
    events_->push({.event = event::Notice{Level::error, why.text()}});
    leave();
  }

  void leave() {
    over_ = true;
    events_->push({.event = event::SessionEnd{}});
    link_.hang_up();
    calls_.disconnect({"has ended"});
  }

  SocketClient link_;
  const RemoteOptions options_;
  const std::shared_ptr<EventQueue> events_ = std::make_shared<EventQueue>();
  MissedText missed_;
  std::atomic<bool> over_ = false;  ///< The session has ended, or this client has left.

  /// Text that an extension types goes to the terminal that last invoked an extension.
  std::atomic<bool> types_here_ = false;

  /// All clients of a session share one space of ids, so those of calls start with a random prefix.
  const std::string call_prefix_ = random_id(12) + "-";
  framing::RpcPeer calls_;
  std::mutex writing_;
  std::mutex mutex_;                                    ///< Guards `requests_`.
  std::map<std::string, command::RequestId> requests_;  ///< These end with an event.
  std::jthread reader_;
};

}  // namespace

std::unique_ptr<SessionPort> remote_session(SocketClient link, RemoteOptions options) {
  return std::make_unique<RemoteSession>(std::move(link), std::move(options));
}

}  // namespace rein::ipc
