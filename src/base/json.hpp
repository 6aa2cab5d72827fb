#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein::json {

using Array = boost::json::array;
using Object = boost::json::object;
using Value = boost::json::value;

/// Invalid UTF-8 and unpaired surrogates, which models do send, become U+FFFD.
Result<Value> parse(std::string_view text);

/// Whether `text` is the start of a JSON value that was cut short.
bool is_cut_short(std::string_view text);

/// Writes compact JSON that is always valid UTF-8, with numbers in their usual form (0.2, not
/// 2E-1).
void write(std::string& out, const Value& value);
std::string dump(const Value& value);

/// A lenient, non-owning reader for JSON from outside rein. A value that is absent, null or of
/// another type reads as empty.
class View {
 public:
  View() = default;
  View(const Value& value) : value_(&value) {}  // NOLINT(google-explicit-constructor)

  View operator[](std::string_view key) const;
  [[nodiscard]] View first() const;

  /// True unless absent or null.
  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }

  [[nodiscard]] const Value& value() const;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] std::string string() const { return std::string(text()); }
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] bool is_true() const { return boolean().value_or(false); }

  /// The value as a non-negative integer, or `fallback` if it is negative or not a number.
  [[nodiscard]] std::size_t count(std::size_t fallback = 0) const;

  [[nodiscard]] const Array& items() const;
  [[nodiscard]] const Object& members() const;

 private:
  const Value* value_ = nullptr;
};

template <class Range>
Array strings(const Range& range) {
  Array out;
  for (const auto& item : range) out.emplace_back(std::string_view(item));
  return out;
}

/// Adds `key` only if `text` is not empty.
inline void set_if(Object& object, std::string_view key, std::string_view text) {
  if (!text.empty()) object[key] = text;
}

/// Recursively merges the members of `from` into `into`. A null in `from` removes that key.
void merge(Object& into, const Object& from);

}  // namespace rein::json
