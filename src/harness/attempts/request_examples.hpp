#pragma once

#include <string>
#include <vector>

#include "harness/request_parser.hpp"

/// The calls and commands that a request gives as examples of the wanted behaviour. No I/O.
namespace rein::harness {

struct Example {
  std::string code;  ///< A call such as `f(1)`, or a shell line.
  bool is_command = false;
  std::string
      result;  ///< The wanted value or output. A command may have none, and must only succeed.
  std::string raises;             ///< Or the exception.
  bool may_describe_bug = false;  ///< "`f(1)` returns 2" can as well be the complaint.
};

/// Whether it is a call whose arguments are literals, and not a signature such as `f(x)`.
bool is_concrete_call(std::string_view text);

std::vector<Example> examples_in(const Step& step);

/// A shell line that fails unless `call` gives its result, with the function taken from the file
/// `path`. Empty for a language other than Python and JavaScript.
std::string command_for(const Example& call, const std::string& path);

}  // namespace rein::harness
