#pragma once

#include <string_view>

#include "frontends/terminal/theme.hpp"

/// Renders a diff of several files, in git's format. No I/O.
namespace rein::terminal {

/// What each file's heading starts with.
constexpr std::string_view file_mark = "▌ ";

/// Each file gets one heading, with its name and the counts of added and removed lines.
Lines render_diff(std::string_view diff);

/// Only the headings, of at most `most` files.
Lines render_diff_summary(std::string_view diff, std::size_t most);

}  // namespace rein::terminal
