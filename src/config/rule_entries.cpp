#include <re2/re2.h>

#include "base/glob.hpp"
#include "base/text.hpp"
#include "config/entry_parsers.hpp"

namespace rein::config {

Result<Rule> Rule::parse(std::string_view text) {
  // A rule copied from a web page may contain no-break spaces, and would then match nothing.
  Rule rule{.text = std::string(trim(replace_all(text, "\u00A0", " ")))};
  std::string parentheses;
  if (!RE2::FullMatch(rule.text, R"((?s)([\w*-]+) *(\(.*\))?)", &rule.tool, &parentheses))
    return fail(fmt::format("`{}` is not a rule", excerpt(text, 60)),
                "Write a tool's name, as in `bash`, or `bash(git status *)`.");
  rule.tool = lower(rule.tool);
  // In Claude Code, `mcp__SERVER` means all tools of that server.
  if (rule.tool.starts_with("mcp__") && rule.tool != "mcp__search" && !rule.tool.contains('*') &&
      rule.tool.find("__", 5) == std::string::npos)
    rule.tool += "__*";
  if (parentheses.empty()) return rule;
  rule.pattern = trim(std::string_view(parentheses).substr(1, parentheses.size() - 2));
  if (rule.tool != "bash") RE2::Replace(&*rule.pattern, R"(^\$\{?HOME\}?/)", "~/");
  if (is_among(rule.tool, "agent task")) rule.pattern = lower(*rule.pattern);
  if (rule.pattern->empty())
    return fail(fmt::format("`{}` has an empty pattern", rule.text),
                "Leave out the parentheses to mean every call.");
  if (is_among(rule.tool, "read write edit grep glob") &&
      !RE2(glob_regex(*rule.pattern), RE2::Quiet).ok())
    return fail(fmt::format("`{}` has an unclosed {{", rule.text));
  return rule;
}

Result<std::vector<Rule>> read_rules(const Field& list) {
  std::vector<Rule> rules;
  for (const Field& item : REIN_TRY(list.items())) {
    auto rule = Rule::parse(REIN_TRY(item.text()));
    if (!rule) return item.wrong(rule.error().message, rule.error().hint);
    rule->place = item.place();
    rules.push_back(std::move(*rule));
  }
  return rules;
}

}  // namespace rein::config
