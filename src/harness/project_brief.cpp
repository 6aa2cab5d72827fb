#include "harness/project_brief.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/code_fences.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::harness {
namespace {

constexpr std::size_t small_project = 20;
constexpr std::size_t small_file = 900;

std::string listed(std::vector<std::string> names, std::size_t most) {
  for (std::string& name : names)
    if (name.contains(' ') && !name.ends_with(')')) name = fmt::format("\"{}\"", name);
  return names.empty() ? "nothing" : some_of(names, most, 80);
}

/// Truncates `text` to whole lines of about `bytes` in total.
std::string first_lines(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  const std::string_view head = utf8::head(text, bytes);
  return fmt::format("{}\n...\n", head.substr(0, head.rfind('\n')));
}

std::vector<std::string> concerned_files(const StepContext& context, ProjectView& project) {
  std::vector<std::string> found;
  for (const std::string& path : project.files())
    if (context.concerns(path)) found.push_back(path);
  return found;
}

std::vector<std::string> short_refs(const GitState& git, std::string_view prefix,
                                    const Keywords& keywords) {
  std::vector<std::string> names;
  for (const auto& [name, ref] : git.refs)
    if (name.starts_with(prefix)) names.push_back(name.substr(prefix.size()));
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return overlap(keywords, name); });
  return names;
}

/// Lists the latest commits, and older ones on any branch whose subjects share words with the
/// request.
std::string describe_history(const StepContext& context, ProjectView& project) {
  const std::string log =
      project
          .git({"log", "--branches", "--tags", "HEAD", "--topo-order", "-2000", "--format=%h%d %s"})
          .value_or("");
  const Lines lines = split_lines(log);
  for (const Mention* value : context.values()) {
    const auto has_subject = [&](std::string_view line) {
      return RE2::FullMatch(line, R"(\w+( \([^)]*\))? )" + RE2::QuoteMeta(value->text));
    };
    if (value->quoted && std::ranges::count_if(lines, has_subject) == 1)
      return fmt::format("The commit \"{}\" is {}.\n", value->text,
                         split(*std::ranges::find_if(lines, has_subject), ' ')[0]);
  }
  int best = 1;
  for (const std::string_view line : lines) best = std::max(best, overlap(context.keywords, line));
  std::string text = "git log --oneline --all:\n";
  std::size_t hits = 0;
  for (std::size_t at = 0; at < lines.size(); ++at)
    if (at < 6 || (overlap(context.keywords, lines[at]) == best && ++hits <= 3))
      text += excerpt(lines[at], 100) + "\n";
  return lines.empty() ? "" : text;
}

}  // namespace

void add_part(std::string& text, std::string_view more) {
  if (trim(more).empty()) return;
  if (!text.empty()) text += "\n\n";
  text += trim(more);
}

std::string code_block(std::string_view path, std::string_view text) {
  std::string block(trim(fenced(text)));
  return fmt::format("{}:\n{}", path, block.insert(block.find('\n'), language_of(path)));
}

std::string project_facts(ProjectView& project) {
  std::vector<std::string> names = project.names();
  const bool has_git = std::ranges::count(names, ".git") > 0;
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::vector<std::string> facts;
  if (!names.empty()) facts.push_back("The folder holds " + some_of(names, 30, 60));
  const std::string status =
      has_git ? project.git({"status", "--porcelain", "--branch"}).value_or("") : "";
  if (const auto start = status.find("## "); start != std::string::npos) {
    const Lines lines = split_lines(std::string_view(status).substr(start + 3));
    facts.push_back(
        fmt::format("Git: {}, {}", excerpt(lines.at(0).substr(0, lines[0].find("...")), 80),
                    lines.size() == 1 ? "clean" : plural(lines.size() - 1, "uncommitted change")));
  }
  if (const std::string test = project.test_command(); !test.empty())
    facts.push_back("Tests: " + test);
  // Use plain sentences, because a small model copies any markup into its replies.
  return facts.empty() ? "" : utf8::repair(join(facts, ". ") + ".");
}

std::string describe_definitions(const StepContext& context) {
  std::string text;
  for (const CodeLocation& place : context.functions)
    text += fmt::format("{} is defined in {}, on line {}.\n", place.definition.name, place.path,
                        place.definition.begin + 1);
  return text;
}

std::string describe_files(const StepContext& context, ProjectView& project) {
  if (project.files().size() <= small_project) {
    std::vector<std::string> names = project.files();
    for (const std::string& name : project.list(""))
      if (std::ranges::none_of(names,
                               [&](const std::string& one) { return one.starts_with(name); }))
        names.push_back(name);
    return fmt::format("The current folder holds: {}", listed(names, 2 * small_project));
  }
  std::string text = fmt::format("The current folder holds: {}\n", listed(project.list(""), 16));
  for (const NamedPath& named : context.paths)
    if (named.exists && named.folder)
      text += fmt::format("{}/ holds: {}\n", named.path, listed(project.list(named.path), 10));
    else if (named.mention != nullptr && !named.folder && named.mention->text != named.path)
      text += fmt::format("{} {} {}\n", named.mention->text, named.exists ? "is at" : "goes to",
                          named.path);
    else if (named.exists && named.mention == nullptr)
      text += fmt::format("The task is about {}\n", named.path);
  // A placeholder path such as `app/NAME.py` refers to the files in its folder.
  for (const NamedPath& named : context.paths)
    if (const std::string folder = named.path.substr(0, named.path.rfind('/'));
        !named.exists && !named.is_result && folder != named.path && project.is_folder(folder))
      text += fmt::format("{}/ holds: {}\n", folder, listed(project.list(folder), 4));
  if (!context.patterns.empty())
    text += fmt::format("Matching files: {}\n", listed(concerned_files(context, project), 4));
  return text;
}

