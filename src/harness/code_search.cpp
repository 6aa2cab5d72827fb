#include "harness/code_search.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.hpp"

namespace rein::harness {
namespace {

std::vector<std::string> files_to_search(const StepContext& context, std::vector<std::string> files,
                                         ProjectView& project) {
  if (!files.empty()) return files;
  for (const Mention* value : context.values())
    if (const std::string name = symbol_in(*value); !name.empty() && files.empty())
      files = project.containing(fmt::format(R"(\b{}\b)", name));
  if (files.empty() || files.size() > 6) {
    std::vector<std::string> best =
        project.ranked(context.keywords, phrases_of(context.step.wording), 200);
    if (!files.empty())
      std::erase_if(
          best, [&](const std::string& path) { return !std::ranges::binary_search(files, path); });
    files = std::move(best);
  }
  const bool names_folder = std::ranges::any_of(
      context.paths, [](const NamedPath& named) { return named.exists && named.folder; });
  std::erase_if(files, [&](const std::string& path) {
    return !context.may_change(path) || (names_folder && !context.concerns(path));
  });
  files.resize(std::min<std::size_t>(files.size(), 6));
  return files;
}

/// Scores a file by its kind: a request is more likely to mean settings than tests or documents.
int kind_score(const StepContext& context, const std::string& path) {
  const bool is_wanted_kind = has_phrase(context.step.wording, "settings?|config|configuration") &&
                              has_phrase(path, "settings?|config|ini|ya?ml|toml|cfg|conf");
  return (is_wanted_kind ? 3 : 0) - (is_test(path) ? 6 : 0) -
         (language_of(path) == "markdown" ? 3 : 0);
}

/// Returns a line together with its file's path and its enclosing lines, for keyword matching.
std::string surroundings(const std::string& path, const Lines& lines, std::size_t line) {
  std::string text = fmt::format("{} {}", path, lines[line]);
  for (auto parent = parent_line(lines, line); parent; parent = parent_line(lines, *parent))
    text.append(" ").append(lines[*parent]);
  return text;
}

std::vector<CodeLocation> best_first(std::vector<CodeLocation> places) {
  std::ranges::stable_sort(places, std::greater(), &CodeLocation::score);
  places.resize(std::min<std::size_t>(places.size(), 20));
  return places;
}

/// Breaks a tie in favour of the line whose key and sections contain only the request's words: "the
/// cache's timeout" means `timeout` in `[cache]`, not `connect_timeout`.
std::vector<CodeLocation> with_tie_broken(std::vector<CodeLocation> hits,
                                          const StepContext& context, ProjectView& project) {
  const auto is_exact = [&](const CodeLocation& hit) {
    const Lines lines = split_lines(*project.read(hit.path));
    const std::string_view line = lines[hit.definition.begin];
    const std::string names = replace_all(surroundings("", lines, hit.definition.begin), line,
                                          line.substr(0, line.find_first_of("=:")));
    return hit.score == hits[0].score &&
           std::ranges::includes(context.keywords, keywords_of(names));
  };
  if (hits.size() < 2 || hits[1].score != hits[0].score ||
      std::ranges::count_if(hits, is_exact) != 1)
    return hits;
  std::ranges::find_if(hits, is_exact)->score += 2;
  return best_first(std::move(hits));
}

/// Sums the weights of the step's keywords that occur in `text`.
double relevance(std::string_view text, const StepContext& context, ProjectView& project) {
  double sum = 0;
  for (const std::string& word : keywords_of(text))
    if (context.keywords.contains(word)) sum += project.weight_of(word);
  return sum;
}

/// Scores a function by its name, its path, its code, the comment above it and the constants that
/// it uses. Returns 0 if only its path fits.
int score_of(const std::string& path, const Lines& lines, const Definition& function,
             const StepContext& context, ProjectView& project) {
  std::size_t begin = function.begin;
  while (begin > 0 && is_comment(lines[begin - 1])) --begin;
  std::string text = text_of(lines, begin, function.end);
  text += used_globals(lines, text);
  double score =
      (3 * relevance(function.name, context, project)) + relevance(text, context, project);
  for (const Mention* value : context.values()) score += has_word(text, value->text) ? 3 : 0;
  return score == 0 ? 0
                    : static_cast<int>(std::ceil(score + (3 * relevance(path, context, project))));
}

/// Returns the functions that `caller` imports from elsewhere in the project and calls.
std::vector<CodeLocation> imported_callees(const CodeLocation& caller, ProjectView& project) {
  static const RE2 call(R"((?:(\w+)\.)?(\w+)\()");
  const Lines lines = split_lines(*project.read(caller.path));
  const std::string code = text_of(lines, caller.definition.begin, caller.definition.end);
  std::vector<CodeLocation> callees;
  std::set<std::string> seen{caller.definition.name};
  re2::StringPiece rest(code);
  for (std::string owner, name;
       callees.size() < 3 && RE2::FindAndConsume(&rest, call, &owner, &name);) {
    const auto import = std::ranges::find_if(lines, [&](std::string_view line) {
      return is_import(line) && has_word(line, owner.empty() ? name : owner);
    });
    if (import == lines.end() || !seen.insert(name).second) continue;
    // The words of the import's module, and of the caller's folder if it is relative, tell
    // functions of the same name apart.
    std::string module(*import);
    module.erase(std::min(find_word(module, name, module.find("import") + 1), module.size()),
                 name.size());
    if (RE2::PartialMatch(module, R"(from \.|['"]\./)"))
      module += " " + caller.path.substr(0, caller.path.rfind('/') + 1);
    std::vector<CodeLocation> found = find_definitions(name, keywords_of(module), project);
    if (!found.empty() && !found[0].definition.is_class) callees.push_back(std::move(found[0]));
  }
  return callees;
}

/// Adds what the best hits call, because a symptom is described where it shows and not where it is
/// caused. A function that such a hit imports also outranks the others of its name.
std::vector<CodeLocation> with_callees(std::vector<CodeLocation> hits, const StepContext& context,
                                       ProjectView& project) {
  const std::vector<CodeLocation> callers = hits;
  for (const CodeLocation& caller : callers | std::views::take(4))
    for (CodeLocation& callee : imported_callees(caller, project)) {
      if (!context.may_change(callee.path) || is_test(caller.path)) continue;
      callee.score = caller.score;
      const auto is_namesake = [&](const CodeLocation& hit) {
        return hit.definition.name == callee.definition.name;
      };
      for (const CodeLocation& hit : hits | std::views::filter(is_namesake))
        callee.score = std::max(callee.score, hit.score);
      std::erase_if(hits, is_namesake);
      hits.push_back(std::move(callee));
    }
  return best_first(std::move(hits));
}

}  // namespace

std::optional<std::size_t> parent_line(const Lines& lines, std::size_t line) {
  const std::size_t depth = indentation_of(lines[line]).size();
  for (std::size_t at = line; at-- > 0;)
    if (!trim(lines[at]).empty() &&
        (indentation_of(lines[at]).size() < depth ||
         (lines[at].starts_with('[') && lines[at].size() > 2 && !lines[line].starts_with('['))))
      return at;
  return std::nullopt;
}

std::string used_globals(const Lines& lines, std::string_view code) {
  static const RE2 global(
      R"(^(?:(?:export )?const |import |from \S+ import (?:.*, )?)?(\w+)\s*(=|$))");
  std::string text;
  for (const std::string_view line : lines)
    if (std::string name; RE2::PartialMatch(line, global, &name) && has_word(code, name) &&
                          text.size() < 300 && !trim(line).ends_with('{') &&
                          !trim(line).ends_with('[') && !trim(line).ends_with('('))
      text.append(line).push_back('\n');
  return text.empty() ? text : text + "\n";
}

std::vector<CodeLocation> search_functions(const StepContext& context,
                                           std::vector<std::string> files, ProjectView& project) {
  const bool may_leave_files = files.empty();
  std::vector<CodeLocation> found;
  for (const std::string& path : files_to_search(context, std::move(files), project)) {
    if (!is_source(path) || !project.read(path)) continue;
    const Lines lines = split_lines(*project.read(path));
    for (Definition& one : definitions_in(lines))
      if (const int score = one.is_class ? 0 : score_of(path, lines, one, context, project);
          score > 0)
        found.push_back({path, std::move(one), score + kind_score(context, path)});
  }
  found = best_first(std::move(found));
  return may_leave_files ? with_callees(std::move(found), context, project) : found;
}

std::vector<CodeLocation> search_lines(const StepContext& context, std::vector<std::string> files,
                                       ProjectView& project) {
  std::vector<const Mention*> values = context.values();
  // Do not search for the new value, because the line does not contain it yet.
  const auto is_new = [](const Mention* value) {
    return ends_with_phrase(value->before, "to|with|be|it|want|need");
  };
  std::erase_if(values, is_new);
  // Of files that look alike, the step means the one in which a key has a value that it names.
  std::vector<std::string> names;
  for (const Mention* value : values)
    if (values.size() > 1 && ends_with_phrase(value->before, "named|called|is"))
      names.push_back(RE2::QuoteMeta(value->text));
  const RE2 assigns_name(fmt::format(R"(.*[:=] *["']?(?:{})["']?,?)", join(names, "|")));
  const auto selects_file = [&](std::string_view line) {
    return !names.empty() && RE2::FullMatch(trim(line), assigns_name);
  };
  std::vector<CodeLocation> found;
  for (const std::string& path : files_to_search(context, std::move(files), project)) {
    if (!project.read(path)) continue;
    const Lines lines = split_lines(*project.read(path));
    const int of_path =
        kind_score(context, path) + (std::ranges::any_of(lines, selects_file) ? 2 : 0);
    for (std::size_t at = 0; at < lines.size(); ++at) {
      const std::string_view line = trim(lines[at]);
      if (line.empty() || line.size() > 300) continue;
      int score = 3 * overlap(context.keywords, line);
      for (const Mention* value : values)
        if (has_word(line, value->text) &&
            !(values.size() > 1 && value->plain && ends_with_phrase(value->before, "named|called")))
          score += value->quoted && line.ends_with(value->text) ? 8 : 6;
      if (score == 0) continue;
      // Rank a line that sets a value above lines that use or mention it.
      score +=
          starts_with_phrase(
              line,
              R"((export |const |let |var |self\.)*["']?[\w.-]+["']?\s*(:\s*\w+\s*)?[:=]\s*["'\w\[{(-]+.*)")
              ? 2
              : 0;
      if (is_source(path) && (is_comment(line) || line.starts_with(R"(""")"))) score /= 2;
      // Each keyword counts once, whether it is in the line, the path or an enclosing line.
      score += 3 * (overlap(context.keywords, surroundings(path, lines, at)) -
                    overlap(context.keywords, line));
      found.push_back({path, {.begin = at, .end = at + 1}, score + of_path});
    }
  }
  return with_tie_broken(best_first(std::move(found)), context, project);
}

bool is_clear_hit(const std::vector<CodeLocation>& hits, const StepContext& context,
                  ProjectView& project) {
  if (hits.empty() || (hits.size() > 1 && hits[1].score + 2 > hits[0].score)) return false;
  const CodeLocation& hit = hits[0];
  const std::string& text = *project.read(hit.path);
  const Lines lines = split_lines(text);
  const std::string_view line = lines[hit.definition.begin];
  const std::string around = surroundings(hit.path, lines, hit.definition.begin);
  bool names_it = false;
  for (const Mention* value : context.values()) {
    if (value->plain || ends_with_phrase(value->before, "to|with|be|it") ||
        !is_identifier(value->text))
      continue;
    if (!has_word(text, value->text) && !has_word(hit.path, value->text)) return false;
    names_it = names_it || has_word(line, value->text);
  }
  return names_it || context.concerns(hit.path) ||
         overlap(context.keywords, around) >= std::min<long>(2, std::ssize(context.keywords));
}

}  // namespace rein::harness
