#include "tools/mcp/mcp_plugin.hpp"

#include <list>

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

Result<CommandResult> fetch_prompt(const std::shared_ptr<McpServerHandle>& server,
                                   const json::Object& params, const std::stop_token& stop) {
  Content content = content_of_prompt(REIN_TRY(server->request("prompts/get", params, {}, stop)));
  if (stop.stop_requested()) return cancelled();
  if (trim(content.text).empty()) return fail("that prompt has no text");
  return CommandResult{.next = command::Prompt{std::move(content.text), std::move(content.images)}};
}

class McpPlugin final : public Plugin {
 public:
  McpPlugin(std::function<config::McpServers()> configured, ServerEnvironment environment)
      : configured_(std::move(configured)), environment_(std::move(environment)) {}

  McpPlugin(const McpPlugin&) = delete;
  McpPlugin& operator=(const McpPlugin&) = delete;
  ~McpPlugin() override { stop_all(); }

  void join(const SessionAccess& access) override {
    const std::scoped_lock lock(session_mutex_);
    session_ = access;
  }

  void start() override {
    if (servers().empty()) start_all();
    publish_commands();
  }

  void leave() override {
    std::unique_lock lock(session_mutex_);
    session_.reset();
    const auto ending = std::move(jobs_);
    lock.unlock();
  }

  std::shared_ptr<const Contributions> contributions(const std::stop_token& stop) override {
    const Servers all = await_start(stop);
    std::vector<std::shared_ptr<const ServerFeatures>> offerings;
    offerings.reserve(all.size());
    for (const auto& server : all) offerings.push_back(server->health().offering);
    const std::scoped_lock lock(mutex_);
    if (added_ && offerings == offerings_) return added_;
    offerings_ = std::move(offerings);
    return added_ = std::make_shared<const Contributions>(
               make_tools(all, activated_, std::bind_front(&McpPlugin::activate, this)));
  }

  [[nodiscard]] bool starting() const override {
    const std::scoped_lock lock(mutex_);
    return !awaited_ && !servers_.empty();
  }

  [[nodiscard]] std::vector<CommandInfo> commands() const override {
    if (servers().empty()) return {};
    std::vector<CommandInfo> all{
        {"mcp", "[login NAME]", "Show the MCP servers, or sign in to one"}};
    for (const auto& server : servers())
      for (const auto offering = server->health().offering; const View prompt : offering->prompts)
        all.push_back({command_for(*server, prompt), std::string(trim(prompt_usage(prompt))),
                       excerpt(prompt["description"].text(), 100), Timing::as_prompt});
    for (CommandInfo& one : all) one.source = CommandSource::extension;
    return all;
  }

  Result<> invoke(const SlashLine& line, const command::Request& request) override {
    if (line.name == "mcp" && !servers().empty()) return manage(line.rest, request);
    for (const auto& server : servers())
      for (const auto offering = server->health().offering; const View prompt : offering->prompts)
        if (lower(command_for(*server, prompt)) == line.name) {
          json::Object params{{"name", prompt["name"].value()}};
          params["arguments"] = REIN_TRY(prompt_arguments(prompt, line.rest));
          return begin(request, std::bind_front(fetch_prompt, server, std::move(params)));
        }
    return Plugin::invoke(line, request);
  }

  Result<std::string> reload(const std::stop_token& stop) override {
    stop_all();
    start_all();
    if (await_start(stop).empty()) return "";
    return report();
  }

 private:
  using Work = std::function<Result<CommandResult>(const std::stop_token&)>;

  struct CommandThread {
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
    const McpServerHandle::ServerListener listener{
        [this] { publish_commands(); },
        [this](const Error& error) { announce(event::Notice{Level::warn, error.text()}); }};
    const std::scoped_lock lock(mutex_);
    servers_.clear();
    settings_.clear();
    for (const auto& [name, server] : configured_())
      if (server.enabled) settings_.push_back(server);
    for (const config::McpServer& one : settings_)
      servers_.push_back(std::make_shared<McpServerHandle>(one, environment_, listener));
    started_ = Clock::now();
    awaited_ = false;
  }