std::string describe_data(const StepContext& context, ProjectView& project) {
  std::vector<std::string> inputs = concerned_files(context, project);
  for (const NamedPath& named : context.paths)
    if (named.exists && !named.folder && std::ranges::count(inputs, named.path) == 0)
      inputs.push_back(named.path);
  std::string text;
  std::set<std::string> first_seen;
  for (const std::string& path : inputs | std::views::take(6)) {
    const bool several = inputs.size() > 1;
    if (several && is_source(path)) continue;
    const std::string head = project.head(path, several                                       ? 3
                                                : is_among(language_of(path), "csv tsv text") ? 4
                                                                                              : 12);
    // Show only one of several files that have the same first line.
    if (head.empty() || !first_seen.insert(head.substr(0, head.find('\n'))).second) continue;
    add_part(text, code_block(path, first_lines(head, several ? 250 : 450)));
    if (text.size() > 700) break;
  }
  for (const std::string& path : inputs)
    if (ends_with_phrase(path, R"(tar|tgz|tar\.gz)") && text.size() < 700)
      add_part(text, fmt::format("{} holds: {}", path, listed(project.archive_members(path), 10)));
  return text;
}

std::string describe_git(const StepContext& context, ProjectView& project) {
  const GitState& git = project.git_state();
  if (!git.repository) return {};
  const std::string& wording = context.step.wording;
  std::string text = fmt::format("This git repository is on the branch {}.\n",
                                 git.branch.empty() ? "(none)" : git.branch);
  if (const auto branches = short_refs(git, "refs/heads/", context.keywords); branches.size() > 1)
    text += fmt::format("Branches: {}\n", listed(branches, 8));
  if (const auto tags = short_refs(git, "refs/tags/", context.keywords);
      !tags.empty() && has_phrase(wording, "tags?|release|since|version"))
    text += fmt::format("Tags: {}\n", listed(tags, 6));
  std::vector<std::string> status;
  status.reserve(git.dirty.size());
  for (const auto& [path, code] : git.dirty) {
    const char* state = code == "??"     ? "untracked"
                        : code[1] == 'D' ? "deleted"
                        : code[0] != ' ' ? "staged"
                                         : "modified";
    status.insert(context.concerns(path) ? status.begin() : status.end(),
                  fmt::format("{} ({})", path, state));
  }
  if (!status.empty()) text += fmt::format("Uncommitted: {}\n", listed(status, 8));
  if (git.refs.contains("refs/stash") && has_phrase(wording, "stash|stashed"))
    text += first_lines(project.git({"stash", "list"}).value_or(""), 300);
  if (has_phrase(wording,
                 "commits|(the|that|which|a) (\\w+ "
                 ")?commit|committed|revert|cherry-?pick|squash|amend|undo|history|reword") &&
      context.step.verb != "commit" && !has_phrase(wording, "(last|latest|current) commit"))
    text += describe_history(context, project);
  return text;
}

std::string describe_code(const StepContext& context, ProjectView& project, std::size_t bytes) {
  std::string text;
  std::set<std::string> shown;
  const auto show = [&](const std::string& path, std::string_view part) {
    if (text.size() + 200 < bytes && !part.empty())
      add_part(text, code_block(path, first_lines(
                                          part, std::min<std::size_t>(bytes - text.size(), 1500))));
    shown.insert(path);
  };
  const auto show_place = [&](const CodeLocation& place) {
    show(place.path, text_of(split_lines(*project.read(place.path)), place.definition.begin,
                             place.definition.end));
  };
  std::ranges::for_each(context.functions, show_place);
  for (const NamedPath& named : context.paths) {
    if (!named.exists || shown.contains(named.path) || text.size() + 200 >= bytes) continue;
    if (named.folder) {
      add_part(text,
               fmt::format("{}/ holds: {}", named.path, listed(project.list(named.path), 15)));
    } else if (!is_source(named.path)) {
      show(named.path,
           project.head(named.path, is_among(language_of(named.path), "csv tsv text") ? 8 : 40));
    } else if (const auto& whole = project.read(named.path)) {
      const auto best = whole->size() > small_file
                            ? search_functions(context, {named.path}, project)
                            : std::vector<CodeLocation>();
      best.empty() ? show(named.path, *whole) : show_place(best[0]);
    }
  }
  if (!text.empty() || context.keywords.empty()) return text;
  const std::vector<CodeLocation> functions = search_functions(context, {}, project);
  if (!functions.empty() && functions[0].score >= 4) show_place(functions[0]);
  std::string hits;
  const std::vector<CodeLocation> lines = search_lines(context, {}, project);
  for (const CodeLocation& hit : lines | std::views::take(6))
    if (hit.score >= 5 && 2 * hit.score > lines[0].score)
      hits += fmt::format(
          "{}:{}: {}\n", hit.path, hit.definition.begin + 1,
          excerpt(trim(split_lines(*project.read(hit.path))[hit.definition.begin]), 120));
  if (!hits.empty() && text.size() + hits.size() < bytes) add_part(text, "Search hits:\n" + hits);
  return text;
}

}  // namespace rein::harness
