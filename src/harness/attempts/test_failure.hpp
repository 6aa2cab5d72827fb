#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/step_context.hpp"

/// Parses the output of a failed test run.
namespace rein::harness {

/// The names of the tests that failed, as unittest, pytest, Node, Go and Cargo print them.
std::set<std::string> failed_tests(std::string_view output);

/// Extracts the first failure, without separator lines, timings and library frames. Prefers the
/// failure of a test that `wanted` names.
std::string failure_excerpt(std::string_view output, std::string_view root,
                            std::string_view wanted);

struct StackTrace {
  std::string test;                    ///< The failing test's source, for the model.
  std::vector<CodeLocation> suspects;  ///< Functions that may contain the bug, the likeliest first.
};

/// Finds suspect functions from the excerpt's stack frames and the calls in the failing test.
StackTrace trace_failure(std::string_view excerpt, const StepContext& context,
                         ProjectView& project);

}  // namespace rein::harness