  void stop_all() const {
    const Servers all = servers();
    for (const auto& server : all) server->begin_end();
    for (const auto& server : all) server->await_end();
  }

  /// Waits for each server until its `wait` time, counted from the start, has passed.
  Servers await_start(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    Servers all = servers_;
    if (awaited_) return all;
    const auto started = started_;
    const std::vector<config::McpServer> settings = settings_;
    lock.unlock();
    for (std::size_t at = 0; at < all.size(); ++at)
      all[at]->settle(started + settings[at].wait, stop);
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
    added_.reset();
  }

  void publish_commands() {
    const std::scoped_lock lock(session_mutex_);
    if (session_) session_->commands_changed();
  }

  /// Runs a command's work on its own thread, since `invoke` must not block.
  Result<> begin(const command::Request& request, Work work) {
    const std::scoped_lock lock(session_mutex_);
    if (!session_) return fail("the session has ended");
    std::erase_if(jobs_, [](const CommandThread& job) { return job.done.load(); });
    CommandThread& job = jobs_.emplace_back();
    job.thread =
        std::jthread([this, &job, request, work = std::move(work)](const std::stop_token& stop) {
          auto outcome = work(CombinedStopToken(stop, request.withdrawn).token());
          if (outcome && !outcome->text.empty())
            announce(event::Notice{Level::info, outcome->text});
          const std::scoped_lock responding(session_mutex_);
          if (session_) session_->respond(request, std::move(outcome));
          job.done = true;
        });
    return {};
  }

  std::string report() const {
    std::vector<std::string> lines;
    for (const auto& server : servers())
      lines.push_back(server->name() + ": " + describe(server->health()));
    return rein::join(lines, "\n");
  }

  Result<> manage(std::string_view words, const command::Request& request) {
    if (words.empty())
      return begin(request,
                   [this](const std::stop_token&) { return CommandResult{.text = report()}; });
    for (const auto& server : servers())
      if (words == "login " + server->name())
        return begin(request, [this, server](const std::stop_token& stop) -> Result<CommandResult> {
          const auto show = [this](const std::string& url) {
            announce(event::Notice{Level::info, "sign in at " + url});
          };
          REIN_TRY(server->sign_in(show, stop));
          return CommandResult{.text = "Signed in. " + describe(server->health())};
        });
    return fail(fmt::format("cannot do `/mcp {}`", excerpt(words, 60)),
                "Use `/mcp`, or `/mcp login` with a name that it lists.");
  }

  const std::function<config::McpServers()> configured_;
  const ServerEnvironment environment_;

  std::mutex session_mutex_;  ///< Lock before the session's own locks and before `mutex_`.
  std::optional<SessionAccess> session_;
  std::list<CommandThread> jobs_;

  mutable std::mutex mutex_;
  std::vector<config::McpServer> settings_;  ///< Those of `servers_`.
  Servers servers_;                          ///< In the order of their settings.
  Clock::time_point started_;
  bool awaited_ = false;
  std::vector<std::string> activated_;
  std::shared_ptr<const Contributions> added_;  ///< Made from `offerings_`.
  std::vector<std::shared_ptr<const ServerFeatures>> offerings_;
};

}  // namespace

std::shared_ptr<Plugin> make_plugin(std::function<config::McpServers()> configured,
                                    ServerEnvironment environment) {
  return std::make_shared<McpPlugin>(std::move(configured), std::move(environment));
}

std::string describe(const McpServerHandle::Health& health) {
  if (!health.ready) return health.trouble ? health.trouble->text() : "starting";
  const ServerFeatures& offering = *health.offering;
  return fmt::format("{}, {}{}", plural(offering.tools.size(), "tool"),
                     plural(offering.prompts.size(), "prompt"),
                     offering.has("resources") ? ", and resources" : "");
}

}  // namespace rein::mcp
