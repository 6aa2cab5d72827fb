#pragma once

#include <memory>

#include "api/checkpoints.hpp"
#include "workspace/changes/change_recorder.hpp"

/// Implements undo and redo of file changes. Each turn's `ChangeLog` is stored as a checkpoint,
/// within a size limit per project.
namespace rein::undo {

struct CheckpointOptions {
  std::string root;
  /// Holds a store for each project. If empty, a temporary folder is used until rein exits.
  std::string folder;
  std::vector<std::string> own;  ///< rein's own folders, which may be inside the project.
  std::uint64_t most_bytes = 0;
  std::shared_ptr<workspace::ChangeRecorder> recorder;
};

/// `workspace` must outlive the result, and must report its changes to the recorder.
std::unique_ptr<Checkpoints> make_checkpoints(CheckpointOptions options, Workspace& workspace);

}  // namespace rein::undo
