#pragma once

#include <string_view>
#include <vector>

namespace rein::term {

/// Finds the http and https addresses in a line of text, and the words that could be paths, such as
/// `src/main.c:12`. The results are parts of `text`, in order. No I/O.
std::vector<std::string_view> link_candidates(std::string_view text);

}  // namespace rein::term
