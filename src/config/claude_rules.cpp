#include "config/claude_rules.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "config/claude_names.hpp"
#include "config/entry_parsers.hpp"

namespace rein::config {
namespace {

/// Users often write `/etc/hosts` where Claude Code needs `//etc/hosts`, so a single leading slash
/// matches both from `root` and from the file system's root.
std::vector<std::string> paths_for(const std::string& pattern, std::string root) {
  RE2::GlobalReplace(&root, R"([*?\[{\\])", R"(\\\0)");
  if (pattern.starts_with("//")) return {pattern.substr(1)};
  if (pattern.starts_with('/')) return {root + pattern, pattern};
  if (pattern.starts_with('~') || pattern.find('/') >= pattern.size() - 1) return {pattern};
  return {root + "/" + pattern.substr(pattern.starts_with("./") ? 2 : 0)};
}

}  // namespace

Result<std::vector<Rule>> translate_claude_rule(std::string_view text, const std::string& root,
                                                RuleSide side) {
  Rule rule = REIN_TRY(Rule::parse(text));
  // rein has no equivalent of these tools, so there is nothing to forbid.
  if (is_among(rule.tool, "powershell slashcommand")) return std::vector<Rule>();
  if (rule.tool == "notebookedit" && side == RuleSide::allows) return std::vector<Rule>();
  if (is_among(rule.tool, "bashoutput killshell killbash taskoutput taskstop")) rule.tool = "job";
  rule.tool = tool_of_claude_name(rule.tool);
  if (!is_builtin_tool(rule.tool) && !rule.tool.contains('*')) return fail("rein has no such tool");
  if (rule.pattern && is_among(rule.tool, "read write edit grep glob")) {
    std::vector<Rule> rules;
    for (std::string& path : paths_for(*rule.pattern, root))
      rules.push_back({rule.text, rule.tool, std::move(path)});
    if (side == RuleSide::allows) rules.resize(1);
    return rules;
  }
  if (rule.pattern && rule.tool == "fetch") RE2::Replace(&*rule.pattern, "^domain: *", "");
  return std::vector{rule};
}

void add_claude_rules(json::View permissions, const std::string& path, const std::string& root,
                      Rules& rules, std::vector<std::string>& warnings) {
  for (const auto& [key, list] : {std::pair("deny", &rules.deny), {"ask", &rules.ask}}) {
    const json::View given = permissions[key];
    for (const json::View text :
         given.value().is_string() ? json::Array{given.value()} : given.items()) {
      const auto translated = translate_claude_rule(text.text(), root, RuleSide::restricts);
      if (!translated)
        warnings.push_back(fmt::format("{}: the `{}` rule `{}` has no effect: {}", path, key,
                                       excerpt(text.text(), 60), translated.error().message));
      for (Rule rule : translated.value_or(std::vector<Rule>())) {
        rule.place = path;
        list->push_back(std::move(rule));
      }
    }
  }
}

}  // namespace rein::config
