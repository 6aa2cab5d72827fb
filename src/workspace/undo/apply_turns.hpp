#pragma once

#include "api/checkpoints.hpp"
#include "workspace/changes/change_log.hpp"

/// Undoes or redoes the file changes of several turns.
namespace rein::undo {

struct LoadedStep {
  std::unique_ptr<workspace::ChangeLog> log;
  bool back = false;
};

/// Restores the files, after first asking whether to overwrite changes that others have made.
Result<Checkpoints::Restored> apply_turns(std::span<const LoadedStep> steps,
                                          const std::string& root,
                                          const Checkpoints::Questions& questions);

/// Returns the diff from before the first step until now, without git's own files and build output.
std::string diff_since(std::span<const LoadedStep> steps, const std::string& root,
                       const std::function<bool(const std::string&)>& hidden);

}  // namespace rein::undo
