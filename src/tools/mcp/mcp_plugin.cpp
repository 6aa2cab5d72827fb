#include "tools/mcp/mcp_plugin.hpp"

#include <list>

#include "api/call_arguments.hpp"
#include "base/combined_stop_token.hpp"
#include "base/text.hpp"
#include "tools/mcp/content.hpp"
#include "tools/mcp/mcp_tools.hpp"
#include "tools/mcp/tool_catalog.hpp"

namespace rein::mcp {
namespace {

using json::View;

constexpr std::size_t most_activated = 100;

std::string command_for(const McpServerHandle& server, View prompt) {
  return plain_name(server.name()) + ":" + plain_name(prompt["name"].text());
}

class McpPlugin final : public MoreExtensions {
 public:
  McpPlugin(std::shared_ptr<Extensions> others, std::vector<config::McpServer> settings,
            ServerEnvironment surroundings)
      : MoreExtensions(std::move(others)),
        settings_(std::move(settings)),
        surroundings_(std::move(surroundings)) {}
  McpPlugin(const McpPlugin&) = delete;
  McpPlugin& operator=(const McpPlugin&) = delete;
  ~McpPlugin() override { stop_all(); }

  void join(const SessionAccess& access) override {
    {
      const std::scoped_lock lock(session_mutex_);
      session_ = access;
      their_commands_.clear();
      commands_.clear();
    }
    // A list of commands replaces the one before, so theirs and ours must be one.
    SessionAccess shared = access;
    shared.announce = [this, announce = access.announce](Event event) {
      auto* commands = std::get_if<event::Commands>(&event);
      commands != nullptr ? publish_commands(std::move(commands->items))
                          : announce(std::move(event));
    };
    others_->join(shared);
  }

  void start() override {
    if (servers().empty()) start_all();
    others_->start();
    publish_commands();
  }

  void leave() override {
    std::unique_lock lock(session_mutex_);
    session_.reset();
    const auto ending = std::move(jobs_);
    lock.unlock();
    others_->leave();
  }

  std::shared_ptr<const Roster> roster(const std::stop_token& stop) override {
    const Servers all = await_start(stop);
    const auto theirs = others_->roster(stop);
    std::vector<std::shared_ptr<const ServerFeatures>> offerings;
    offerings.reserve(all.size());
    for (const auto& server : all) offerings.push_back(server->standing().offering);
    const std::scoped_lock lock(mutex_);
    if (roster_ && theirs == their_roster_ && offerings == offerings_) return roster_;
    auto both = std::make_shared<Roster>(*theirs);
    std::ranges::move(make_tools(all, activated_, std::bind_front(&McpPlugin::activate, this)),
                      std::back_inserter(both->tools));
    their_roster_ = theirs;
    offerings_ = std::move(offerings);
    return roster_ = std::move(both);
  }

  [[nodiscard]] bool starting() const override {
    const std::scoped_lock lock(mutex_);
    return !awaited_ || others_->starting();
  }

  Result<> invoke(const command::Request& request) override {
    const auto [word, rest] = split_command(request.text);
    if (word == "mcp") return manage(rest, request);
    for (const auto& server : servers())
      for (const auto offering = server->standing().offering; const View prompt : offering->prompts)
        if (lower(command_for(*server, prompt)) == word) {
          json::Object params{{"name", prompt["name"].value()}};
          params["arguments"] = REIN_TRY(prompt_arguments(prompt, rest));
          return begin(request,
                       std::bind_front(&McpPlugin::submit, this, server, std::move(params)));
        }
    return others_->invoke(request);
  }

  Result<std::string> reload(const std::stop_token& stop) override {
    stop_all();
    start_all();
    const auto theirs = others_->reload(stop);
    await_start(stop);
    if (stop.stop_requested()) return cancelled();
    return (theirs ? *theirs : theirs.error().text()) + "\n" + report();
  }

 private:
  using Work = std::function<Result<std::string>(const std::stop_token&)>;
  struct Job {
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  Servers servers() const {
    const std::scoped_lock lock(mutex_);
    return servers_;
  }

  void announce(Event event) {
    const std::scoped_lock lock(session_mutex_);
    if (session_) session_->announce(std::move(event));
  }

  void start_all() {
    const McpServerHandle::Listener listener{
        [this] { publish_commands(); },
        [this](const Error& error) { announce(event::Notice{Level::warn, error.text()}); }};
    const std::scoped_lock lock(mutex_);
    servers_.clear();
    for (const config::McpServer& one : settings_)
      servers_.push_back(std::make_shared<McpServerHandle>(one, surroundings_, listener));
    started_ = Clock::now();
    awaited_ = false;
  }

  void stop_all() const {
    const Servers all = servers();
    for (const auto& server : all) server->begin_end();
    for (const auto& server : all) server->await_end();
  }

  /// Each for no longer than its `wait` from its start.
  Servers await_start(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    Servers all = servers_;
    if (awaited_) return all;
    const auto started = started_;
    lock.unlock();
    for (std::size_t at = 0; at < all.size(); ++at)
      all[at]->settle(started + settings_[at].wait, stop);
    if (stop.stop_requested()) return all;
    lock.lock();
    if (std::exchange(awaited_, true)) return all;
    lock.unlock();
    for (const auto& server : all)
      if (!server->settle(Clock::now(), {}))
        announce(event::Notice{
            Level::info,
            fmt::format("the MCP server `{}` is still starting, and its tools come when it is "
                        "ready. Its `wait` says how long rein waits.",
                        server->name())});
    return all;
  }

