#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rein::text_calls {

/// A position in a model's text. A parser works on a copy, and keeps it only on success.
struct TextCursor {
  std::string_view rest;

  void skip_space();

  /// Both overloads skip leading white space.
  bool take(std::string_view literal);
  template <class... Captures>
  bool take(const RE2& pattern, Captures*... captures) {
    skip_space();
    re2::StringPiece text(rest);
    if (!RE2::Consume(&text, pattern, captures...)) return false;
    rest = {text.data(), text.size()};
    return true;
  }

  /// Returns the text before `end`, and moves past `end`.
  std::optional<std::string_view> until(std::string_view end);

  /// Parses lenient JSON: single or triple quotes, bare keys, trailing commas, raw newlines in
  /// strings and Python's constants. A truncated value is never completed.
  std::optional<json::Value> value(int depth = 0);

 private:
  std::optional<json::Value> string();
};

}  // namespace rein::text_calls
