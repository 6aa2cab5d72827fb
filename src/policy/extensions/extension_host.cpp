#include "policy/extensions/extension_host.hpp"

#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "policy/extensions/adapters.hpp"

namespace rein::extensions {
namespace {

using json::View;

class ExtensionHost final : public ExtensionPlugin {
 public:
  explicit ExtensionHost(ExtensionOptions options)
      : options_(std::move(options)), bridge_(options_.headless, [this] { take_stock(); }) {
    bridge_.set_model(options_.model);
  }
  ExtensionHost(const ExtensionHost&) = delete;
  ExtensionHost& operator=(const ExtensionHost&) = delete;
  ~ExtensionHost() override { stop_all(); }

  void join(const SessionAccess& access) override {
    const std::scoped_lock lock(publishing_);
    attending_ = false;
    bridge_.enter(access);
    access.listen([this, info = access.info](const Numbered& next) { hear(info, next); });
  }

  void start() override {
    if (!std::exchange(launched_, true)) launch(options_.found);
    take_stock();
  }

  void leave() override {
    press({"esc"});
    bridge_.leave();
  }

  std::shared_ptr<const Contributions> contributions(const std::stop_token& stop) override {
    std::unique_lock lock(mutex_);
    settled_.wait(lock, stop, [&] { return !starting_; });
    return added_;
  }

  [[nodiscard]] bool starting() const override {
    const std::scoped_lock lock(mutex_);
    return starting_;
  }

  std::string system_prompt(std::string system, const ModelInfo& model, const std::string& agent_id,
                            const std::stop_token& stop) override {
    if (agent_id.empty()) bridge_.set_model(model.choice);
    const std::string run_id = random_id(12);
    for (const auto& one : intercepting("before_agent_start")) {
      const json::Value reply = opinion(*one, "before_agent_start",
                                        {{"system_prompt", system},
                                         {"agent_run_id", run_id},
                                         {"cwd", bridge_.info().cwd},
                                         {"provider", model.choice.provider},
                                         {"model", model.choice.model}},
                                        agent_id, stop);
      const View given = View(reply)["system_prompt"];
      if (given.text().size() > limits::mib)
        bridge_.warn(
            one->blame({"gave a system prompt past the limit of 1 MiB, which is ignored"}).message);
      else if (given.value().is_string())
        system = given.text();
    }
    return system;
  }

  std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) override {
    return transformed(std::move(model), std::bind_front(&ExtensionHost::ready_members, this));
  }

  std::vector<Item> list_models(const std::stop_token& stop) override {
    std::vector<Item> items;
    for (const auto& one : ready_members(stop))
      for (const auto profile = one->profile(); const ModelOffer& model : profile->models)
        if (!profile->gone() && std::ranges::count(items, model.name, &Item::label) == 0)
          items.push_back({fmt::format("{} {}", provider_name, model.name), model.name,
                           fmt::format("{}, served by {}", provider_name, one->name())});
    return items;
  }

  Result<std::unique_ptr<Provider>> connect(const config::ModelSettings& settings,
                                            const Secrets& secrets,
                                            const std::stop_token& stop) override {
    std::string key = settings.key_variable.empty() ? "" : secrets.get(settings.key_variable);
    if (key.empty() && !settings.key_variable.empty())
      return misuse(fmt::format("{} is not set", settings.key_variable),
                    "Export it, or remove `apiKeyEnv`.");
    return make_provider(settings, std::move(key),
                         std::bind_front(&ExtensionHost::ready_members, this), stop);
  }

  Result<> allow_turn(std::size_t step, const std::string& agent_id,
                      const std::stop_token& stop) override {
    for (const auto& one : intercepting("turn_start"))
      if (const json::Value reply = opinion(*one, "turn_start", {{"step", step}}, agent_id, stop);
          blocks(reply)) {
        const std::string reason = View(reply)["reason"].string();
        return fail(reason.empty() ? one->blame({"blocked the turn"}).message : reason, {},
                    Cause::blocked);
      }
    return {};
  }

