#include "harness/described_files.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::harness {
namespace {

constexpr std::size_t most_inputs = 6;

/// Returns those of `paths` that share the most words, and at least one, with the step.
std::vector<std::string> best_fitting(const std::vector<std::string>& paths,
                                      const StepContext& context) {
  int best = 1;
  std::vector<std::string> fitting;
  for (const std::string& path : paths) {
    const int score = overlap(context.keywords, path);
    if (score > best) fitting.clear();
    if (score >= best) fitting.push_back(path);
    best = std::max(best, score);
  }
  return fitting;
}

/// Whether `wording` uses the words of a file's name to mean the file. One word alone, such as
/// "config", also needs a noun like "file" after it, or a place in a list of paths.
bool spells_out(const std::string& wording, const std::string& path, bool names_a_path) {
  std::string words = lower(stem_of(path));
  if (!RE2::FullMatch(words, "[a-z_ -]+")) return false;
  const bool is_compound = RE2::GlobalReplace(&words, "[_ -]+", " ") > 0;
  const std::string extension = RE2::QuoteMeta(path.substr(path.rfind('.') + 1));
  const std::string pattern =
      names_a_path ? fmt::format("{0} and (the )?_|_ and (the )?{0}( both|,|\\s*$)", words)
      : is_compound && !is_source(path)
          ? words
          : fmt::format("{} (file|module|script|template|email|{})", words, extension);
  return RE2::PartialMatch(wording, fmt::format(R"(\b({})(\W|$))", pattern));
}

}  // namespace

std::string best_described(const std::vector<std::string>& paths, const StepContext& context) {
  const std::vector<std::string> fitting = best_fitting(paths, context);
  return fitting.size() == 1 ? fitting[0] : "";
}

std::string described_file(const StepContext& context, ProjectView& project) {
  if (!context.patterns.empty() || !context.functions.empty()) return {};
  const auto is_file = [](const NamedPath& named) { return named.exists && !named.folder; };
  const bool names_a_path = std::ranges::any_of(context.paths, is_file);
  const bool names_a_folder =
      !names_a_path && std::ranges::any_of(context.paths, [](const NamedPath& named) {
        return named.exists && !named.is_result;
      });
  std::vector<std::string> candidates;
  for (const std::string& path : project.files())
    if (const Keywords own = keywords_of(stem_of(path));
        !own.empty() && std::ranges::includes(context.keywords, own) && context.may_change(path) &&
        (!names_a_folder || context.concerns(path)) &&
        std::ranges::count(context.paths, path, &NamedPath::path) == 0 &&
        spells_out(context.step.wording, path, names_a_path))
      candidates.push_back(path);
  return best_described(candidates, context);
}

std::vector<std::string> described_inputs(const StepContext& context, ProjectView& project) {
  if (!context.patterns.empty() || std::ranges::any_of(context.paths, &NamedPath::exists))
    return {};
  std::vector<std::string> data = project.files();
  if (!has_phrase(context.step.wording, "who|author"))
    std::erase_if(data, [](const std::string& path) {
      return is_source(path) || language_of(path) == "markdown";
    });
  std::vector<std::string> fitting = best_fitting(data, context);
  if (fitting.size() > most_inputs) fitting.clear();
  return fitting;
}

}  // namespace rein::harness
