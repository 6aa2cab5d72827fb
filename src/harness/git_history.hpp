#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/step_context.hpp"

/// Searches git's history for the commits and files that a request describes.
namespace rein::harness {

struct Commit {
  std::string hash;
  std::string subject;
};

/// Whether the step creates a tag or a branch.
bool creates_ref(const Step& step);

/// Returns the commits that best match a step such as "revert the commit that added X", or an empty
/// list if none matches. Returns nullopt if the step does not identify a commit by what it did.
std::optional<std::vector<Commit>> described_commits(const StepContext& context,
                                                     ProjectView& project);

/// Returns the files that earlier commits deleted, each with the commit's hash, latest first.
std::vector<std::pair<std::string, std::string>> deleted_files(ProjectView& project);

}  // namespace rein::harness
