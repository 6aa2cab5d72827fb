#pragma once

#include "base/program.hpp"
#include "base/result.hpp"

namespace rein {

/// A long-lived program with a stdin to write to and a stdout to read. The destructor kills it.
/// One thread may write while another reads, and any thread may call `end`.
class RunningProgram {
 public:
  virtual ~RunningProgram() = default;

  /// Writes all of `bytes`. After a failure, only some of them may have been written.
  virtual Result<> write(std::string_view bytes, Deadline deadline,
                         const std::stop_token& stop) = 0;

  /// Waits for output and returns at least one byte. Once the program has ended and its output has
  /// been read, fails with the cause `unreachable`. That error says why the program could not
  /// start, or gives its exit code and its last line of stderr.
  virtual Result<std::string> read(Deadline deadline, const std::stop_token& stop) = 0;

  /// Closes stdin, gives the program `grace` to exit, and then kills it and its children.
  virtual void end(Duration grace) = 0;
};

}  // namespace rein
