#include "config/claude_agents.hpp"

#include <algorithm>
#include <filesystem>

#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "config/claude_rules.hpp"
#include "config/front_matter.hpp"

namespace rein::config {
namespace {

/// Translates `tools` and `disallowedTools`, and notes the names that rein has no tool for.
void read_tool_lists(const MarkdownFile& file, const SetupReader& reader, const Settings& parent,
                     NamedAgent& agent, std::vector<std::string>& gaps) {
  std::vector<std::string> unknown;
  const auto translate = [&](const std::string& key, RuleSide side) {
    std::vector<Rule> rules;
    for (const std::string& text : file.list(key, " ")) {
      const bool is_declared = std::ranges::count(parent.tools, text, &ToolDeclaration::name) > 0;
      auto some = is_declared ? Result<std::vector<Rule>>(std::vector<Rule>{{text, lower(text)}})
                              : translate_claude_rule(text, reader.root(), side);
      // Withholding the notebook tool must not take `edit` away.
      if (text == "NotebookEdit") some = std::vector<Rule>();
      if (some) std::ranges::move(*some, std::back_inserter(rules));
      if (!some || some->empty()) unknown.push_back(text);
    }
    return rules;
  };
  if (const std::string tools = lower(file.text("tools"));
      !tools.empty() && !is_among(tools, "* all inherit") && tools != "all tools")
    agent.tools = translate("tools", RuleSide::allows);
  for (Rule& rule : translate("disallowedtools", RuleSide::restricts))
    (rule.pattern ? agent.file->settings.rules.deny : agent.withheld_tools)
        .push_back(std::move(rule));
  if (!unknown.empty()) gaps.push_back("rein has no tool for " + some_of(unknown, 6, 40));
}

Result<NamedAgent> read_claude_agent(const MarkdownFile& file, const std::string& path,
                                     const SetupReader& reader, const Settings& parent,
                                     std::vector<std::string>& gaps) {
  NamedAgent agent{.name = file.text("name"), .path = path, .skills = file.list("skills", " ")};
  if (!is_usable_name(agent.name))
    agent.name = REIN_TRY(name_from(std::filesystem::path(path).stem()));
  // Such a hook is usually what keeps the agent harmless.
  if (file.text("hooks").contains("PreToolUse"))
    return fail("its PreToolUse hook would not run, since a subagent has only its parent's hooks",
                "Move the hook to .claude/settings.json.");
  Settings& settings = agent.file->settings;
  settings.description = file.text("description");
  if (!file.body().empty()) settings.system = file.body();
  if (const auto turns = parse_integer(file.text("maxturns")); turns && *turns > 0)
    settings.max_turns = static_cast<std::size_t>(*turns);
  read_tool_lists(file, reader, parent, agent, gaps);

  if (const std::string model = file.text("model"); parent.profiles.contains(model))
    settings.model.model = model;
  else if (!model.empty() && model != "inherit")
    gaps.push_back(fmt::format("it gets the session's model, since no profile is called `{}`",
                               excerpt(model, 40)));
  const std::string mode = file.text("permissionmode");
  agent.planning = mode == "plan";
  if (!mode.empty() && !is_among(mode, "plan default"))
    gaps.emplace_back("`permissionMode` cannot loosen the session's mode");
  std::ranges::move(
      file.without_effect("allowed-tools hooks mcpServers memory background isolation effort"),
      std::back_inserter(gaps));
  return agent;
}

}  // namespace

FileReport add_claude_agents(std::vector<NamedAgent>& all, const SetupReader& reader,
                             const Settings& parent) {
  FileReport report;
  const auto add = [&](const std::string& path, bool of_project) -> Result<> {
    const MarkdownFile file(REIN_TRY(reader.read(path, of_project)));
    if (!file.has_front_matter()) {
      report.skip(path, "it has no front matter, so it is no subagent");
      return {};
    }
    std::vector<std::string> gaps;
    NamedAgent agent = REIN_TRY(read_claude_agent(file, path, reader, parent, gaps));
    if (const auto first = std::ranges::find(all, agent.name, &NamedAgent::name);
        first != all.end()) {
      report.skip(path, fmt::format("{} has the same name", os::shorten_home(first->path)));
      return {};
    }
    report.use(path, "the subagent " + agent.name, gaps);
    all.push_back(std::move(agent));
    return {};
  };
  std::vector<SetupFolder> folders = reader.in_project({".claude/agents"});
  folders.insert(folders.begin(), {os::expand_home("~/.claude/agents")});
  for (const SetupFolder& folder : folders)
    for (const std::string& file : reader.markdown_in(folder, report)) {
      const std::string path = fmt::format("{}/{}", folder.path, file);
      if (const Result<> added = add(path, folder.of_project); !added)
        report.refuse(path, added.error().text());
    }
  return report;
}

}  // namespace rein::config
