#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace rein {

/// A program to run, with no terminal unless it is given one.
struct Program {
  std::vector<std::string> argv;
  std::string cwd;               ///< Empty for the runner's default.
  std::vector<std::string> env;  ///< NAME=VALUE over the inherited variables, or NAME to drop one.
  std::optional<Duration> timeout;
  std::string input;
  /// Treat the program as running while any child process holds its output open.
  bool until_output_ends = false;
  bool outlives = false;    ///< Leave the processes it starts running when rein exits.
  bool background = false;  ///< Nobody waits for it to end, as with a server.
  int terminal = -1;        ///< A pseudo-terminal or socket for stdin, stdout and stderr.
  int write_trap = -1;      ///< An `os::WriteTrap` socket that is told of its file writes.
};

/// Receives stdout and stderr as they arrive. Returning false terminates the program.
using OutputSink = std::function<bool(std::string_view)>;

struct Exit {
  enum class Kind { exited, timed_out, stopped };
  Kind kind = Kind::exited;
  int code = 0;  ///< As a shell reports it: 128 + N for signal N.

  [[nodiscard]] bool ok() const { return kind == Kind::exited && code == 0; }
};

/// How a program or WASM module ended, with its stdout and stderr kept separate.
struct Captured {
  Exit exit;
  std::string out;
  std::string err;
  std::string fault;  ///< Why it was terminated, if it crashed or exceeded a limit.
};

}  // namespace rein
