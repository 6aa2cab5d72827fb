#include "harness/text_calls/call_formats.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rein::text_calls {
namespace {

using json::View;

bool add_json_call(View value, WrittenCalls& calls) {
  const auto add_all = [&](View list) {
    return !list.items().empty() &&
           std::ranges::all_of(list.items(), [&](View one) { return add_json_call(one, calls); });
  };
  if (value.value().is_array()) return add_all(value);
  if (value["tool_calls"]) return add_all(value["tool_calls"]);
  for (const char* key : {"function", "function_call", "tool_call"})
    if (value[key].value().is_object()) return add_json_call(value[key], calls);
  WrittenCall call;
  std::optional<json::Value> arguments;
  for (const auto& [key, member] : value.members()) {
    if (is_among(key, "name tool tool_name function"))
      call.name = View(member).string();
    else if (is_among(key, "arguments parameters args input params"))
      arguments = member.is_string() ? TextCursor{member.get_string()}.value() : member;
    else if (!is_among(key, "type id index tool_call_id"))
      return false;  // An object with other keys, such as a description, is data.
  }
  if (call.name.empty() || !arguments || !(arguments->is_object() || arguments->is_null()))
    return false;
  if (View(*arguments)["type"].text() == "object" && View(*arguments)["properties"]) return false;
  call.arguments = View(*arguments).members();
  calls.push_back(std::move(call));
  return true;
}

/// {"name": "read", "arguments": {...}}, alone, in a list or in an envelope.
bool json_calls(TextCursor& at, WrittenCalls& calls) {
  const auto value = at.value();
  return value && add_json_call(*value, calls);
}

/// [read(path="a"), ...]
bool pythonic(TextCursor& at, WrittenCalls& calls) {
  static const RE2 head(R"((?:\w+\.)?([\w-]+)\()");
  static const RE2 keyword(R"((\w+)\s*=)");
  const bool listed = at.take("[");
  do {
    WrittenCall call;
    if (!at.take(head, &call.name)) return listed && !calls.empty() && at.take("]");
    for (std::string key; !at.take(")"); at.take(",")) {
      auto value = at.take(keyword, &key) ? at.value() : std::nullopt;
      if (!value) return false;
      call.arguments[key] = std::move(*value);
    }
    calls.push_back(std::move(call));
  } while (listed && at.take(","));
  return !listed || at.take("]");
}

bool listed_pythonic(TextCursor& at, WrittenCalls& calls) {
  return TextCursor(at).take("[") && pythonic(at, calls);
}

bool add_with_object(TextCursor& at, std::string name, WrittenCalls& calls) {
  auto arguments = at.value();
  if (!arguments || !arguments->is_object()) return false;
  calls.push_back({std::move(name), std::move(arguments->get_object())});
  return true;
}

/// Strips the newlines after a value's opening tag and before its closing tag.
std::string_view between_lines(std::string_view text) {
  if (text.starts_with('\n')) text.remove_prefix(1);
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text;
}

/// Qwen's <function=read><parameter=path>..., and Llama's <function=read>{...}
bool function_tags(TextCursor& at, WrittenCalls& calls) {
  static const RE2 head(R"(<function(?:=|\s+name=)["']?([\w.-]+)["']?>)");
  static const RE2 parameter(R"(<parameter(?:=|\s+name=)["']?([\w-]+)["']?>)");
  static const RE2 end(R"(</function>|</tool_call>)");
  WrittenCall call;
  if (!at.take(head, &call.name)) return false;
  if (TextCursor(at).take("{")) return add_with_object(at, call.name, calls);
  for (std::string key; at.take(parameter, &key);) {
    const auto text = at.until("</parameter>");
    if (!text || text->contains("\n<parameter=")) return false;
    call.arguments[key] = between_lines(*text);
  }
  calls.push_back(std::move(call));
  return at.take(end);  // Without the closing tag, further parameters may have been cut off.
}

/// MiniMax's <invoke name="read"><parameter name="path">..., and DeepSeek's with its prefix.
bool invoke_tags(TextCursor& at, WrittenCalls& calls) {
  static const RE2 head(R"(<(｜DSML｜|\w+:|)invoke\s+name=["']?([\w.-]+)["']?\s*>)");
  static const RE2 parameter(R"(<(?:｜DSML｜|\w+:)?parameter\s+name=["']?([\w-]+)["']?[^>]*>)");
  WrittenCall call;
  std::string prefix;
  if (!at.take(head, &prefix, &call.name)) return false;
  for (std::string key; at.take(parameter, &key);) {
    const auto text = at.until(fmt::format("</{}parameter>", prefix));
    if (!text) return false;
    call.arguments[key] = *text;
  }
  calls.push_back(std::move(call));
  return at.take(fmt::format("</{}invoke>", prefix));
}

