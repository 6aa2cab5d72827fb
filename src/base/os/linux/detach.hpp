#pragma once

#include <sys/types.h>

#include <vector>

#include "base/result.hpp"

namespace rein::os {

/// Lets this process leave its shell later, with all its threads.
///
/// A shell waits for the process that it started, and one with threads cannot fork. So the fork
/// comes first: the child does the work, and the parent only stands in for it. It passes signals
/// on, and stops, exits or dies as the child does. If it is killed, so is the child.
class ShellDetacher {
 public:
  /// Returns in the child. Call it before any thread starts.
  static Result<ShellDetacher> tie();

  /// The stand-in exits with 0, and this process goes on with no terminal and no streams. Call it
  /// on the thread that called `tie`.
  void cut() const;

 private:
  ShellDetacher() = default;

  pid_t stand_in_ = 0;
  std::vector<int> inherited_;
};

}  // namespace rein::os
