#pragma once

#include <string>
#include <string_view>

namespace rein {

/// A glob, split where its first wildcard begins.
struct GlobPattern {
  std::string folder;  ///< The literal folders at its start; "." if there are none.
  std::string regex;   ///< RE2, for a whole path relative to `folder`.
};

/// Supports `*`, `**`, `?`, `[a-z]` and `{a,b}`. A pattern without a slash matches at any depth.
std::string glob_regex(std::string_view pattern);

GlobPattern parse_glob(std::string_view pattern);

}  // namespace rein
