#pragma once

#include <string>

#include "frontends/cli/subcommands.hpp"

// All made from the parser's own flags and the table of subcommands, so none can fall behind.
namespace rein::cli {

/// `rein --help`, for a screen of 80 by 24.
std::string overview();

/// With every flag of that subcommand, or with null of a run.
std::string full_help(const Subcommand* subcommand);

/// rein(1), in the `man` macros.
std::string manual_page();

}  // namespace rein::cli
