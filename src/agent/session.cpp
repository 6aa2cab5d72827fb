#include "agent/session.hpp"

#include <thread>

#include "agent/answer.hpp"
#include "agent/run.hpp"
#include "base/channel.hpp"
#include "base/ids.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

class Session final : public SessionPort {
 public:
  Session(SessionSetup setup, const Secrets& secrets)
      : info_(std::move(setup.info)),
        secrets_(secrets),
        workspace_(std::move(setup.workspace)),
        connect_(std::move(setup.connect)),
        system_(std::move(setup.system)),
        harness_(setup.harness),
        guidance_(setup.guidance),
        guide_(std::move(setup.guide)),
        warm_up_(setup.warm_up),
        rules_{setup.max_turns, setup.max_cost, std::move(setup.answer_schema), setup.task,
               std::move(setup.verify)},
        notices_(std::move(setup.notices)),
        journal_(std::move(setup.store), std::move(setup.conversation)),
        broker_(journal_),
        guards_(std::move(setup.interceptors), setup.mode, setup.loosest_mode),
        gate_({std::move(setup.tools), guards_, *workspace_, secrets, journal_, broker_}) {}

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() override { shut_down(); }

  [[nodiscard]] const SessionInfo& info() const override { return info_; }

  std::shared_ptr<EventQueue> attach(bool can_answer) override {
    auto queue = journal_.subscribe();
    if (can_answer) broker_.someone_attends();
    const std::scoped_lock lock(mutex_);
    if (thread_.joinable()) return queue;
    guards_.join({.info = info_,
                  .resumed = !journal_.conversation().history.empty(),
                  .mode = [this] { return guards_.mode(); },
                  .announce = [this](Event event) { journal_.announce(std::move(event)); },
                  .observe = [this] { return journal_.subscribe(); }});
    journal_.announce(event::SessionStart{});
    for (event::Notice& notice : notices_) journal_.announce(std::move(notice));
    if (warm_up_) mailbox_.push([this, stop = stop_.get_token()] { warm_up(stop); });
    thread_ = std::jthread([this] { serve(); });
    return queue;
  }

  Result<> send(Command command) override {
    return std::visit(
        Match{[&](command::Prompt& prompt) { return accept(std::move(prompt)); },
              [&](const command::Answer& answer) { return broker_.answer(answer); },
              [&](command::Compact) { return post([this](const auto& stop) { compact(stop); }); },
              [&](command::Clear) { return post([this](const auto&) { clear(); }); },
              [&](command::SetMode set) { return guards_.set_mode(set.mode); },
              [&](command::Cancel) {
                cancel();
                return Result<>();
              },
              [&](command::Shutdown) {
                shut_down();
                return Result<>();
              }},
        command);
  }

 private:
  using Work = std::function<void(const std::stop_token&)>;

