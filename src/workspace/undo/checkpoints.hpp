#pragma once

#include <memory>

#include "api/checkpoints.hpp"
#include "workspace/changes/change_recorder.hpp"

namespace rein::undo {

struct CheckpointOptions {
  std::string root;
  std::string folder;  ///< Holds a store for each project. Empty for one that goes with rein.
  std::vector<std::string> own;  ///< rein's folders, which may lie in the project.
  std::uint64_t most_bytes = 0;
  std::shared_ptr<workspace::ChangeRecorder> recorder;
};

/// It borrows `workspace`, which must report its changes to the recorder.
std::unique_ptr<Checkpoints> make_checkpoints(CheckpointOptions options, Workspace& workspace);

}  // namespace rein::undo
