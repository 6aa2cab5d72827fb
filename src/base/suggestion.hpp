#pragma once

#include <span>
#include <string>
#include <string_view>

/// Corrections for a mistyped name. It suggests nothing if no name is close.
namespace rein {

/// The nearest candidate, if it contains `word`, is contained in it, or differs from it in about
/// one character in three at most. Otherwise empty.
std::string_view close_match(std::string_view word, std::span<const std::string_view> candidates);

/// Returns `suggestion`, with the close match in the place of its `{}`, followed by `advice`.
/// Without a close match it returns only `advice`.
std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    std::string_view advice, std::string_view suggestion = "Did you mean `{}`?");

}  // namespace rein