  /// Work keeps the token from when it was sent, so a cancel also reaches what has not started yet.
  Result<> post(Work work, const std::function<void()>& on_accepted = {}) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return fail("the session has ended");
    if (on_accepted) on_accepted();
    mailbox_.push([work = std::move(work), stop = stop_.get_token()] { work(stop); });
    return {};
  }

  Result<> accept(command::Prompt prompt) {
    UserMessage message{secrets_.redact(utf8::repair(prompt.text)), std::move(prompt.images)};
    event::UserPromptSubmit accepted{.text = message.text, .image_count = message.images.size()};
    const auto work = [this, message = std::move(message)](const std::stop_token& stop) {
      event::RunEnd end = run(message, stop);
      --open_prompts_;
      journal_.announce(std::move(end));
    };
    return post(work, [&] {
      accepted.queued = open_prompts_++ > 0;
      journal_.announce(std::move(accepted));
    });
  }

  void cancel() {
    const std::scoped_lock lock(mutex_);
    std::exchange(stop_, {}).request_stop();
  }

  void shut_down() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    stop_.request_stop();
    mailbox_.close();
  }

  // From here on, everything runs on the session's thread.

  void serve() {
    while (const auto work = mailbox_.pop()) (*work)();
    gate_.shut();
    workspace_->close();
    model_.reset();
    journal_.close();
  }

  /// The model, and what is fitted to it.
  struct Model {
    ModelLine line;
    std::shared_ptr<const Preamble> preamble;
    Compactor compactor;

    Model(std::unique_ptr<Provider> provider, Preamble fitted, Journal& journal, Guards& guards,
          const Secrets& secrets)
        : line(std::move(provider), journal, secrets),
          preamble(std::make_shared<const Preamble>(std::move(fitted))),
          compactor(journal, line, guards, *preamble) {}
  };

  Result<Model*> model(const std::stop_token& stop) {
    if (stop.stop_requested()) return cancelled();
    if (model_) return model_.get();
    auto provider = connect_(broker_, stop);
    if (!provider) {
      provider.error().message = secrets_.redact(std::move(provider.error().message));
      return std::unexpected(provider.error());
    }
    harness_ = harness_.value_or((*provider)->info().nearby ? Harness::guided : Harness::plain);
    if (guidance()) provider = guide_(std::move(*provider), guidance_);
    const ModelInfo& info = (*provider)->info();
    Preamble preamble{.system = secrets_.redact(system_(*harness_)),
                      .cache_key = info_.id,
                      .keep_loaded = guidance().has_value()};
    if (rules_.task && rules_.answer_schema.is_null())
      preamble.system += fmt::format("\n{}", task_instruction);
    if (!rules_.answer_schema.is_null())
      preamble.system += "\n\n" + answer_instruction(rules_.answer_schema);
    if (info.tools) preamble.tools = gate_.equip(guidance());
    if (!info.tools || !info.shows_calls)
      journal_.notice(
          Level::warn,
          fmt::format("{} {}. Pass --harness guided, or pick another --model.", info.choice.model,
                      info.tools ? "has a chat template with no tools, so it may only talk"
                                 : "cannot call tools, so it can only talk"));
    model_ = std::make_unique<Model>(std::move(*provider), std::move(preamble), journal_, guards_,
                                     secrets_);
    return model_.get();
  }

  [[nodiscard]] std::optional<Guidance> guidance() const {
    return harness_ == Harness::guided ? std::optional(guidance_) : std::nullopt;
  }

  /// What fails here fails again, and is reported, at the first prompt.
  void warm_up(const std::stop_token& stop) {
    const auto ready = model(stop);
    if (ready && guidance() && open_prompts_ == 0) (*ready)->line.warm((*ready)->preamble, stop);
  }

  event::RunEnd run(UserMessage prompt, const std::stop_token& stop) {
    const Reaction reaction = guards_.on_prompt(prompt.text, stop);
    if (stop.stop_requested()) return stopped_by(cancelled().error());
    if (reaction.action == Reaction::Action::stop)
      return stopped_by(stopped_by_hook(reaction.reason).error());
    add_paragraph(prompt.text, secrets_.redact(reaction.context));
    if (const auto begun = workspace_->begin(broker_, stop); !begun)
      return stopped_by(begun.error());
    const auto ready = model(stop);
    if (!ready) return stopped_by(ready.error());
    Model& m = **ready;
    return Run({journal_, m.line, m.compactor, gate_, guards_, *workspace_, m.preamble, rules_,
                guidance(), secrets_},
               stop)
        .go(std::move(prompt));
  }

  void compact(const std::stop_token& stop) {
    const auto ready = model(stop);
    if (ready) {
      std::ignore = (*ready)->compactor.compact(Urgency::requested, stop);  // PostCompact tells.
      return;
    }
    const Conversation& now = journal_.conversation();
    const std::string id = random_id(8);
    journal_.announce(event::PreCompact{id, now.history.size(), now.history_tokens});
    journal_.announce(event::PostCompact{id, now.history.size(), now.history_tokens, Status::failed,
                                         ready.error().text()});
  }

  void clear() {
    if (journal_.conversation().history.empty()) return;
    if (const auto cleared = journal_.record(Cleared{}); !cleared)
      journal_.notice(Level::error, cleared.error().text());
  }

  SessionInfo info_;
  const Secrets& secrets_;
  std::unique_ptr<Workspace> workspace_;
  Connect connect_;
  std::function<std::string(Harness)> system_;
  std::optional<Harness> harness_;
  Guidance guidance_;
  decltype(SessionSetup::guide) guide_;
  bool warm_up_;
  RunRules rules_;
  std::vector<event::Notice> notices_;
  Journal journal_;
  Broker broker_;
  Guards guards_;
  Gate gate_;
  std::unique_ptr<Model> model_;

  std::mutex mutex_;
  std::stop_source stop_;
  bool closed_ = false;
  std::atomic<std::size_t> open_prompts_ = 0;
  Channel<std::function<void()>> mailbox_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets) {
  return std::make_unique<Session>(std::move(setup), secrets);
}

}  // namespace rein::agent
