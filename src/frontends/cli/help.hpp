#pragma once

#include <string>

#include "frontends/cli/subcommands.hpp"

// Help texts, generated from the parser's flags and the table of subcommands so that they stay
// current.
namespace rein::cli {

/// `rein --help`, for a screen of 80 by 24.
std::string overview();

/// Lists every flag of the subcommand, or of an agent run if it is null.
std::string full_help(const Subcommand* subcommand);

/// rein(1), in the `man` macros.
std::string manual_page();

}  // namespace rein::cli
