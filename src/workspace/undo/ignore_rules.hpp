#pragma once

#include <map>
#include <string>
#include <vector>

namespace rein::undo {

/// Tells which of a project's paths git's ignore files exclude, also outside a repository. It reads
/// only the ignore files above the paths that it is asked about, each once, and starts no program.
/// Like ripgrep, it does not know which files are tracked. Not thread-safe.
class IgnoreRules {
 public:
  explicit IgnoreRules(const std::string& root);

  /// `path` is absolute, and lies in the project.
  bool ignores(const std::string& path, bool is_folder = false);

 private:
  struct Pattern {
    std::vector<std::string> parts;  ///< Split at the slashes.
    bool negated = false;
    bool folders_only = false;
  };
  using Patterns = std::vector<Pattern>;

  static void read_patterns(const std::string& file, Patterns& patterns);
  const Patterns& patterns_of(const std::string& folder);
  bool matches(const std::string& path, bool is_folder);

  std::string root_;
  std::string top_;  ///< The repository's root, or else the project's.
  std::map<std::string, Patterns> patterns_;
  std::map<std::string, bool> folders_;
};

}  // namespace rein::undo
