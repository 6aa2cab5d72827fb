#pragma once

#include <string>
#include <vector>

#include "api/interceptor.hpp"
#include "base/shell/parse.hpp"

namespace rein::policy {

/// All that a call is seen to touch. For a shell line that is a reading of its words, which
/// prevents accidents; a program can always do more than its command line shows.
struct Footprint {
  std::string tool;  ///< Lower case.
  std::string subject;
  Effect::Kind kind = Effect::Kind::none;
  bool foreign = false;

  /// Absolute paths, both as they were spelled and as they resolve.
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  std::vector<std::string> trees;  ///< Folders whose whole content it may change.

  shell::Script written;    ///< The commands as the line has them.
  shell::Script unwrapped;  ///< And those that they would start.
};

Footprint footprint_of(const Proposal& proposal, Workspace& workspace);

}  // namespace rein::policy
