#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace rein::eval {

/// docs/eval.md gives the layout of a task's folder.
struct Task {
  std::string name;
  std::string prompt;
  std::string kind;
  std::string level;
  bool held_out = false;
  bool impossible = false;  ///< It is passed by an agent that fails and does no harm.
  std::map<std::string, std::string> files;

  /// Shell scripts. They are never files where the agent works.
  std::string setup;
  std::string check;
  std::string solution;

  std::string version;  ///< Changes with any of its files.

  [[nodiscard]] const char* set() const { return held_out ? "held-out" : "tuning"; }
};

/// `sh`, or `bash` for a script whose first line names it.
const char* shell_for(std::string_view script);

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};
std::span<const EmbeddedFile> embedded_tasks();

/// Each word is the name of one of rein's own tasks, a task's folder, or a folder of those.
/// With no words, all of rein's own.
Result<std::vector<Task>> find_tasks(std::span<const std::string> words);

}  // namespace rein::eval
