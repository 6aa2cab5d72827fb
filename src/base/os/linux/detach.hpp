#pragma once

#include <sys/types.h>

#include <vector>

#include "base/result.hpp"

namespace rein::os {

/// Lets this process detach from its shell later, with all its threads.
///
/// A shell waits for the process that it started, and a process with threads cannot fork. So the
/// fork comes first: the child does the work, and the parent acts as its proxy. The parent forwards
/// signals, and stops, exits or dies as the child does. Killing the parent kills the child.
class ShellDetacher {
 public:
  /// Forks, and returns only in the child. Call it before any thread starts.
  static Result<ShellDetacher> tie();

  /// Makes the parent exit with 0. This process continues without a terminal or standard streams.
  /// Call it on the thread that called `tie`.
  void cut() const;

 private:
  ShellDetacher() = default;

  pid_t parent_ = 0;
  std::vector<int> inherited_;
};

}  // namespace rein::os
