#include "harness/attempts/attempt_effect.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/diff.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "harness/code_outline.hpp"

namespace rein::harness {
namespace {

bool is_bookkeeping(const FileChange& change) {
  static const RE2 cache(R"((^|/)(__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache)(/|$))");
  return change.path.contains("/.git/") ||
         (RE2::PartialMatch(change.path, cache) && change.after.exists());
}

/// Normalises a file's new text by removing what does not affect its meaning.
std::string essence_of(const FileChange& change) {
  static const RE2 remarks(R"re((?s)""".*?"""|/\*.*?\*/|(?m:(^|\s)(#|//) [^\n]*))re");
  static const RE2 spacing(R"([\s;]+)");
  if (change.after.kind == PathState::Kind::file && !is_text(change.after))
    return {};  // Ignore binary content: an archive contains its creation time.
  std::string text = replace_all(change.after.content, "\r\n", "\n");
  if (change.path.ends_with(".json"))
    if (const auto value = json::parse(text)) return json::dump(*value);
  if (!is_source(change.path)) return std::string(trim(text));
  RE2::GlobalReplace(&text, remarks, "");
  RE2::GlobalReplace(&text, spacing, "");
  return replace_all(text, "'", "\"");
}

std::vector<std::string_view> lines_only_in(std::string_view text, std::string_view other) {
  const Lines others = split_lines(other);
  std::multiset<std::string_view> unmatched(others.begin(), others.end());
  std::vector<std::string_view> only;
  for (const std::string_view line : split_lines(text))
    if (const auto match = unmatched.find(line); match != unmatched.end())
      unmatched.erase(match);
    else if (!trim(line).empty())
      only.push_back(line);
  return only;
}

}  // namespace

bool is_text(const PathState& state) {
  return state.kind == PathState::Kind::file && !state.content.contains('\0');
}

LineChanges changed_lines(const FileChange& change) {
  return {lines_only_in(change.before.content, change.after.content),
          lines_only_in(change.after.content, change.before.content)};
}

Result<AttemptEffect> observe(Trial& trial, GitState git_before, ProjectView& project) {
  project.forget();
  AttemptEffect effect{.git_before = std::move(git_before), .git = project.git_state()};
  const std::string root = project.absolute("") + "/";
  for (FileChange& change : REIN_TRY(trial.changes())) {
    if (is_bookkeeping(change)) continue;
    if (change.path.starts_with(root)) change.path.erase(0, root.size());
    if (change.after.exists() && ends_with_phrase(change.path, R"(tar|tgz|tar\.\w+)")) {
      std::vector<std::string>& members = effect.archives[change.path];
      for (const std::string& name : project.archive_members(change.path))
        if (!name.ends_with('/')) members.push_back(name.substr(name.starts_with("./") ? 2 : 0));
      std::ranges::sort(members);
    }
    effect.files.push_back(std::move(change));
  }
  return effect;
}

std::string AttemptEffect::fingerprint() const {
  std::string all = fmt::format("{} {} {}\n", git.branch, git.commits, git.subject);
  for (const auto& [name, ref] : git.refs) all += fmt::format("{} {}\n", name, ref.content);
  for (const auto& [path, code] : git.dirty) all += fmt::format("{} {}\n", code, path);
  for (const auto& [path, members] : archives) all += join(members, "\n");
  for (const FileChange& change : files)
    all += fmt::format("{} {} {} {}\n", change.path, static_cast<int>(change.after.kind),
                       change.after.mode, rein::fingerprint(essence_of(change)));
  return all;
}

std::string AttemptEffect::diff(const ProjectView& project) const {
  std::string text;
  for (const FileChange& change : files) {
    const bool binary = change.before.content.contains('\0') || change.after.content.contains('\0');
    const char* what = !change.before.exists()  ? "new"
                       : !change.after.exists() ? "deleted"
                                                : "changed";
    text += fmt::format("{} ({})\n", change.path, what);
    if (!binary && !project.hides(change.path))
      text += unified_diff(change.before.content, change.after.content);
  }
  return text;
}

}  // namespace rein::harness
