#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace rein::config {

/// A YAML value with its line number. Aliases and merge keys are already expanded.
struct Node {
  enum class Kind { null, scalar, list, map };
  Kind kind = Kind::null;
  int line = 0;     ///< For a member of a map, the line of its key.
  std::string key;  ///< Set for a member of a map.
  std::string text;
  bool quoted = false;
  std::vector<Node> children;

  /// Scalars take the types of YAML's core schema.
  [[nodiscard]] json::Value to_json() const;
};

/// Parses one document, enforcing the limits for agent files. Errors start with "NAME:LINE: ".
Result<Node> parse_yaml(const std::string& text, std::string_view name);

}  // namespace rein::config
