#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/attempts/attempt_effect.hpp"

/// Two right versions of a function seldom have the same text. A probe compares what they do, by
/// calling each with arguments that the model makes up. No I/O.
namespace rein::harness {

struct ProbedFunction {
  std::string path;
  std::string name;
  bool operator==(const ProbedFunction&) const = default;
};

/// The one function that an attempt wrote. Nothing unless it is Python or JavaScript in a file that
/// only computes, since made-up arguments must not reach the disk or the network.
std::optional<ProbedFunction> function_to_probe(const AttemptEffect& effect);

/// The calls of that function in a block that have nothing but literal arguments.
std::vector<std::string> probe_calls(std::string_view block, const ProbedFunction& function);

/// A shell line that prints what each call returns or raises, and what it leaves of its arguments.
/// It fails if all of them raise.
std::string probe_command(const std::vector<std::string>& calls, const ProbedFunction& function);

}  // namespace rein::harness
