#pragma once

#include <memory>

#include "base/os/child_log.hpp"
#include "base/os/subprocess.hpp"

namespace rein::os {

/// A long-lived child, such as an MCP server or an extension, that exchanges lines over its stdin
/// and stdout. Its stderr goes to a log. One thread may write while another reads.
class StdioChild {
 public:
  /// Borrows `log`.
  static Result<std::unique_ptr<StdioChild>> start(const Program& program, ChildLog& log);

  /// Writes as much as the pipe takes without blocking, which may be nothing. Returns the number
  /// of bytes written, or no value if stdin is closed at either end.
  [[nodiscard]] std::optional<std::size_t> write_some(std::string_view bytes) const;

  /// The descriptor to poll for room in the pipe, or -1 after `close_input`.
  [[nodiscard]] int input_fd() const { return input_.get(); }
  void close_input() { input_.close(); }

  // The remaining functions belong to the reading thread.

  /// Waits until the child writes or one of `others` is ready, and passes complete lines to `take`.
  /// Returns false when the child has exited or closed stdout, on a stop, and at the deadline.
  bool pump(Poller& poller, Deadline deadline, framing::LineSplitter& lines,
            const framing::LineSplitter::Take& take, std::span<pollfd> others = {});

  /// How many bytes the child has written to stderr since it last wrote to stdout.
  [[nodiscard]] std::size_t stderr_since_output() const { return stderr_since_output_; }

  /// Ends the child as `Subprocess::end` does. If it exited by itself, returns "exited with code
  /// N" and its last line of stderr.
  std::optional<std::string> end(Deadline deadline);

 private:
  StdioChild(Subprocess process, ChildLog& log) : log_(log), process_(std::move(process)) {}
  void read_stderr();

  ChildLog& log_;
  Fd input_;
  Fd output_;
  Fd errors_;
  StderrTail stderr_tail_;
  std::size_t stderr_since_output_ = 0;
  Subprocess process_;  ///< Declared last, so that the pipes stay open while it is being ended.
};

}  // namespace rein::os
