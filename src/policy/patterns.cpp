#include "policy/patterns.hpp"

#include <re2/re2.h>

#include "base/glob.hpp"
#include "base/text.hpp"

namespace rein::policy {
namespace {

constexpr std::string_view wildcards = "*?[{\\";

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) out.append(special.contains(c) ? 1 : 0, '\\').append(1, c);
  return out;
}

/// Compiles `regex` over bytes: file names and command lines need not be UTF-8, and `.` must still
/// match them.
std::shared_ptr<const RE2> over_bytes(const std::string& regex) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_dot_nl(true);
  return std::make_shared<const RE2>(regex, options);
}

std::string as_folder(const std::string& path) {
  return RE2::QuoteMeta(path.ends_with('/') ? path : path + "/");
}

}  // namespace

TextPattern::TextPattern(std::string_view pattern) {
  const bool open_end = pattern.ends_with(" *") || pattern.ends_with(":*");
  const char separator = open_end ? pattern[pattern.size() - 2] : ' ';
  if (open_end) pattern.remove_suffix(2);
  std::string regex;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    const bool wild = pattern[0] == '*';
    if (pattern.starts_with("\\*") || pattern.starts_with("\\\\")) pattern.remove_prefix(1);
    regex += wild ? ".*" : RE2::QuoteMeta(pattern.substr(0, 1));
    exact_ = exact_ && !wild;
  }
  exact_ = exact_ && !open_end;
  regex_ = over_bytes(open_end ? fmt::format("{}(?:[ {}].*)?", regex, separator) : regex);
}

bool TextPattern::matches(std::string_view text) const { return RE2::FullMatch(text, *regex_); }

std::string TextPattern::escape(std::string_view text) { return with_backslashes(text, "*\\"); }

PathPattern::PathPattern(std::string_view pattern, Workspace& workspace, bool anywhere)
    : root_(anywhere ? workspace.root() : "") {
  while (pattern.size() > 1 && pattern.ends_with('/')) pattern.remove_suffix(1);
  const auto resolved = [&](std::string_view path) {
    return workspace.resolve(path).value_or(std::string(path));
  };
  const bool literal = pattern.find_first_of(wildcards) == std::string_view::npos;
  const GlobPattern glob = parse_glob(pattern);
  anchor_ = resolved(literal ? pattern : glob.folder);

  std::vector<std::string> forms;
  // Match a symlink's target as well as the symlink.
  if (literal) forms.push_back(anchor_ == "/" ? "" : RE2::QuoteMeta(anchor_));
  if (!pattern.contains('/') && anywhere)
    forms.push_back("/" + glob.regex);
  else
    forms.push_back(as_folder(resolved(glob.folder)) + glob.regex);
  regex_ = over_bytes(fmt::format("(?:{})(?:/.*)?", join(forms, "|")));
}

bool PathPattern::matches(std::string_view path) const {
  if (RE2::FullMatch(path, *regex_)) return true;
  const std::string worktrees = fmt::format("{}/{}/", root_, worktrees_folder);
  if (root_.empty() || !path.starts_with(worktrees)) return false;
  // A worktree contains the whole repository, so the project root may be at any depth in it.
  for (auto at = path.find('/', worktrees.size()); at != std::string_view::npos;
       at = path.find('/', at + 1))
    if (RE2::FullMatch(root_ + std::string(path.substr(at)), *regex_)) return true;
  return false;
}

std::string PathPattern::escape(std::string_view path) { return with_backslashes(path, wildcards); }

}  // namespace rein::policy
