#pragma once

#include <string>
#include <vector>

#include "base/term/console.hpp"

namespace rein::cli {

using Rows = std::vector<std::vector<std::string>>;

/// Prints each cell on one line, in columns as wide as their widest cell.
void print_table(term::Output& out, Rows rows);

}  // namespace rein::cli
