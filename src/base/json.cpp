#include "base/json.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/stream_parser.hpp>
#include <boost/json/value_stack.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <iterator>

#include "base/json_numbers.hpp"
#include "base/limits.hpp"
#include "base/utf8.hpp"

namespace rein::json {
namespace {

boost::json::parse_options options() {
  boost::json::parse_options chosen;
  chosen.max_depth = limits::json_depth;
  return chosen;
}

/// Builds a value like Boost.JSON's own parser, except for numbers, which Boost 1.81 rounds
/// wrongly.
class JsonBuilder {
 public:
  using Text = boost::json::string_view;
  using Code = boost::json::error_code;
  static constexpr std::size_t max_object_size = Object::max_size();
  static constexpr std::size_t max_array_size = Array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();

  JsonBuilder() { stack.reset(); }

  static bool on_document_begin(Code& /*error*/) { return true; }
  static bool on_document_end(Code& /*error*/) { return true; }
  static bool on_object_begin(Code& /*error*/) { return true; }
  static bool on_array_begin(Code& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Code& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Code& /*error*/) { return true; }
  static bool on_number_part(Text /*text*/, Code& /*error*/) { return true; }
  bool on_object_end(std::size_t size, Code& /*error*/) { return stack.push_object(size), true; }
  bool on_array_end(std::size_t size, Code& /*error*/) { return stack.push_array(size), true; }
  bool on_key_part(Text text, std::size_t /*size*/, Code& /*error*/) {
    return stack.push_chars(text), true;
  }
  bool on_key(Text text, std::size_t /*size*/, Code& /*error*/) {
    return stack.push_key(text), true;
  }
  bool on_string_part(Text text, std::size_t /*size*/, Code& /*error*/) {
    return stack.push_chars(text), true;
  }
  bool on_string(Text text, std::size_t /*size*/, Code& /*error*/) {
    return stack.push_string(text), true;
  }
  bool on_int64(std::int64_t number, Text /*text*/, Code& /*error*/) {
    return stack.push_int64(number), true;
  }
  bool on_uint64(std::uint64_t number, Text /*text*/, Code& /*error*/) {
    return stack.push_uint64(number), true;
  }
  bool on_double(double /*number*/, Text text, Code& /*error*/) {
    return stack.push_double(read_number(text)), true;
  }
  bool on_bool(bool truth, Code& /*error*/) { return stack.push_bool(truth), true; }
  bool on_null(Code& /*error*/) { return stack.push_null(), true; }

  boost::json::value_stack stack;
};

Value parse_exactly(std::string_view text, boost::json::error_code& error) {
  boost::json::basic_parser<JsonBuilder> parser(options());
  if (parser.write_some(false, text.data(), text.size(), error) < text.size() && !error)
    error = boost::json::error::extra_data;
  return error ? Value() : parser.handler().stack.release();
}

std::string without_lone_surrogates(std::string_view text) {
  static const RE2 pair(R"((?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})");
  static const RE2 half(R"((?i)\\ud[89a-f][0-9a-f]{2})");
  std::string out;
  while (!text.empty()) {
    std::size_t size = 1;
    if (text[0] == '\\') size = RE2::FullMatch(text.substr(0, 12), pair) ? 12 : 2;
    if (size == 2 && RE2::FullMatch(text.substr(0, 6), half)) {
      out += utf8::replacement;
      size = 6;
    } else {
      out += text.substr(0, size);
    }
    text.remove_prefix(std::min(size, text.size()));
  }
  return out;
}

/// Returns " on line N" for a parse error, but only for multi-line text, which is likely
/// handwritten.
std::string place_of_fault(std::string_view text) {
  if (std::ranges::count(text, '\n') < 2) return {};
  boost::json::stream_parser parser({}, options());
  boost::json::error_code ignored;
  const std::size_t read = parser.write(text, ignored);
  return fmt::format(" on line {}", 1 + std::ranges::count(text.substr(0, read), '\n'));
}

void write_escape(std::string& out, char c) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  if (const auto at = special.find(c); at != std::string_view::npos)
    out.append(1, '\\').append(1, letters[at]);
  else if (static_cast<unsigned char>(c) < 0x80)
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(c));
  else
    out += utf8::replacement;
}

