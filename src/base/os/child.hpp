#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "base/os/fd.hpp"
#include "base/program.hpp"

namespace rein::os {

/// A long-lived program at the other end of two pipes, neither of which ever blocks. It does not
/// outlive rein.
class Child {
 public:
  static Result<std::unique_ptr<Child>> start(const Program& program, const Fd& errors);

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end(Clock::now()); }

  Fd input;
  Fd output;

  /// Readable once it has exited.
  [[nodiscard]] int exited() const { return exited_.get(); }

  /// Waits until `patience` for it to exit, then sends TERM, and a second later KILL. Gives its
  /// code if it exited by itself.
  std::optional<int> end(Deadline patience);

 private:
  Child() = default;

  pid_t pid_ = -1;
  Fd exited_;
  std::string marker_;
};

}  // namespace rein::os
