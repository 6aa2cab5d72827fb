#include "workspace/undo/ignore_rules.hpp"

#include <fnmatch.h>

#include <ranges>

#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"

namespace rein::undo {
namespace {

/// Matches part by part. It backtracks only to the latest `**`, so it takes no exponential time.
bool matches_parts(const std::vector<std::string>& pattern,
                   const std::vector<std::string_view>& path) {
  std::size_t at = 0;
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  for (std::size_t part = 0; part < path.size();) {
    if (at < pattern.size() && pattern[at] == "**") {
      retry = {++at, part};
    } else if (at < pattern.size() &&
               fnmatch(pattern[at].c_str(), std::string(path[part]).c_str(), 0) == 0) {
      ++at;
      ++part;
    } else if (retry) {
      at = retry->first;
      part = ++retry->second;
    } else {
      return false;
    }
  }
  return at == pattern.size();
}

}  // namespace

IgnoreRules::IgnoreRules(const std::string& root)
    : root_(root), top_(config::repository_root(root)) {
  // A repository in the home folder usually holds dotfiles and ignores everything else.
  if (top_ == os::home_folder()) top_ = root;
}

void IgnoreRules::read_patterns(const std::string& file, Patterns& patterns) {
  const std::string text = os::read_file(file, limits::mib).value_or("");
  for (std::string_view line : split_lines(text)) {
    while (line.ends_with('\r') || (line.ends_with(' ') && !line.ends_with("\\ ")))
      line.remove_suffix(1);
    if (line.starts_with('#')) continue;
    Pattern pattern{.negated = line.starts_with('!'), .folders_only = line.ends_with('/')};
    if (pattern.negated) line.remove_prefix(1);
    if (pattern.folders_only) line.remove_suffix(1);
    if (line.empty()) continue;
    if (!line.contains('/')) pattern.parts.emplace_back("**");
    for (const std::string_view part : split(line, '/'))
      if (!part.empty()) pattern.parts.emplace_back(part);
    patterns.push_back(std::move(pattern));
  }
}

const IgnoreRules::Patterns& IgnoreRules::patterns_of(const std::string& folder) {
  const auto [entry, is_new] = patterns_.try_emplace(folder);
  if (is_new && folder == top_) {
    read_patterns(os::expand_xdg("~/.config/git/ignore"), entry->second);
    read_patterns(folder + "/.git/info/exclude", entry->second);
  }
  if (is_new) read_patterns(folder + "/.gitignore", entry->second);
  return entry->second;
}

/// The nearest file's last matching pattern decides.
bool IgnoreRules::matches(const std::string& path, bool is_folder) {
  for (std::string folder = os::parent_of(path);; folder = os::parent_of(folder)) {
    const auto parts =
        split(std::string_view(path).substr(folder == "/" ? 1 : folder.size() + 1), '/');
    for (const Pattern& pattern : std::views::reverse(patterns_of(folder)))
      if ((is_folder || !pattern.folders_only) && matches_parts(pattern.parts, parts))
        return !pattern.negated;
    if (folder.size() <= top_.size()) return false;
  }
}

bool IgnoreRules::ignores(const std::string& path, bool is_folder) {
  if (path.size() <= root_.size()) return false;
  const std::string parent = os::parent_of(path);
  auto known = folders_.find(parent);
  if (known == folders_.end()) known = folders_.emplace(parent, ignores(parent, true)).first;
  return known->second || matches(path, is_folder);
}

}  // namespace rein::undo
