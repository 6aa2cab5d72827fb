#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Finds the parts of Markdown that agents' files give a meaning: `@path` and !`command`. No I/O.
namespace rein::markdown {

struct SourceSpan {
  enum class Kind {
    prose,
    code,     ///< Inline code, a fenced block or an HTML comment, with its marks.
    command,  ///< The line of a !`command`, or of a block that is fenced with ```!, without marks.
  };
  Kind kind;
  std::string_view text;
};

/// Splits all of `text`, in order. A !`command` counts inside a fenced block too.
std::vector<SourceSpan> spans_of(std::string_view text);

/// Returns the words of `prose` that start with `@`, without the `@`, a `#fragment` and the
/// punctuation after them. A backslash escapes a space.
std::vector<std::string> mentions_in(std::string_view prose);

}  // namespace rein::markdown
