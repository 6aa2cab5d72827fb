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

/// Matches against the text as the model sees it (LF line ends, U+FFFD for invalid bytes), and
/// changes only the bytes that differ. An exact match comes first; failing that, one place whose
/// lines differ only in indentation. An ambiguous match is refused: a guess would edit the wrong
/// place unnoticed. So is, in a file that is not UTF-8, a change to anything but ASCII. `name` is
/// for messages.
Result<Replaced> replace(std::string_view bytes, const Replacement& replacement,
                         std::string_view name);

}  // namespace rein::tools
