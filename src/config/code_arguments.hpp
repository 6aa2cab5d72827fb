#pragma once

#include <span>
#include <string>
#include <vector>

namespace rein::config {

/// A word of a command that a shell or an interpreter will run as code.
struct CodeArgument {
  std::size_t index = 0;
  std::string_view safe_form;  ///< How that program takes a value as data; `VALUE` stands for it.
  bool is_joined = false;      ///< With its neighbours, so it is only a part of the code.
};

/// No I/O.
std::vector<CodeArgument> code_arguments(std::span<const std::string> words);

}  // namespace rein::config
