#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/step_context.hpp"

/// Reading the output of a failed test run.
namespace rein::harness {

/// The names of the tests that failed, as unittest, pytest, Node, Go and Cargo print them.
std::set<std::string> failed_tests(std::string_view output);

/// The first failure, without rulers, times and the frames of libraries. One that names `wanted` is
/// preferred.
std::string failure_excerpt(std::string_view output, std::string_view root,
                            std::string_view wanted);

struct StackTrace {
  std::string test;                    ///< The failing test's source, for the model.
  std::vector<CodeLocation> suspects;  ///< Functions that may hold the fault, the likeliest first.
};

/// Follows the frames in an excerpt, and the calls that the failing test makes.
StackTrace trace_failure(std::string_view excerpt, const StepContext& survey, ProjectView& project);

}  // namespace rein::harness
