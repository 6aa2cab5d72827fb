#pragma once

#include <atomic>
#include <string>

#include "base/os/fd.hpp"

namespace rein::os {

/// A child's stderr, and what rein has to say about it. Safe to use from any thread.
class ChildLog {
 public:
  /// With no `path`, or one that cannot be written, it leaves nothing on disk.
  explicit ChildLog(const std::string& path);

  void note(std::string_view text);

  /// Past 4 MiB it keeps no more.
  void append(std::string_view text);

 private:
  Fd file_;
  std::atomic<std::size_t> notes_ = 0;
  std::atomic<std::size_t> appended_ = 0;
};

/// The end of a child's stderr, to say why it has died.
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
