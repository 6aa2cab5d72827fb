#pragma once

#include <string>
#include <vector>

#include "harness/project_view.hpp"

namespace rein::harness {

/// What an attempt was seen to do.
struct AttemptEffect {
  /// With relative paths, and without git's own files and interpreters' caches.
  std::vector<FileChange> files;
  GitState git_before;
  GitState git;

  [[nodiscard]] bool changed_anything() const { return !files.empty() || git != git_before; }

  /// Equal for two attempts whose results differ only in comments, blank lines and times.
  [[nodiscard]] std::string fingerprint() const;

  /// A unified diff of the files that `project` does not hide.
  [[nodiscard]] std::string diff(const ProjectView& project) const;
};

/// Has `project` forget what it knew, and compares it with the trial's start.
Result<AttemptEffect> observe(Trial& trial, GitState git_before, ProjectView& project);

struct LineChanges {
  std::vector<std::string_view> removed;
  std::vector<std::string_view> added;
};

/// The lines that only one side has, whatever their order. They borrow `change`.
LineChanges changed_lines(const FileChange& change);

bool is_text(const PathState& state);

}  // namespace rein::harness
