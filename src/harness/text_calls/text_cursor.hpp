#pragma once

#include <re2/re2.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rein::text_calls {

/// A place in a model's text. A parser works on a copy, and keeps that only if it succeeds.
struct TextCursor {
  std::string_view rest;

  void skip_space();

  /// These two skip space first.
  bool take(std::string_view literal);
  template <class... Captures>
  bool take(const RE2& pattern, Captures*... captures) {
    skip_space();
    re2::StringPiece text(rest);
    if (!RE2::Consume(&text, pattern, captures...)) return false;
    rest = {text.data(), text.size()};
    return true;
  }

  /// The text before `end`, and moves past that.
  std::optional<std::string_view> until(std::string_view end);

  /// JSON, and what models write for it: single or triple quotes, bare keys, trailing commas, raw
  /// line ends in strings, Python's constants. Nothing that was cut short is ever closed.
  std::optional<json::Value> value(int depth = 0);

 private:
  std::optional<json::Value> string();
};

}  // namespace rein::text_calls