  [[nodiscard]] bool edits_replies() const override {
    return !intercepting("assistant_message").empty();
  }

  std::string shown(std::string text, const std::stop_token& stop) override {
    for (const auto& one : intercepting("assistant_message")) {
      const json::Value reply = opinion(*one, "assistant_message", {{"text", text}}, {}, stop);
      if (blocks(reply) || stop.stop_requested()) return {};
      if (const std::string_view other = View(reply)["replace_text"].text(); !other.empty())
        text = other;
    }
    return text;
  }

  [[nodiscard]] std::vector<CommandInfo> commands() const override {
    const std::scoped_lock lock(mutex_);
    return commands_;
  }

  Result<> invoke(const SlashLine& line, const command::Request& request) override {
    for (const auto& one : members())
      for (const auto profile = one->profile(); const Item& command : profile->commands)
        if (lower(command.key) == line.name) {
          one->invoke(command.key, line.rest, request);
          return {};
        }
    return Plugin::invoke(line, request);
  }

  bool press(const command::PanelKey& key) override {
    bool pressed = false;
    bridge_.with_panel([&](std::optional<event::Panel>& open) {
      if (!open) return;
      const bool closes = key.key == "esc";
      json::Object frame{{"type", closes ? "panel_close" : "panel_key"}, {"panel_id", open->id}};
      if (!closes) frame["key"] = key.key;
      json::set_if(frame, "text", key.text);
      for (const auto& one : members())
        if (one->name() == open->extension) one->process().send(frame);
      if (closes) open.reset();
      pressed = true;
    });
    return pressed;
  }

  Result<std::string> reload(const std::stop_token& stop) override {
    // Check the manifests first, so that a typo in one cannot remove a fail-closed guard.
    for (const auto& one : members())
      if (one->manifest().fails_closed() && os::exists(one->manifest().path()))
        REIN_TRY(config::read_manifest(one->manifest().folder));
    const config::FoundExtensions found = REIN_TRY(options_.find_again());
    for (const auto& one : stop_all()) bridge_.announce(event::NotesCleared{one->name()});
    {
      const std::scoped_lock lock(mutex_);
      ++reloads_;
      backlog_ = {{bridge_.info(), {last_heard_, event::SessionStart{}}, ++sequence_}};
    }
    launch(found);
    take_stock();
    contributions(stop);
    if (stop.stop_requested()) return cancelled();
    std::vector<std::string> running;
    for (const auto& one : members())
      if (!one->profile()->gone()) running.push_back(one->name());
    return running.empty() ? "No extension is running."
                           : fmt::format("Running: {}.", rein::join(running, ", "));
  }

 private:
  struct Held {
    SessionInfo session;
    Numbered numbered;
    std::uint64_t sequence;
  };

  [[nodiscard]] Members members() const {
    const std::scoped_lock lock(mutex_);
    return members_;
  }

  Members ready_members(const std::stop_token& stop) {
    contributions(stop);
    return members();
  }

  [[nodiscard]] Members intercepting(std::string_view event) const {
    Members all = members();
    std::erase_if(all, [&](const auto& one) {
      const auto profile = one->profile();
      return profile->gone() || !profile->intercepts.contains(event);
    });
    return all;
  }

  /// Runs an intercept that fails open. Returns null if the extension gives no reply.
  json::Value opinion(Extension& extension, std::string_view event, json::Object fields,
                      std::string_view agent_id, const std::stop_token& stop) {
    json::set_if(fields, "agent_id", agent_id);
    auto reply = intercept(extension, event, std::move(fields), stop);
    if (reply) return std::move(*reply);
    if (reply.error().cause == Cause::timed_out)
      bridge_.warn(fmt::format("{}, so `{}` goes on unchanged", reply.error().message, event));
    return nullptr;
  }

