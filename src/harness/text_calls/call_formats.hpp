#pragma once

#include <vector>

#include "harness/text_calls/text_cursor.hpp"

/// The text formats in which models write tool calls. To add one, add a parser to the table in
/// call_formats.cpp.
namespace rein::text_calls {

/// A call as the model wrote it. In XML formats every value is a string until a schema converts it.
struct WrittenCall {
  std::string name;
  json::Object arguments;
};
using WrittenCalls = std::vector<WrittenCall>;

enum class Form {
  wrapped,   ///< Valid only inside a wrapper tag, because it is ambiguous without one.
  marked,    ///< Has its own markup, so the wrapper tag is optional.
  untagged,  ///< Needs no markup if it ends the reply.
};

/// Parses the next calls in any form from `least` onwards, and returns that form. If there are
/// none, returns nullopt and leaves `at` unchanged.
std::optional<Form> take_calls(TextCursor& at, Form least, WrittenCalls& calls);

/// Consume one of the wrapper tokens that open or close a run of calls.
bool take_opening(TextCursor& at);
bool take_closing(TextCursor& at);

/// Whether `text` starts like a call of `Form::marked`, even an incomplete one.
bool starts_marked(std::string_view text);

}  // namespace rein::text_calls
