#pragma once

#include <string_view>

#include "base/json.hpp"

namespace rein::schema {

/// Resolves a `$ref` such as "#/$defs/item" inside `root`. Returns null if there is no such target.
inline const json::Value* follow(const json::Value& root, std::string_view reference) {
  if (!reference.starts_with('#')) return nullptr;
  boost::json::error_code ignored;
  return root.find_pointer(reference.substr(1), ignored);
}

}  // namespace rein::schema