  void hear(const SessionInfo& session, const Numbered& next) {
    const std::scoped_lock lock(mutex_);
    last_heard_ = next.sequence;
    EncodedEvent encoded(session, next, ++sequence_);
    if (starting_) backlog_.push_back({session, next, sequence_});
    for (const auto& one : members_) {
      if (!starting_) one->hear(encoded);
      one->see(next.event);
    }
  }

  /// The caller must hold `mutex_`.
  void deliver_backlog() {
    for (const Held& held : std::exchange(backlog_, {})) {
      EncodedEvent encoded(held.session, held.numbered, held.sequence);
      for (const auto& one : members_) one->hear(encoded);
    }
  }

  void launch(const config::FoundExtensions& found) {
    for (const std::string& warning : found.warnings) bridge_.warn(warning);
    Members fresh;
    for (const config::Manifest& manifest : found.all)
      if (!manifest.argv.empty() &&
          (manifest.active() || (manifest.enabled && manifest.lapsed && manifest.fails_closed())))
        fresh.push_back(std::make_shared<Extension>(
            manifest, options_.logs ? config::extension_log(*options_.logs, manifest.name) : "",
            bridge_));
    {
      const std::scoped_lock lock(mutex_);
      members_ = fresh;
      launching_ = false;
    }
    for (const auto& one : fresh) one->start();
  }

  /// Stops all extensions. `contributions` then blocks until the next launch has finished.
  Members stop_all() {
    std::unique_lock lock(mutex_);
    deliver_backlog();
    starting_ = launching_ = true;
    Members all = members_;
    lock.unlock();
    for (const auto& one : all) one->process().close();
    for (const auto& one : all) one->process().join();
    return all;
  }

  /// Updates the contributions and the session from what the extensions have registered.
  void take_stock() {
    const std::scoped_lock one_at_a_time(publishing_);
    std::unique_lock lock(mutex_);
    if (launching_) return;
    const Members all = members_;
    auto added = std::make_shared<Contributions>(Contributions{.reloads = reloads_});
    lock.unlock();

    std::vector<CommandInfo> commands;
    bool answers = false;
    for (const auto& one : all) {
      const auto profile = one->profile();
      if (profile->starting()) return;
      for (const ToolOffer& offer : profile->tools) added->tools.push_back(make_tool(one, offer));
      if (profile->intercepts.contains("tool_call")) added->guards.push_back(make_guard(one));
      for (const Item& command : profile->commands)
        commands.push_back(
            {command.key, {}, command.detail, Timing::at_once, CommandSource::extension});
      answers = answers || profile->events.contains("ask");
    }
    if (std::exchange(attending_, answers) != answers)
      std::ignore = bridge_.send(command::Attend{.on = answers, .person = false});
    lock.lock();
    commands_ = std::move(commands);
    lock.unlock();
    if (const auto session = bridge_.session()) session->commands_changed();

    lock.lock();
    if (launching_) return;
    added_ = std::move(added);
    starting_ = false;
    deliver_backlog();
    settled_.notify_all();
  }

  ExtensionOptions options_;
  SessionBridge bridge_;
  bool launched_ = false;

  std::mutex publishing_;  ///< Lock before the session's own locks, unlike `mutex_`.
  bool attending_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any settled_;
  Members members_;
  std::vector<CommandInfo> commands_;
  std::shared_ptr<const Contributions> added_ = std::make_shared<const Contributions>();
  bool starting_ = true;
  bool launching_ = true;  ///< The extensions that will start are not in `members_` yet.
  std::size_t reloads_ = 0;
  std::vector<Held> backlog_;  ///< Events held until every extension has subscribed.
  std::uint64_t sequence_ = 0;
  std::uint64_t last_heard_ = 0;
};

}  // namespace

std::shared_ptr<ExtensionPlugin> make_host(ExtensionOptions options) {
  return std::make_shared<ExtensionHost>(std::move(options));
}

}  // namespace rein::extensions
