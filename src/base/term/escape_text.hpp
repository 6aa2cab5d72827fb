#pragma once

#include <string>
#include <string_view>

namespace rein::term {

/// Escapes every character that could control a terminal or reorder the displayed text, so that it
/// shows as visible text. Newlines and tabs are kept.
std::string inert(std::string_view text);

}  // namespace rein::term
