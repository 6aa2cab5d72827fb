#pragma once

#include "api/wire_fields.hpp"

/// Writes any type that sdk/frames.def maps to C++. Include this only from source files, since its
/// templates are slow to compile.
namespace rein::wire {

/// These write the fields that the definition marks as `manual`. They are in events.cpp.
void write_manual(json::Object& out, const ToolCall& call);
void write_manual(json::Object& out, const event::CallEnded& ended);
void write_manual(json::Object& out, const event::SubagentStart& start);
void write_manual(json::Object& out, const event::SubagentStop& stop);
void write_manual(json::Object& out, const event::Ask& ask);

template <class T>
json::Object to_object(const T& value);

template <class T>
json::Value to_value(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return json::Value(name_of(value));
  } else if constexpr (std::is_same_v<T, Error>) {
    return json::Value(value.text());
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, Clock::duration>) {
    return std::chrono::duration<double, std::milli>(value).count();
  } else if constexpr (requires { Fields<T>(); }) {
    return to_object(value);
  } else if constexpr (std::is_constructible_v<json::Value, const T&>) {
    return json::Value(value);
  } else {
    json::Array items;
    for (const auto& item : value) items.push_back(to_value(item));
    return items;
  }
}

/// The visitor that adds fields to an object.
struct Writer {
  json::Object& out;

  void required(std::string_view key, const auto& value) const { out[key] = to_value(value); }

  template <class T>
  void optional(std::string_view key, const T& value) const {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) required(key, value);
    } else if (value != T{}) {
      required(key, value);
    }
  }
  template <class T>
  void optional(std::string_view key, const std::optional<T>& value) const {
    if (value) required(key, *value);
  }
  void optional(std::string_view key, const std::optional<std::string>& text) const {
    if (text) optional(key, *text);
  }
  void optional(std::string_view key, const Error& error) const { optional(key, error.text()); }

  void flag(std::string_view key, bool value, const char* no, const char* yes) const {
    out[key] = value ? yes : no;
  }

  template <class T>
  void include(const T& value) const {
    Fields<T>::visit(*this, value);
  }

  void manual(const auto& value) const { write_manual(out, value); }
};

template <class T>
json::Object to_object(const T& value) {
  json::Object out;
  Writer{out}.include(value);
  return out;
}

}  // namespace rein::wire
