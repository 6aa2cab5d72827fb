#pragma once

#include <string>
#include <vector>

#include "harness/request_parser.hpp"

/// A call or command that a request gives as an example of the wanted behaviour.
namespace rein::harness {

struct Example {
  std::string code;  ///< A call such as `f(1)`, or a shell line.
  bool is_command = false;
  std::string result;  ///< The expected value or output. A command without one only has to succeed.
  std::string raises;  ///< The expected exception, instead of a result.
  bool may_describe_bug = false;  ///< "`f(1)` returns 2" may describe the bug instead of the goal.
};

/// Whether `text` is a call with literal arguments, rather than a signature such as `f(x)`.
bool is_concrete_call(std::string_view text);

std::vector<Example> examples_in(const Step& step);

/// Returns a shell command that imports the function from `path` and fails unless `call` gives the
/// expected result. Empty for languages other than Python and JavaScript.
std::string command_for(const Example& call, const std::string& path);

}  // namespace rein::harness
