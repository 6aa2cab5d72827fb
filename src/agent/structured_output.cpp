#include "agent/structured_output.hpp"

#include <re2/re2.h>

#include "base/schema/schema.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

/// Returns the content of the reply's code fence. With two fences the result is not JSON, and is
/// refused.
std::string_view inside_fence(std::string_view reply) {
  const auto open = reply.find("```");
  const auto start = reply.find('\n', open);
  const auto end = reply.rfind("```");
  if (start == std::string_view::npos || end <= start) return reply;
  return reply.substr(start, end - start);
}

/// Removes the white space between JSON tokens. Parsing and dumping would round long numbers.
std::string on_one_line(std::string_view text) {
  static const RE2 string_or_space(R"re(("(?:[^"\\]|\\.)*")|\s+)re");
  std::string out(text);
  RE2::GlobalReplace(&out, string_or_space, "\\1");
  return out;
}

}  // namespace

std::string answer_instruction(const json::Value& schema) {
  return "Your final answer must be JSON, and nothing else, that is valid under this JSON "
         "Schema:\n" +
         json::dump(schema);
}

Result<std::string> checked_answer(std::string_view reply, const json::Value& schema) {
  auto value = json::parse(reply);
  if (!value) value = json::parse(reply = inside_fence(reply));
  if (!value) return fail(fmt::format("the answer is {}", value.error().message));
  const auto problems = schema::validate(schema, *value);
  if (!problems.empty())
    return fail(fmt::format("the answer does not fit the schema: {}", join(problems, "; ")));
  return on_one_line(reply);
}

}  // namespace rein::agent
