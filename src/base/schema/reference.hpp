#pragma once

#include <string_view>

#include "base/json.hpp"

namespace rein::schema {

/// What a `$ref` such as "#/$defs/item" names inside `root`; null if nothing.
inline const json::Value* follow(const json::Value& root, std::string_view reference) {
  if (!reference.starts_with('#')) return nullptr;
  boost::json::error_code ignored;
  return root.find_pointer(reference.substr(1), ignored);
}

}  // namespace rein::schema
