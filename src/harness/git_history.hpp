#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/step_context.hpp"

/// Searching git's history for what a request describes.
namespace rein::harness {

struct Commit {
  std::string hash;
  std::string subject;
};

/// The commits that best fit a step such as "revert the commit that added X"; none if no commit
/// does. Nothing if the step does not pick a commit by what it did.
std::optional<std::vector<Commit>> described_commits(const StepContext& survey,
                                                     ProjectView& project);

/// Files that an earlier commit deleted, each with that commit's hash, the latest first.
std::vector<std::pair<std::string, std::string>> deleted_files(ProjectView& project);

}  // namespace rein::harness
