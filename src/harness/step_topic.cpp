// Decides whether a step is about git, whole files, data or code.

#include <algorithm>

#include "base/text.hpp"
#include "harness/step_context.hpp"

namespace rein::harness {
namespace {

using Topic = StepContext::Topic;

bool is_about_git(const StepContext& context, bool has_file) {
  const Step& step = context.step;
  if (has_phrase(step.action_wording, phrases::git))
    return !(has_file && is_setting(step.verb) && !has_phrase(step.action_wording, "message"));
  if (has_phrase(step.verb, "merge")) return !has_file;
  if (has_phrase(step.verb, "push|revert|reword|restore|recover|bring|discard|undo|reset|pop"))
    return true;
  if (step.verb == "get" && has_phrase(step.action_wording, "back")) return true;
  if (has_phrase(step.verb, "switch")) return !has_file && !has_phrase(step.action_wording, "from");
  if (has_phrase(step.verb, "throw")) return has_phrase(step.action_wording, "changes|edits");
  // Only the context may mention git: "I staged it by mistake. Take it out again."
  return has_phrase(step.wording, phrases::git) && context.functions.empty() &&
         (!has_file || has_phrase(step.verb, "take|get|put|stop")) &&
         !has_phrase(step.wording, "tests?");
}

}  // namespace

Topic topic_of(const StepContext& context, ProjectView& project) {
  const Step& step = context.step;
  const auto any = [&](auto test) { return std::ranges::any_of(context.paths, test); };
  const bool has_file = any([](const NamedPath& one) { return one.exists && !one.folder; });
  if (is_about_git(context, has_file) && project.git_state().repository) return Topic::git;
  if (has_phrase(step.text, "permission denied") && context.functions.empty() && has_file)
    return Topic::files;
  if (has_phrase(step.action_wording,
                 "executable|permissions?|read-only|symlink|symbolic link|chmod") &&
      !has_phrase(step.action_wording, "script that|prints?"))
    return Topic::files;
  if (has_phrase(
          step.verb,
          "archive|back|compress|copy|duplicate|gzip|link|pack|tar|touch|truncate|empty|unpack|"
          "unzip|zip|flatten|regenerate|rebuild|run|rerun") &&
      !has_phrase(step.action_wording, "lines|rows|columns?"))
    return Topic::files;
  const bool part_of_file = has_phrase(
      step.action_wording,
      "lines?|rows?|functions?|methods?|class|imports? (from|in)|keys?|columns?|entry|entries|"
      "section|comments?|variable|constant|setting|option|whitespace|dependency|statements?|"
      "calls?");
  std::vector<const Mention*> mentions = step.mentions();
  std::erase_if(mentions, [&](const Mention* one) {
    return std::ranges::count(context.background, one) > 0;
  });
  const bool object_is_path =
      !mentions.empty() &&
      (context.path_of(*mentions[0]) != nullptr || !pattern_in(*mentions[0]).empty()) &&
      (!ends_with_phrase(mentions[0]->before, "in|from|of") ||
       ends_with_phrase(mentions[0]->before, "files ending in"));
  const bool about_files =
      has_phrase(step.action_wording,
                 has_file ? "files?|folders?|director(y|ies)|extensions?|module|script|template"
                          : "files?|folders?|director(y|ies)|extensions?") &&
      !part_of_file;
  if (has_phrase(step.verb, "move|append") &&
      has_phrase(step.action_wording, "(lines|rows) (of|in|from|that|which|with|\\w+ing)"))
    return Topic::data;
  if (has_phrase(step.verb, fmt::format("move|rename|give|put|get|throw|{}", phrases::deleting)) &&
      ((object_is_path && step.verb != "give") || about_files) &&
      !(has_phrase(step.verb, "give|put|get") &&
        has_phrase(step.action_wording, "number|count|names|total|list")))
    return Topic::files;
  const auto result = std::ranges::find_if(
      context.paths, [](const NamedPath& one) { return one.is_result && !one.exists; });
  if (has_phrase(step.verb, "put|write") &&
      any([](const NamedPath& one) { return one.is_result && one.exists && !one.folder; }) &&
      context.paths.size() == 1 && context.functions.empty() && !is_source(context.paths[0].path))
    return Topic::files;
  if (result != context.paths.end() &&
      (result->folder ||
       has_phrase(step.action_wording,
                  "(an?|new),? (empty|blank)|^(\\w+ ){1,2}empty|archive|tarball")))
    return Topic::files;
  if (result != context.paths.end() && is_source(result->path)) return Topic::edit;
  const bool has_input =
      !context.patterns.empty() || any([](const NamedPath& one) { return one.exists; });
  if (result != context.paths.end())
    return has_input || has_phrase(
                            step.wording,
                            fmt::format(
                                "number|how many|which|where|who|what|every|paths|names|sorted|{}",
                                phrases::computing))
               ? Topic::data
               : Topic::files;
  const bool names_source = any([](const NamedPath& one) { return is_source(one.path); });
  if (has_phrase(step.verb, phrases::computing) && has_input && !names_source &&
      context.functions.empty())
    return Topic::data;
  if (has_phrase(step.action_wording, "duplicates?|rows|columns?|blank lines|empty lines") &&
      has_input && !names_source)
    return Topic::data;
  return about_files && !has_file &&
                 has_phrase(step.verb,
                            "create|make|change|lowercase|uppercase|normalize|prefix|sort|tidy")
             ? Topic::files
             : Topic::edit;
}

}  // namespace rein::harness
