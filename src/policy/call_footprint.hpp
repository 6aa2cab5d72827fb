#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "base/shell/parse.hpp"

namespace rein::policy {

/// Everything that a tool call is known to touch. For a shell line this is inferred from its words,
/// which only prevents accidents: a program can always do more than its command line shows.
struct Footprint {
  std::string tool;  ///< Lower case.
  std::string subject;
  Effect::Kind kind = Effect::Kind::none;
  bool foreign = false;

  /// Absolute paths, both as written and with symlinks resolved.
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  std::vector<std::string> trees;  ///< Folders whose entire contents the call may change.

  shell::Script written;    ///< The commands as written in the line.
  shell::Script unwrapped;  ///< The same, plus the commands that they would start.
};

Footprint footprint_of(const Proposal& proposal, Workspace& workspace);

}  // namespace rein::policy
