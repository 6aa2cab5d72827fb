#pragma once

#include <string>
#include <string_view>

namespace rein::term {

/// `text` with every character that could steer a terminal, or reorder what a person reads, made
/// visible instead. Newlines and tabs stay.
std::string inert(std::string_view text);

}  // namespace rein::term