  void activate(const std::vector<std::string>& names) {
    const std::scoped_lock lock(mutex_);
    for (const std::string& name : names) std::erase(activated_, name);
    activated_.insert(activated_.begin(), names.begin(), names.end());
    activated_.resize(std::min(activated_.size(), most_activated));
    roster_.reset();
  }

  void publish_commands(std::optional<std::vector<Item>> theirs = {}) {
    const std::scoped_lock lock(session_mutex_);
    if (theirs) their_commands_ = std::move(*theirs);
    std::vector<Item> all{{"mcp", "/mcp [login NAME]", "Show the MCP servers, or sign in to one"}};
    for (const auto& server : servers())
      for (const auto offering = server->standing().offering;
           const View prompt : offering->prompts) {
        const std::string key = command_for(*server, prompt);
        all.push_back({key, std::string(trim(fmt::format("/{} {}", key, prompt_usage(prompt)))),
                       excerpt(prompt["description"].text(), 100)});
      }
    all.insert(all.end(), their_commands_.begin(), their_commands_.end());
    if (session_ && std::exchange(commands_, all) != all)
      session_->announce(event::Commands{std::move(all)});
  }

  /// A command's work is done apart, since whoever invokes it must not wait.
  Result<> begin(const command::Request& request, Work work) {
    const std::scoped_lock lock(session_mutex_);
    if (!session_) return fail("the session has ended");
    std::erase_if(jobs_, [](const Job& job) { return job.done.load(); });
    Job& job = jobs_.emplace_back();
    job.thread =
        std::jthread([this, &job, request, work = std::move(work)](const std::stop_token& stop) {
          const auto shown = work(CombinedStopToken(stop, request.withdrawn).token());
          if (shown && !shown->empty()) announce(event::Notice{Level::info, *shown});
          announce(event::Response{request, shown ? Error() : shown.error(), shown.value_or("")});
          job.done = true;
        });
    return {};
  }

  Result<std::string> submit(const std::shared_ptr<McpServerHandle>& server,
                             const json::Object& params, const std::stop_token& stop) {
    Content content = content_of_prompt(REIN_TRY(server->request("prompts/get", params, {}, stop)));
    if (stop.stop_requested()) return cancelled();
    if (trim(content.text).empty()) return fail("that prompt has no text");
    const std::scoped_lock lock(session_mutex_);
    if (session_)
      REIN_TRY(session_->port->send(
          command::Prompt{std::move(content.text), std::move(content.images)}));
    return "";
  }

  std::string report() const {
    std::vector<std::string> lines;
    for (const auto& server : servers())
      lines.push_back(server->name() + ": " + describe(server->standing()));
    return rein::join(lines, "\n");
  }

  Result<> manage(std::string_view words, const command::Request& request) {
    if (words.empty())
      return begin(request,
                   [this](const std::stop_token&) -> Result<std::string> { return report(); });
    for (const auto& server : servers())
      if (words == "login " + server->name())
        return begin(request, [this, server](const std::stop_token& stop) -> Result<std::string> {
          const auto show = [this](const std::string& url) {
            announce(event::Notice{Level::info, "sign in at " + url});
          };
          REIN_TRY(server->sign_in(show, stop));
          return "Signed in. " + describe(server->standing());
        });
    return fail(fmt::format("cannot do `/mcp {}`", excerpt(words, 60)),
                "Use `/mcp`, or `/mcp login` with a name that it lists.");
  }

  const std::vector<config::McpServer> settings_;
  const ServerEnvironment surroundings_;

  std::mutex session_mutex_;  ///< Taken before the session's own locks, and before the one below.
  std::optional<SessionAccess> session_;
  std::vector<Item> their_commands_;
  std::vector<Item> commands_;
  std::list<Job> jobs_;

  mutable std::mutex mutex_;
  Servers servers_;  ///< In the order of their settings.
  Clock::time_point started_;
  bool awaited_ = false;
  std::vector<std::string> activated_;
  std::shared_ptr<const Roster> roster_;  ///< Made from the two below.
  std::shared_ptr<const Roster> their_roster_;
  std::vector<std::shared_ptr<const ServerFeatures>> offerings_;
};

}  // namespace

std::shared_ptr<Extensions> with_servers(std::shared_ptr<Extensions> others,
                                         const config::McpServers& servers,
                                         ServerEnvironment surroundings) {
  std::vector<config::McpServer> enabled;
  for (const auto& [name, server] : servers)
    if (server.enabled) enabled.push_back(server);
  if (enabled.empty()) return others;
  return std::make_shared<McpPlugin>(std::move(others), std::move(enabled),
                                     std::move(surroundings));
}

std::string describe(const McpServerHandle::Health& standing) {
  if (!standing.ready) return standing.trouble ? standing.trouble->text() : "starting";
  const ServerFeatures& offering = *standing.offering;
  return fmt::format("{}, {}{}", plural(offering.tools.size(), "tool"),
                     plural(offering.prompts.size(), "prompt"),
                     offering.has("resources") ? ", and resources" : "");
}

}  // namespace rein::mcp
