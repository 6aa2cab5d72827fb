#pragma once

#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/text.hpp"

/// The texts of every question that offers the answer "always".
namespace rein {

/// Returns the lines to append to the question.
inline std::string always_saves(const std::vector<std::string>& rules) {
  return "\n`always` saves, for this folder:\n  " + join(rules, "\n  ");
}

/// Returns the warning that the answer could not be saved.
inline std::string always_not_saved(const Error& why) {
  return "the approval holds only until rein exits: " + why.text();
}

}  // namespace rein