void write_string(std::string& out, std::string_view text) {
  out += '"';
  std::size_t plain = 0;
  while (plain < text.size()) {
    const auto c = static_cast<unsigned char>(text[plain]);
    std::size_t length = c < 0x20 || c == '"' || c == '\\' ? 0 : 1;
    if (c >= 0x80) length = utf8::char_length(text.substr(plain));
    plain += length;
    if (length > 0) continue;
    out += text.substr(0, plain);
    write_escape(out, text[plain]);
    text.remove_prefix(plain + 1);
    plain = 0;
  }
  out.append(text).append(1, '"');
}

void end_list(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

}  // namespace

Result<Value> parse(std::string_view text) {
  boost::json::error_code error;
  Value value = parse_exactly(text, error);
  if (error) value = parse_exactly(without_lone_surrogates(utf8::repair(text)), error);
  if (error == boost::json::error::too_deep)
    return fail(fmt::format("JSON nested deeper than the limit of {} levels", limits::json_depth));
  if (error)
    return fail(fmt::format("not valid JSON ({}{})", error.message(), place_of_fault(text)));
  return value;
}

bool is_cut_short(std::string_view text) {
  boost::json::stream_parser parser({}, options());
  boost::json::error_code error;
  parser.write(without_lone_surrogates(utf8::repair(text)), error);
  if (error) return false;
  parser.finish(error);
  return error.failed();
}

void write(std::string& out, const Value& value) {
  const auto sink = std::back_inserter(out);
  switch (value.kind()) {
    case boost::json::kind::null:
      out += "null";
      return;
    case boost::json::kind::bool_:
      out += value.get_bool() ? "true" : "false";
      return;
    case boost::json::kind::int64:
      fmt::format_to(sink, "{}", value.get_int64());
      return;
    case boost::json::kind::uint64:
      fmt::format_to(sink, "{}", value.get_uint64());
      return;
    case boost::json::kind::double_:
      out += spell_number(value.get_double());
      return;
    case boost::json::kind::string:
      write_string(out, value.get_string());
      return;
    case boost::json::kind::array:
      out += '[';
      for (const Value& item : value.get_array()) {
        write(out, item);
        out += ',';
      }
      end_list(out, ']');
      return;
    case boost::json::kind::object:
      out += '{';
      for (const auto& [key, member] : value.get_object()) {
        write_string(out, key);
        out += ':';
        write(out, member);
        out += ',';
      }
      end_list(out, '}');
      return;
  }
}

std::string dump(const Value& value) {
  std::string out;
  write(out, value);
  return out;
}

View View::operator[](std::string_view key) const {
  const Value* member = members().if_contains(key);
  return member != nullptr ? View(*member) : View();
}

View View::first() const { return items().empty() ? View() : View(items().front()); }

const Value& View::value() const {
  static const Value null;
  return value_ != nullptr ? *value_ : null;
}

std::string_view View::text() const {
  return value().is_string() ? std::string_view(value().get_string()) : std::string_view();
}

std::optional<double> View::number() const {
  if (!value().is_number()) return std::nullopt;
  return value().to_number<double>();
}

std::optional<bool> View::boolean() const {
  if (!value().is_bool()) return std::nullopt;
  return value().get_bool();
}

std::size_t View::count(std::size_t fallback) const {
  const auto n = number();
  return n && *n >= 0 ? static_cast<std::size_t>(std::min(*n, 1e15)) : fallback;
}

const Array& View::items() const {
  static const Array none;
  return value().is_array() ? value().get_array() : none;
}

const Object& View::members() const {
  static const Object none;
  return value().is_object() ? value().get_object() : none;
}

void merge(Object& into, const Object& from) {
  for (const auto& [key, value] : from) {
    Value* old = into.if_contains(key);
    if (value.is_null())
      into.stable_erase(key);
    else if (old != nullptr && old->is_object() && value.is_object())
      merge(old->get_object(), value.get_object());
    else
      into[key] = value;
  }
}

}  // namespace rein::json
