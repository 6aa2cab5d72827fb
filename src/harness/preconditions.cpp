#include "harness/preconditions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "harness/git_history.hpp"

namespace rein::harness {
namespace {

using Topic = StepContext::Topic;

constexpr std::string_view article =
    "( the| my| our| that| this)?( \\w+)?( file| folder| directory| script)?";

bool is_announced_as_new(const ParsedRequest& request, const std::string& name) {
  for (const Step& step : request.steps)
    for (const Mention* mention : step.mentions())
      if (mention->text.contains(name) &&
          (ends_with_phrase(mention->before,
                            "(new|add|create|implement|write|need|want|missing|no)( \\w+){0,3}") ||
           ends_with_phrase(mention->before, "named|called|to|as|with|into") ||
           has_phrase(mention->after, "missing|yet")))
        return true;
  return false;
}

bool lacks_column(const ParsedRequest& request, const Mention& mention, const StepContext& context,
                  ProjectView& project) {
  if (context.topic != Topic::data || !starts_with_phrase(mention.after, "column|field") ||
      !is_identifier(mention.text) ||
      has_phrase(mention.text, "first|second|third|fourth|last|extra|single") ||
      is_announced_as_new(request, mention.text))
    return false;
  const auto is_input = [](const NamedPath& named) { return named.exists && !named.folder; };
  return std::ranges::any_of(context.paths, is_input) &&
         std::ranges::none_of(context.paths, [&](const NamedPath& named) {
           // Assume that an unreadable file has the column.
           return named.exists && overlap(keywords_of(mention.text),
                                          project.read(named.path).value_or(mention.text)) >=
                                      std::ssize(keywords_of(mention.text));
         });
}

std::string missing_path(const ParsedRequest& request, const StepContext& context,
                         ProjectView& project) {
  for (const NamedPath& named : context.paths) {
    if (named.exists || named.is_result || named.mention->plain) continue;
    const Mention& mention = *named.mention;
    if (has_phrase(context.step.action_wording, "restore|recover|bring|undelete") &&
        project.git_state().repository) {
      if (project.git({"log", "--all", "-1", "--format=%h", "--", ":(glob)**/" + named.path}) == "")
        return fmt::format("{} is neither in the project nor in its history", named.path);
      continue;
    }
    const bool needed =
        is_object_of(mention,
                     "move|rename|copy|delete|remove|fix|edit|update|run|commit|convert|merge|sort|"
                     "unpack|extract|read|apply") ||
        ends_with_phrase(mention.before,
                         fmt::format("(in|from|of|inside|under|using|according to){}", article)) ||
        starts_with_phrase(
            mention.after,
            "says|lists|gives|names|specifies|prescribes|defines|describes|contains|holds");
    const bool elsewhere =
        has_phrase(request.text, "branch|stash|tar|tgz|zip|history|deleted|if") ||
        (has_phrase(context.step.verb, "add|create|write|implement|put|make") &&
         ends_with_phrase(mention.before, "in|inside|under"));
    if (needed && !elsewhere) return fmt::format("there is no {}", named.path);
  }
  return {};
}

}  // namespace

bool is_object_of(const Mention& mention, std::string_view verbs) {
  return ends_with_phrase(mention.before, fmt::format("({}){}", verbs, article)) &&
         !ends_with_phrase(mention.before, "in|from|of|under|inside|to|into");
}

std::string ref_in(const Mention& mention, const Clause& clause, const GitState& git) {
  if (mention.text.contains(' ') || ends_with_phrase(mention.before, "message")) return {};
  for (const char* prefix : {"refs/heads/", "refs/tags/"})
    if (git.refs.contains(prefix + mention.text)) return prefix + mention.text;
  for (const auto& [noun, prefix] : {std::pair("branch", "refs/heads/"), {"tag", "refs/tags/"}})
    if (starts_with_phrase(mention.after, noun) ||
        ends_with_phrase(
            mention.before,
            fmt::format("{0} (named|called)|(a|the|new|git|annotated|delete|create) {0}", noun)) ||
        (has_phrase(clause.wording, noun) && has_phrase(clause.verb, "tag|rename") &&
         ends_with_phrase(mention.before, "as|to|tag (it|that|this)")))
      return prefix + mention.text;
  return {};
}

std::string missing_premise(const ParsedRequest& request, const StepContext& context,
                            ProjectView& project) {
  if (std::string missing = missing_path(request, context, project); !missing.empty())
    return missing;
  if (context.step.verb == "rename" && context.functions.size() == 2 &&
      context.functions[0].path == context.functions[1].path &&
      ends_with_phrase(context.values().back()->before, "to") && context.values().size() == 2)
    return fmt::format("{} defines `{}` already", context.functions[1].path,
                       context.functions[1].definition.name);
  if (const auto commits = described_commits(context, project); commits && commits->empty())
    return "no commit's subject or files fit the request";
  for (const Clause& clause : context.step.clauses)
    for (const Mention& mention : clause.mentions) {
      if (clause.role == Clause::Role::constraint || context.path_of(mention) != nullptr) continue;
      if (lacks_column(request, mention, context, project))
        return fmt::format("the data has no column or field `{}`", mention.text);
      if (mention.plain) continue;
      if (context.topic == Topic::git) {
        const GitState& git = project.git_state();
        std::string ref = ref_in(mention, clause, git);
        // A name such as `feature/login` that is no path is a branch, wherever the step has it.
        if (ref.empty() && RE2::FullMatch(mention.text, R"([\w-]+(/[\w.-]+)+)"))
          ref = "refs/heads/" + mention.text;
        const bool is_remote = std::ranges::any_of(
            git.refs, [&](const auto& one) { return one.first.ends_with("/" + mention.text); });
        const bool is_object = !has_phrase(request.text, phrases::creating) &&
                               !ends_with_phrase(mention.before, "to|as") &&
                               has_phrase(clause.verb.empty() ? context.step.verb : clause.verb,
                                          "delete|remove|merge|rebase|rename|cherry-pick");
        const bool is_start =
            ends_with_phrase(mention.before, "(at|from|onto|of) the (existing )?(tag|branch)") &&
            !has_phrase(request.text, "deleted|lost");
        if (!ref.empty() && !is_remote && (is_object || is_start))
          return fmt::format("there is no {} {}", ref.starts_with("refs/tags/") ? "tag" : "branch",
                             mention.text);
        continue;
      }
      constexpr std::string_view part =
          "function|method|class|column|field|constant|variable|setting|key|test";
      constexpr std::string_view misbehaving =
          "crashes|fails|raises|throws|returns|gives|breaks|hangs|ignores|has a bug|is "
          "(broken|wrong|slow|too)|currently|still";
      const std::string name = symbol_in(mention);
      const bool needed =
          (is_distinctive(name) && starts_with_phrase(mention.after, misbehaving)) ||
          starts_with_phrase(mention.after, part) || ends_with_phrase(mention.before, part) ||
          ends_with_phrase(mention.before,
                           "(rename|fix|remove|delete|bump|change|update|replace|upgrade|"
                           "debug|increase|decrease|lower|reduce)( the)?") ||
          (context.paths.empty() && ends_with_phrase(mention.before, "^(set|raise)( the)?"));
      if (!name.empty() && needed &&
          !has_phrase(clause.verb, context.paths.empty() ? "add|implement|create|write"
                                                         : "set|add|implement|create|write") &&
          !is_announced_as_new(request, name) && context.topic != Topic::files &&
          project.containing("(?i)" + name).empty() &&
          std::ranges::none_of(context.paths, [&](const NamedPath& named) {
            // Also read the named files: the search skips ignored files and cannot look inside
            // archives.
            return named.exists && !named.folder &&
                   lower(project.read(named.path).value_or(name)).contains(lower(name));
          }))
        return fmt::format("nothing in the project is called `{}`", name);
    }
  return {};
}

}  // namespace rein::harness
