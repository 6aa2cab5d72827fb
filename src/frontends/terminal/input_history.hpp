#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rein::terminal {

/// What the person has typed in this project, oldest first. The file has one JSON object a line,
/// each with its `version`, so that several reins can append to it. It is a convenience, so a file
/// that cannot be read or written is no error.
class InputHistory {
 public:
  /// With no `path` it lasts as long as this object.
  explicit InputHistory(std::string path) : path_(std::move(path)) {}

  void add(const std::string& text);

  /// Reads the file at the first call, which keeps that out of rein's start.
  const std::vector<std::string>& all();

 private:
  std::string path_;
  std::optional<std::vector<std::string>> entries_;
};

}  // namespace rein::terminal
