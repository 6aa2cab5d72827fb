#pragma once

#include <string>
#include <vector>

#include "harness/project_view.hpp"

namespace rein::harness {

/// The observed changes that an attempt made to the files and to git.
struct AttemptEffect {
  /// The changed files, with relative paths. Excludes git's own files and interpreters' caches.
  std::vector<FileChange> files;
  /// The files inside each changed tar archive, sorted.
  std::map<std::string, std::vector<std::string>> archives;
  GitState git_before;
  GitState git;

  [[nodiscard]] bool changed_anything() const { return !files.empty() || git != git_before; }

  /// Equal for two attempts whose results differ only in comments, blank lines and times.
  [[nodiscard]] std::string fingerprint() const;

  /// Returns a unified diff of the files that `project` does not hide.
  [[nodiscard]] std::string diff(const ProjectView& project) const;
};

/// Clears the caches of `project`, and returns the changes since the trial began.
Result<AttemptEffect> observe(Trial& trial, GitState git_before, ProjectView& project);

struct LineChanges {
  std::vector<std::string_view> removed;
  std::vector<std::string_view> added;
};

/// Returns the lines that only one side has, ignoring order. The views point into `change`.
LineChanges changed_lines(const FileChange& change);

bool is_text(const PathState& state);

}  // namespace rein::harness
