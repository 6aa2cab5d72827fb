#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rein::terminal {

/// The prompts that the user has typed in this project, oldest first. The file has one JSON object
/// per line, each with its own `version`, so that several rein processes can append to it. History
/// is only a convenience, so read and write errors are ignored.
class InputHistory {
 public:
  /// If `path` is empty, the history is kept only in memory.
  explicit InputHistory(std::string path) : path_(std::move(path)) {}

  void add(const std::string& text);

  /// Reads the file on the first call, to keep start-up fast.
  const std::vector<std::string>& all();

 private:
  std::string path_;
  std::optional<std::vector<std::string>> entries_;
};

}  // namespace rein::terminal
