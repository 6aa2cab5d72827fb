#pragma once

#include <string>
#include <string_view>

namespace rein::terminal {

/// Whether to write hyperlinks: not on the Linux console, and not with `FORCE_HYPERLINK=0`.
bool wants_hyperlinks();

/// Returns where a click on `word` leads, or an empty string. A link leads only to what its text
/// says: an http or https address, or a file or folder that exists in the project `root`. A file
/// that a click could run gets no link, since the agent may have written it.
std::string link_target(std::string_view word, const std::string& root);

}  // namespace rein::terminal
