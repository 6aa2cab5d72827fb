#include "session/plugin_list.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/text.hpp"

namespace rein::session {
namespace {

class PluginList final : public Plugin {
 public:
  explicit PluginList(Plugins plugins) : plugins_(std::move(plugins)) {}

  void join(const SessionAccess& access) override {
    for (const auto& one : plugins_) one->join(access);
  }

  void start() override {
    for (const auto& one : plugins_) one->start();
  }

  void leave() override {
    for (const auto& one : std::views::reverse(plugins_)) one->leave();
  }

  std::shared_ptr<const Contributions> contributions(const std::stop_token& stop) override {
    std::vector<std::shared_ptr<const Contributions>> parts;
    parts.reserve(plugins_.size());
    for (const auto& one : plugins_) parts.push_back(one->contributions(stop));
    const std::scoped_lock lock(mutex_);
    if (parts == parts_) return all_;
    Contributions all;
    for (const auto& part : parts) {
      all.tools.insert(all.tools.end(), part->tools.begin(), part->tools.end());
      all.guards.insert(all.guards.end(), part->guards.begin(), part->guards.end());
      all.reloads += part->reloads;
    }
    parts_ = std::move(parts);
    return all_ = std::make_shared<const Contributions>(std::move(all));
  }

  [[nodiscard]] bool starting() const override {
    return std::ranges::any_of(plugins_, &Plugin::starting);
  }

  std::string system_prompt(std::string system, const ModelInfo& model, const std::string& agent_id,
                            const std::stop_token& stop) override {
    for (const auto& one : plugins_)
      system = one->system_prompt(std::move(system), model, agent_id, stop);
    return system;
  }

  std::unique_ptr<Provider> wrap(std::unique_ptr<Provider> model) override {
    for (const auto& one : plugins_) model = one->wrap(std::move(model));
    return model;
  }

  Result<> allow_turn(std::size_t step, const std::string& agent_id,
                      const std::stop_token& stop) override {
    for (const auto& one : plugins_) REIN_TRY(one->allow_turn(step, agent_id, stop));
    return {};
  }

  [[nodiscard]] bool edits_replies() const override {
    return std::ranges::any_of(plugins_, &Plugin::edits_replies);
  }

  std::string shown(std::string reply, const std::stop_token& stop) override {
    for (const auto& one : plugins_) reply = one->shown(std::move(reply), stop);
    return reply;
  }

  [[nodiscard]] std::vector<CommandInfo> commands() const override {
    std::vector<CommandInfo> all;
    for (const auto& one : plugins_) std::ranges::move(one->commands(), std::back_inserter(all));
    return all;
  }

  Result<> invoke(const SlashLine& line, const command::Request& request) override {
    for (const auto& one : plugins_)
      if (auto started = one->invoke(line, request);
          started || started.error().cause != Cause::missing)
        return started;
    return Plugin::invoke(line, request);
  }

  bool press(const command::PanelKey& key) override {
    return std::ranges::any_of(plugins_, [&](const auto& one) { return one->press(key); });
  }

  /// Restarts every plug-in even if one fails. Returns an error only if none has restarted.
  Result<std::string> reload(const std::stop_token& stop) override {
    std::vector<std::string> reports;
    bool restarted = false;
    for (const auto& one : plugins_) {
      const Result<std::string> report = one->reload(stop);
      if (stop.stop_requested()) return cancelled();
      if (report && report->empty()) continue;
      restarted = restarted || report.has_value();
      reports.push_back(report ? *report : report.error().text());
    }
    if (restarted) return rein::join(reports, "\n");
    if (reports.empty()) return fail("extensions are off", {}, Cause::missing);
    return fail(rein::join(reports, "\n"));
  }

 private:
  const Plugins plugins_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Contributions>> parts_;
  std::shared_ptr<const Contributions> all_ = std::make_shared<const Contributions>();
};

}  // namespace

std::shared_ptr<Plugin> combine(Plugins plugins) {
  return std::make_shared<PluginList>(std::move(plugins));
}

}  // namespace rein::session
