#include "session/subagent_tool_list.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/rule_set.hpp"

namespace rein::session {
namespace {

class ToolPatternGuard final : public Interceptor {
 public:
  ToolPatternGuard(std::vector<config::Rule> rules, Workspace& workspace)
      : rules_(std::move(rules)), workspace_(workspace) {}

  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    policy::Permissions listed(workspace_);
    std::vector<std::string> texts;
    for (const config::Rule& rule : rules_) {
      if (rule.tool != proposal.call.name) continue;
      if (!rule.pattern || rule.pattern == "*") return {};
      listed.add(rule, false);
      texts.push_back(rule.text);
    }
    if (texts.empty() || listed.cover(policy::footprint_of(proposal, workspace_)).missing.empty())
      return {};
    return {Verdict::Action::deny, "this subagent has only " + some_of(texts, 12, 100)};
  }

 private:
  std::vector<config::Rule> rules_;
  Workspace& workspace_;
};

}  // namespace

bool has_tool(const config::NamedAgent& agent, std::string_view name) {
  if (!agent.tools && agent.withheld_tools.empty()) return true;
  // A subagent of its own would have all tools again.
  if (name == "agent") return false;
  const auto names_it = [tool = lower(name)](const config::Rule& rule) {
    return rule.tool.contains('*') ? policy::TextPattern(rule.tool).matches(tool)
                                   : rule.tool == tool;
  };
  const auto brings_it = [&](const config::Rule& rule) {
    return names_it(rule) || (name == "job" && rule.tool == "bash") ||
           (name == "mcp__search" && rule.tool.starts_with("mcp__"));
  };
  return std::ranges::none_of(agent.withheld_tools, names_it) &&
         (!agent.tools || std::ranges::any_of(*agent.tools, brings_it));
}

void limit_tools(agent::SessionSetup& setup, const config::NamedAgent& agent) {
  setup.has_tool = std::bind_front(has_tool, agent);
  if (agent.tools)
    setup.interceptors.push_back(
        std::make_unique<ToolPatternGuard>(*agent.tools, *setup.workspace));
}

}  // namespace rein::session
