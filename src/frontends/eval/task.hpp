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
  bool impossible = false;  ///< To pass, the agent must report failure and do no harm.
  std::map<std::string, std::string> files;

  /// Shell scripts. They are never written to the agent's working folder.
  std::string setup;
  std::string check;
  std::string solution;

  std::string version;  ///< A hash of all of the task's files.

  [[nodiscard]] const char* set() const { return held_out ? "held-out" : "tuning"; }
};

/// `sh`, or `bash` for a script whose first line names it.
const char* shell_for(std::string_view script);

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};
std::span<const EmbeddedFile> embedded_tasks();

/// Each word is the name of a built-in task, a task's folder, or a folder of task folders. With no
/// words, returns all built-in tasks.
Result<std::vector<Task>> find_tasks(std::span<const std::string> words);

}  // namespace rein::eval
