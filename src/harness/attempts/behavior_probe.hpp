#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"

/// Two correct versions of a function seldom have the same text. A probe compares their behaviour
/// by calling both with arguments that the model invents. No I/O.
namespace rein::harness {

struct ProbedFunction {
  std::string path;
  std::string name;
  bool operator==(const ProbedFunction&) const = default;
};

/// Returns the single function that an attempt wrote. Returns nullopt unless it is Python or
/// JavaScript in a file without I/O, because invented arguments must not reach the disk or network.
std::optional<ProbedFunction> function_to_probe(const AttemptEffect& effect);

/// Returns the calls to `function` in `block` whose arguments are all literals.
std::vector<std::string> probe_calls(std::string_view block, const ProbedFunction& function);

/// Returns a shell command that prints what each call returns or raises, and its arguments after
/// the call. The command fails if every call raises.
std::string probe_command(const std::vector<std::string>& calls, const ProbedFunction& function);

}  // namespace rein::harness
