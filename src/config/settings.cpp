#include "config/settings.hpp"

#include "base/text.hpp"

namespace rein::config {
namespace {

// Each overload of `merge_setting` merges one type of setting from a later layer into an earlier
// one.

template <class T>
void merge_setting(std::optional<T>& into, const std::optional<T>& from) {
  if (from) into = from;
}

void merge_setting(std::string& into, const std::string& from) {
  if (!from.empty()) into = from;
}

template <class T>
void merge_setting(std::vector<T>& into, const std::vector<T>& from) {
  into.insert(into.end(), from.begin(), from.end());
}

void merge_setting(std::vector<ToolDeclaration>& into, const std::vector<ToolDeclaration>& from) {
  for (const ToolDeclaration& tool : from)
    std::erase_if(into, [&](const ToolDeclaration& old) { return old.name == tool.name; });
  into.insert(into.end(), from.begin(), from.end());
}

void merge_setting(json::Object& into, const json::Object& from) {
  for (const auto& [key, value] : from) into[key] = value;
}

void merge_setting(Profiles& into, const Profiles& from) {
  for (const auto& [name, profile] : from) into[name] = profile;
}

void merge_setting(RequestHeaders& into, const RequestHeaders& from) {
  for (const auto& [name, value] : from) into[name] = value;
}

void merge_setting(std::optional<McpServers>& into, const std::optional<McpServers>& from) {
  if (!from) return;
  McpServers all = *from;
  if (into) all.merge(*into);
  into = std::move(all);
}

void merge_setting(SandboxSettings& into, const SandboxSettings& from) { into.overlay(from); }

/// Whether `own` names a model or a server, and `top` may lead to a different server.
bool names_another_server(const ModelSettings& own, const ModelSettings& top) {
  const auto changes = [&](std::string ModelSettings::* key) {
    return !(top.*key).empty() && top.*key != own.*key;
  };
  const bool discovered = own.provider.empty() && own.base_url.empty();
  if (discovered && own.model.empty()) return false;
  return changes(&ModelSettings::provider) || changes(&ModelSettings::base_url) ||
         (discovered && changes(&ModelSettings::model));
}

}  // namespace

#define REIN_MERGE_SETTING(key, member, ...) merge_setting(this->member, top.member);

void ModelSettings::overlay(const ModelSettings& top) {
  // A base URL and a model without a provider imply `openai`.
  const std::string old =
      provider.empty() && !base_url.empty() && !model.empty() ? "openai" : provider;
  if (!old.empty() && !top.provider.empty() && old != top.provider)
    *this = {.first_token_timeout = first_token_timeout,
             .watchdog_timeout = watchdog_timeout,
             .retry_timeout = retry_timeout};
  // A fallback that was listed for one server, perhaps a hosted one, must not apply to a local one.
  if (names_another_server(*this, top)) fallback.reset();
  // A key that was set together with an address is for that server alone.
  if (!base_url.empty() && !top.base_url.empty() && base_url != top.base_url) drop_credentials();
  // A command and headers that were set with a provider alone are for that provider's address.
  if (!provider.empty() && base_url.empty() && !top.base_url.empty()) {
    key_command.reset();
    headers.clear();
  }
  if (top.key_command) key_variable.clear();
  if (!top.key_variable.empty()) key_command.reset();
  REIN_MODEL_SETTINGS(REIN_MERGE_SETTING)
}

void ModelSettings::drop_credentials() {
  key_variable.clear();
  key_command.reset();
  headers.clear();
}

void Settings::overlay(const Settings& top) {
  model.overlay(top.model);
  if (top.not_yolo && mode == Mode::yolo) mode = Mode::auto_;
  REIN_SETTINGS(REIN_MERGE_SETTING)
  REIN_RULE_SETTINGS(REIN_MERGE_SETTING)
}

#undef REIN_MERGE_SETTING

Settings Settings::tightening(const Settings& top) const {
  Settings kept{.not_yolo = top.not_yolo, .rules = top.rules};
  kept.rules.allow.clear();
  if (top.max_turns && *top.max_turns <= turn_limit()) kept.max_turns = top.max_turns;
  if (top.max_cost && (!max_cost || *top.max_cost <= *max_cost)) kept.max_cost = top.max_cost;
  if (top.bash_tool == false) kept.bash_tool = false;
  if (top.edit_tools == false) kept.edit_tools = false;
  if (top.fetch_tool == false) kept.fetch_tool = false;
  if (top.skills_dir == "") kept.skills_dir = "";
  if (top.mode && *top.mode <= permission_mode()) kept.mode = top.mode;
  if (const AgentLimits own = agents.value_or(AgentLimits());
      top.agents && (is_general() || agents))
    kept.agents = {std::min(own.most, top.agents->most), std::min(own.depth, top.agents->depth),
                   top.agents->at_once && *top.agents->at_once <= own.at_once.value_or(1)
                       ? top.agents->at_once
                       : own.at_once};
  kept.sandbox = sandbox.tightening(top.sandbox);
  return kept;
}

bool is_honoured(std::string_view key, const Settings& kept) {
  if (key == "maxTurns") return kept.max_turns.has_value();
  if (key == "maxCost") return kept.max_cost.has_value();
  if (key == "bashTool") return kept.bash_tool.has_value();
  if (key == "editTools") return kept.edit_tools.has_value();
  if (key == "fetchContentTool") return kept.fetch_tool.has_value();
  if (key == "skillsDir") return kept.skills_dir.has_value();
  if (key == "permissions.mode") return kept.mode.has_value();
  if (key == "agents") return kept.agents.has_value();
  if (key == "yolo") return kept.not_yolo;
  if (key == "sandbox") return kept.sandbox.backend.has_value();
  if (key.starts_with("sandbox.")) return kept.sandbox.to_json().contains(key.substr(8));
  return is_among(key, "permissions.ask permissions.deny permissions.protect");
}

}  // namespace rein::config
