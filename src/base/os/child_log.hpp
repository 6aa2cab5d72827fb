#pragma once

#include <atomic>
#include <string>

#include "base/os/fd.hpp"

namespace rein::os {

/// A log file with a child's stderr and rein's notes about that child. Thread-safe.
class ChildLog {
 public:
  /// If `path` is empty or cannot be written, the log is kept only in memory.
  explicit ChildLog(const std::string& path);

  void note(std::string_view text);

  /// Appends the child's output. Anything past 4 MiB is dropped.
  void append(std::string_view text);

 private:
  Fd file_;
  std::atomic<std::size_t> notes_ = 0;
  std::atomic<std::size_t> appended_ = 0;
};

/// Keeps the end of a child's stderr, to explain its exit.
class StderrTail {
 public:
  void add(std::string_view text);
  void clear() { tail_.clear(); }

  /// Returns "exited with code N (LAST LINE)".
  [[nodiscard]] std::string describe_exit(int code) const;

 private:
  std::string tail_;
};

}  // namespace rein::os
