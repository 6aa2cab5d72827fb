#pragma once

#include <atomic>
#include <string>

#include "os/fd.hpp"

namespace rein::os {

/// A child's stderr, and what rein has to say about it. Safe to use from any thread.
class Log {
 public:
  /// With no `path`, or one that cannot be written, it leaves nothing on disk.
  explicit Log(const std::string& path);

  [[nodiscard]] const Fd& file() const { return file_; }

  void note(std::string_view text);

  /// For a child that does not write to `file` itself. Past 4 MiB it keeps no more.
  void append(std::string_view text);

  /// The last line that the child wrote since it started.
  [[nodiscard]] std::string last_words() const;

 private:
  Fd file_;
  std::uint64_t start_ = 0;
  std::atomic<std::size_t> notes_ = 0;
  std::atomic<std::size_t> appended_ = 0;
};

}  // namespace rein::os
