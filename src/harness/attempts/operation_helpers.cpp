#include "harness/attempts/operation_helpers.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::harness {

bool is_plain_order(const StepContext& context, std::string_view words, std::string_view implied) {
  std::string known(words);
  for (const Clause& clause : context.step.clauses)
    if (!implied.empty() && has_phrase(clause.verb, implied))
      known += " " + replace_all(clause.wording, ",", "");
  return context.says_only(known) &&
         std::ranges::none_of(context.step.clauses, [](const Clause& clause) {
           return clause.role == Clause::Role::constraint &&
                  has_phrase(clause.wording, "the ones?|those|first|last|inside|within");
         });
}

std::string replace_word(std::string_view text, const Pair& pair,
                         const std::function<bool(std::string_view line, std::size_t at)>& keep) {
  std::string result;
  std::size_t done = 0;
  for (auto at = find_word(text, pair.old); at != std::string_view::npos;
       at = find_word(text, pair.old, at + pair.old.size())) {
    const std::size_t start = text.rfind('\n', at) + 1;
    if (keep && keep(text.substr(start, text.find('\n', at) - start), at - start)) continue;
    result.append(text.substr(done, at - done)).append(pair.with);
    done = at + pair.old.size();
  }
  return result.append(text.substr(done));
}

std::vector<std::string> files_with(const std::string& text, const StepContext& context,
                                    ProjectView& project) {
  std::vector<std::string> paths = project.containing(RE2::QuoteMeta(text));
  std::erase_if(paths, [&](const std::string& path) {
    return !context.may_change(path) ||
           (has_phrase(path, "changelog|changes|history|vendor|third_party") &&
            !context.concerns(path));
  });
  return paths;
}

std::optional<Operation> rewrite(
    std::string name, const std::vector<std::string>& paths, ProjectView& project,
    const std::function<std::string(const std::string&, const std::string&)>& change) {
  if (paths.size() > most_rewritten_files) return std::nullopt;
  Operation operation{.name = std::move(name)};
  for (const std::string& path : paths) {
    const auto& text = project.read(path);
    if (!text) return std::nullopt;  // Skipping the file would leave the job half done.
    for (FunctionCall& call : change_file(path, *text, change(path, *text))) {
      operation.calls.push_back(std::move(call));
      operation.paths.push_back(path);
    }
  }
  return operation.calls.empty() ? std::nullopt : std::optional(std::move(operation));
}

std::string with_line(std::string_view text, std::string_view line) {
  return fmt::format("{}{}{}\n", text, text.empty() || text.ends_with('\n') ? "" : "\n", line);
}

}  // namespace rein::harness
