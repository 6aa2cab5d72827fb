#include "config/settings.hpp"

#include "base/text.hpp"

namespace rein::config {
namespace {

template <class T>
void take(std::optional<T>& into, const std::optional<T>& from) {
  if (from) into = from;
}

void take(std::string& into, const std::string& from) {
  if (!from.empty()) into = from;
}

template <class T>
void add(std::vector<T>& into, const std::vector<T>& from) {
  into.insert(into.end(), from.begin(), from.end());
}

}  // namespace

void ModelSettings::overlay(const ModelSettings& top) {
  // A base URL and a model without a provider imply `openai`.
  const std::string old =
      provider.empty() && !base_url.empty() && !model.empty() ? "openai" : provider;
  if (!old.empty() && !top.provider.empty() && old != top.provider)
    *this = {.first_token_timeout = first_token_timeout, .watchdog_timeout = watchdog_timeout};
  take(provider, top.provider);
  take(model, top.model);
  take(base_url, top.base_url);
  take(key_variable, top.key_variable);
  take(context_window, top.context_window);
  for (const auto& [key, value] : top.sampling) sampling[key] = value;
  take(thinking, top.thinking);
  take(first_token_timeout, top.first_token_timeout);
  take(watchdog_timeout, top.watchdog_timeout);
  take(price, top.price);
  take(keep_loaded, top.keep_loaded);
}

void Settings::overlay(const Settings& top) {
  model.overlay(top.model);
  for (const auto& [name, profile] : top.profiles) profiles[name] = profile;
  take(system, top.system);
  take(max_turns, top.max_turns);
  take(max_cost, top.max_cost);
  take(bash_tool, top.bash_tool);
  take(edit_tools, top.edit_tools);
  take(plan_tool, top.plan_tool);
  take(fetch_tool, top.fetch_tool);
  take(ask_user_tool, top.ask_user_tool);
  take(agents_md, top.agents_md);
  take(skills_dir, top.skills_dir);
  take(docs_dir, top.docs_dir);
  take(embeddings, top.embeddings);
  take(recall, top.recall);
  take(checkpoints, top.checkpoints);
  take(bell, top.bell);
  take(idle_timeout, top.idle_timeout);
  take(relay, top.relay);
  take(extensions, top.extensions);
  take(agents, top.agents);
  if (top.not_yolo && mode == Mode::yolo) mode = Mode::auto_;
  take(mode, top.mode);
  sandbox.overlay(top.sandbox);
  take(harness, top.harness);
  take(guidance, top.guidance);
  take(verify, top.verify);
  take(task_profile, top.task_profile);
  take(attempts, top.attempts);
  take(escalate, top.escalate);
  take(display_hooks, top.display_hooks);
  take(claude_project_hooks, top.claude_project_hooks);
  take(claude_user_hooks, top.claude_user_hooks);
  take(acp_name, top.acp_name);
  take(acp_title, top.acp_title);
  if (top.mcp_servers) {
    McpServers all = *top.mcp_servers;
    if (mcp_servers) all.merge(*mcp_servers);
    mcp_servers = std::move(all);
  }
  for (const ToolDeclaration& tool : top.tools)
    std::erase_if(tools, [&](const ToolDeclaration& old) { return old.name == tool.name; });
  add(tools, top.tools);
  add(hooks, top.hooks);
  add(rules.allow, top.rules.allow);
  add(rules.ask, top.rules.ask);
  add(rules.deny, top.rules.deny);
  add(rules.protect, top.rules.protect);
}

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
