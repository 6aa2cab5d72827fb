#pragma once

#include <vector>

#include "harness/text_calls/text_cursor.hpp"

/// The forms in which models write calls. To add one, add a small parser to the table.
namespace rein::text_calls {

/// As the model wrote it. The values of XML forms are all text until a schema says otherwise.
struct WrittenCall {
  std::string name;
  json::Object arguments;
};
using WrittenCalls = std::vector<WrittenCall>;

enum class Form {
  wrapped,   ///< Only inside one of the wrappers, without which it could be anything.
  marked,    ///< It has markup of its own, so it may have lost its wrapper.
  untagged,  ///< It may stand alone, if it ends the reply.
};

/// The next calls, in a form from `least` on, and which that was. Leaves `at` alone if there are
/// none.
std::optional<Form> take_calls(TextCursor& at, Form least, WrittenCalls& calls);

/// Any of the tokens that come before calls, or after them.
bool take_opening(TextCursor& at);
bool take_closing(TextCursor& at);

/// Whether `text` starts as a marked form does, whole or not.
bool starts_marked(std::string_view text);

}  // namespace rein::text_calls
