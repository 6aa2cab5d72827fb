#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein::tools {

struct Replacement {
  std::string_view old;
  std::string_view with;
  bool all = false;
};

struct Replaced {
  std::string text;
  std::size_t places = 0;
  bool reindented = false;
};

/// Matches against the text as the model sees it (LF line endings, U+FFFD for invalid bytes), and
/// changes only the bytes that differ. Prefers an exact match, and otherwise accepts one place
/// whose lines differ only in indentation. Refuses an ambiguous match, since a guess could edit the
/// wrong place unnoticed. In a file that is not UTF-8, also refuses changes to non-ASCII text.
/// `name` is for messages.
Result<Replaced> replace(std::string_view bytes, const Replacement& replacement,
                         std::string_view name);

}  // namespace rein::tools