/// GLM's read<arg_key>path</arg_key><arg_value>...
bool key_value_tags(TextCursor& at, WrittenCalls& calls) {
  static const RE2 name(R"(([\w.-]+))");
  static const RE2 key_tags(R"(<arg_key>\s*([\w-]+)\s*</arg_key>\s*<arg_value>)");
  WrittenCall call;
  if (!at.take(name, &call.name)) return false;
  for (std::string key; at.take(key_tags, &key);) {
    const auto text = at.until("</arg_value>");
    if (!text) return false;
    call.arguments[key] = *text;
  }
  calls.push_back(std::move(call));
  return at.take("</tool_call>");
}

/// A name, a separator and an object: Mistral, DeepSeek, Kimi and Gemma.
bool name_then_object(TextCursor& at, WrittenCalls& calls) {
  static const RE2 head(
      R"((?:function<｜tool▁sep｜>|call:)?([\w.-]+)(?::\d+)?\s*(?:\[CALL_ID\]\w*)?)"
      R"((?:\[ARGS\]|<｜tool▁sep｜>|<\|tool_call_argument_begin\|>)?\s*(```(?:json)?)?)");
  std::string name;
  std::string fence;
  return at.take(head, &name, &fence) && add_with_object(at, name, calls) &&
         (fence.empty() || at.take("```"));
}

const RE2& harmony_head() {
  static const RE2 pattern(
      R"((?:<\|start\|>)?(?:assistant)?\s*(?:<\|channel\|>)?(?:commentary|analysis)?\s*to=functions\.([\w-]+?))"
      R"(\s*(?:<\|channel\|>\w+)?\s*(?:<\|constrain\|>)?\s*(?:json|code)?\s*(?:<\|message\|>)?\s*(\{))");
  return pattern;
}

/// gpt-oss's Harmony format, with or without its special tokens.
bool harmony(TextCursor& at, WrittenCalls& calls) {
  std::string name;
  re2::StringPiece brace;
  if (!at.take(harmony_head(), &name, &brace)) return false;
  at.rest = {brace.data(), at.rest.size() + 1};
  return add_with_object(at, name, calls);
}

struct Family {
  Form form;
  bool (*parse)(TextCursor&, WrittenCalls&);
};

constexpr auto families = std::to_array<Family>({
    {Form::untagged, json_calls},
    {Form::untagged, listed_pythonic},
    {Form::marked, function_tags},
    {Form::marked, invoke_tags},
    {Form::marked, harmony},
    {Form::wrapped, pythonic},
    {Form::wrapped, key_value_tags},
    {Form::wrapped, name_then_object},
});

}  // namespace

std::optional<Form> take_calls(TextCursor& at, Form least, WrittenCalls& calls) {
  for (const Family& family : families) {
    TextCursor trial = at;
    WrittenCalls found;
    if (family.form < least || !family.parse(trial, found)) continue;
    at = trial;
    std::ranges::move(found, std::back_inserter(calls));
    return family.form;
  }
  return std::nullopt;
}

bool take_opening(TextCursor& at) {
  static const RE2 pattern(
      R"((?i)<(?:\w+:|｜DSML｜)?(?:tool[_-]?calls?|function_calls?|tool_use|tools)>|\[TOOL_(?:CALLS|REQUEST)\]|)"
      R"(<\|(?:python_tag|python_start|action_start|plugin|start_action|tool_calls?(?:_start|_begin|_section_begin)?)\|?>|)"
      R"(<｜tool▁calls?▁begin｜>|<start_function_call>)");
  return at.take(pattern);
}

bool take_closing(TextCursor& at) {
  static const RE2 pattern(
      R"((?i)</(?:\w+:|｜DSML｜)?(?:tool[_-]?calls?|function(?:_calls?)?|tool_use|tools|s)>|\[(?:END_TOOL_REQUEST|/TOOL_CALLS)\]|)"
      R"(<\|(?:eo[mt]_id|call|end|im_end|python_end|action_end|end_action|/tool_calls?|tool_calls?(?:_end|_section_end))\|>|)"
      R"(<tool_call\|>|<｜tool▁calls?▁end｜>|<｜end▁of▁sentence｜>|<end_function_call>)");
  return at.take(pattern);
}

bool starts_marked(std::string_view text) {
  static const RE2 tags(R"(<function(=|\s+name=)|<(｜DSML｜|\w+:)?invoke\s)");
  return TextCursor{text}.take(tags) || TextCursor{text}.take(harmony_head());
}

}  // namespace rein::text_calls
