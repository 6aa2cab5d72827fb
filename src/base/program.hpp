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
  bool until_output_ends = false;  ///< It counts as running while a child holds its output open.
  bool outlives = false;           ///< What it starts is not ended with rein.
  int terminal = -1;               ///< A pseudo-terminal to take the place of all three streams.
  int write_trap = -1;             ///< A socket of `os::WriteTrap`, to hear of its writes.
};

/// Takes stdout and stderr as they come. Returning false ends the program.
using OutputSink = std::function<bool(std::string_view)>;

struct Exit {
  enum class Kind { exited, timed_out, stopped };
  Kind kind = Kind::exited;
  int code = 0;  ///< As a shell reports it: 128 + N for signal N.

  [[nodiscard]] bool ok() const { return kind == Kind::exited && code == 0; }
};

/// How a program or a module ended, with its two streams apart.
struct Captured {
  Exit exit;
  std::string out;
  std::string err;
  std::string fault;  ///< Why it was ended, if it crashed or passed a limit.
};

}  // namespace rein
