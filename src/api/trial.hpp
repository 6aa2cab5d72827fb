#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace rein {

/// What one path held at one moment.
struct PathState {
  enum class Kind { absent, file, folder, link, other };
  Kind kind = Kind::absent;
  unsigned mode = 0;
  std::uint64_t size = 0;
  std::string content;  ///< A link's target, or up to the first MiB of a file.

  [[nodiscard]] bool exists() const { return kind != Kind::absent; }
  bool operator==(const PathState&) const = default;
};

struct FileChange {
  std::string path;  ///< Absolute.
  PathState before;
  PathState after;
};

/// A span of work whose changes to the project can be discarded whole, including ignored files and
/// git's own. Destroying a trial keeps its changes. Trials may be nested.
class Trial {
 public:
  virtual ~Trial() = default;

  /// Returns the paths that the agent has changed since the trial began, in order.
  virtual Result<std::vector<FileChange>> changes() = 0;

  /// Restores those paths, after which the trial starts afresh. Returns the paths that it left
  /// alone, because someone else changed them after the agent did.
  virtual Result<std::vector<std::string>> discard() = 0;
};

}  // namespace rein
