#pragma once

#include "api/checkpoints.hpp"
#include "workspace/changes/change_log.hpp"

/// Takes the project's files through the changes of several turns.
namespace rein::undo {

struct LoadedStep {
  std::unique_ptr<workspace::ChangeLog> log;
  bool back = false;
};

/// Asks about other people's work first, and then restores.
Result<Checkpoints::Restored> travel(std::span<const LoadedStep> steps, const std::string& root,
                                     const Checkpoints::Questions& questions);

/// From before the first of the steps until now, without git's own files and build output.
std::string diff_since(std::span<const LoadedStep> steps, const std::string& root,
                       const std::function<bool(const std::string&)>& hidden);

}  // namespace rein::undo
