#pragma once

#include <span>
#include <string>
#include <vector>

namespace rein::config {

/// A word of a command that a shell or an interpreter will run as code.
struct CodeArgument {
  std::size_t index = 0;
  /// How to pass that program a value as data, with `VALUE` as the placeholder.
  std::string_view safe_form;
  /// The program joins this word with its neighbours, so it is only part of the code.
  bool is_joined = false;
};

/// Finds the words of a command that will run as code. No I/O.
std::vector<CodeArgument> code_arguments(std::span<const std::string> words);

}  // namespace rein::config
