#include "policy/rule_set.hpp"

#include <algorithm>

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"

namespace rein::policy {
namespace {

bool is_about_reading(std::string_view tool) { return is_among(tool, "read grep glob"); }
bool is_about_writing(std::string_view tool) { return is_among(tool, "write edit"); }

/// A `read` rule also applies to grep and glob, and `write` and `edit` rules apply to both tools.
bool applies_to(std::string_view rule_tool, std::string_view tool) {
  if (rule_tool == "read") return is_about_reading(tool);
  return is_about_writing(rule_tool) ? is_about_writing(tool) : rule_tool == tool;
}

template <class Entry>
void compile(Entry& entry, const config::Rule& rule, Workspace& workspace, bool anywhere) {
  if (!rule.pattern) return;
  if (is_about_reading(rule.tool) || is_about_writing(rule.tool))
    entry.path.emplace(*rule.pattern, workspace, anywhere);
  else
    entry.text.emplace(*rule.pattern);
}

/// Also tries the command with its program's bare name, and without quotes, since a rule may be
/// written either way.
bool matches_command(const TextPattern& pattern, shell::Command command) {
  if (command.words.empty()) return false;
  if (pattern.matches(command.text())) return true;
  command.words[0].text = std::string(shell::program_of(command));
  std::vector<std::string_view> words;
  words.reserve(command.words.size());
  for (const shell::Word& word : command.words) words.emplace_back(word.text);
  return pattern.matches(command.text()) || pattern.matches(join(words, " "));
}

/// Whether a command's words show all that it does.
bool is_plain(const shell::Command& command) {
  const auto harmless = [](const shell::Redirect& redirect) {
    return redirect.target.text == "/dev/null";
  };
  return command.assignments.empty() && !command.words.empty() && command.here_texts.empty() &&
         !shell::has_side_effect_option(command) &&
         std::ranges::all_of(command.redirects, harmless) &&
         std::ranges::none_of(command.words, &shell::Word::dynamic);
}

std::string_view harm_in(std::string_view line) {
  return shell::destructive(shell::unwrap(shell::parse(line)));
}

}  // namespace

Restrictions::Restrictions(const std::vector<config::Rule>& rules, Workspace& workspace)
    : workspace_(workspace) {
  for (const config::Rule& rule : rules) {
    Restriction& entry = entries_.emplace_back(Restriction{rule, TextPattern(rule.tool)});
    compile(entry, rule, workspace, true);
    if (rule.tool != "bash" ||
        rule.pattern.value_or("").find_first_of("|&;\"'") == std::string::npos)
      continue;
    for (const shell::Command& part : shell::parse(*rule.pattern).commands)
      entry.parts.emplace_back(part.text());
  }
}

bool Restrictions::matches(const Restriction& entry, const Footprint& print) const {
  if (entry.path) {
    const auto covered = [&](const std::string& path) { return entry.path->matches(path); };
    if (!is_about_writing(entry.rule.tool))
      return (entry.rule.tool == "read" || entry.rule.tool == print.tool) &&
             std::ranges::any_of(print.reads, covered);
    const auto holds_it = [&](const std::string& tree) {
      return is_within(entry.path->anchor(), tree) && covered(entry.path->anchor()) &&
             workspace_.stat(entry.path->anchor());
    };
    return std::ranges::any_of(print.writes, covered) || std::ranges::any_of(print.trees, holds_it);
  }
  if (!applies_to(entry.rule.tool, print.tool) && !entry.tool.matches(print.tool)) return false;
  if (!entry.text || entry.text->matches(trim(print.subject))) return true;
  const auto in_line = [&](const TextPattern& pattern) {
    return std::ranges::any_of(print.unwrapped.commands, [&](const auto& command) {
      return matches_command(pattern, command);
    });
  };
  return in_line(*entry.text) ||
         (!entry.parts.empty() && std::ranges::all_of(entry.parts, in_line));
}

const config::Rule* Restrictions::find(const Footprint& print) const {
  const auto found = std::ranges::find_if(
      entries_, [&](const Restriction& entry) { return matches(entry, print); });
  return found == entries_.end() ? nullptr : &found->rule;
}

bool Restrictions::covers_reading(std::string_view path) const {
  return std::ranges::any_of(entries_, [&](const Restriction& entry) {
    return entry.path && is_about_reading(entry.rule.tool) && entry.path->matches(path);
  });
}

bool Restrictions::has_command_rules() const {
  return std::ranges::any_of(entries_,
                             [](const Restriction& entry) { return entry.rule.tool == "bash"; });
}

void Permissions::add(const config::Rule& rule, bool remembered) {
  compile(entries_.emplace_back(Allowance{
              .tool = rule.tool, .pattern = rule.pattern.value_or(""), .remembered = remembered}),
          rule, workspace_, false);
}

Permissions::Coverage Permissions::cover(const Footprint& print) const {
  if (print.kind == Effect::Kind::execute) return cover_line(print);
  for (const Allowance& entry : entries_) {
    if (!applies_to(entry.tool, print.tool) && !TextPattern(entry.tool).matches(print.tool))
      continue;
    if ((!entry.path || entry.path->matches(print.subject)) &&
        (!entry.text || entry.text->matches(print.subject)))
      return {.remembered = entry.remembered};
  }
  // Offer a rule for the whole tool, since its JSON arguments are seldom the same twice.
  if (print.foreign) return {.missing = {print.tool}};
  if (print.kind != Effect::Kind::read && print.kind != Effect::Kind::write)
    return {.missing = {fmt::format("{}({})", print.tool, TextPattern::escape(print.subject))}};
  return {.missing = {fmt::format("{}({})", print.kind == Effect::Kind::read ? "read" : "write",
                                  PathPattern::escape(print.subject))}};
}

Permissions::Coverage Permissions::cover_line(const Footprint& print) const {
  const std::string_view line = trim(print.subject);
  const std::string_view harm = shell::destructive(print.unwrapped);
  std::vector<const Allowance*> rules;
  for (const Allowance& entry : entries_)
    if (entry.tool == print.tool || entry.tool == "*") rules.push_back(&entry);
  for (const Allowance* rule : rules)
    if (rule->text && rule->text->is_exact() && rule->text->matches(line))
      return {.remembered = rule->remembered};
  if (std::ranges::any_of(
          rules, [](const Allowance* rule) { return !rule->text || rule->pattern == "*"; }) &&
      harm.empty())
    return {};

  const auto rule_for = [&](std::string_view text) {
    return fmt::format("{}({})", print.tool, TextPattern::escape(text));
  };
  const shell::Script& script = print.written;
  if (script.broken || script.intricate || script.commands.empty() ||
      !std::ranges::all_of(script.commands, is_plain))
    return {.missing = {rule_for(line)}};

  Coverage coverage;
  bool harm_is_in_one_command = false;
  for (const shell::Command& command : script.commands) {
    const std::string text = command.text();
    const bool harmful =
        !harm.empty() && !shell::destructive(shell::unwrap({.commands = {command}})).empty();
    harm_is_in_one_command = harm_is_in_one_command || harmful;
    const auto found = std::ranges::find_if(rules, [&](const Allowance* rule) {
      if (!rule->text || !rule->text->matches(text)) return false;
      return !harmful || !harm_in(rule->pattern).empty();
    });
    if (found != rules.end())
      coverage.remembered = coverage.remembered || (*found)->remembered;
    else if (std::ranges::count(coverage.missing, rule_for(text)) == 0)
      coverage.missing.push_back(rule_for(text));
  }
  // Allowing `curl` and `sh` separately does not allow piping one into the other.
  if (!harm.empty() && !harm_is_in_one_command) return {.missing = {rule_for(line)}};
  return coverage;
}

}  // namespace rein::policy
