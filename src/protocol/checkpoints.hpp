#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace rein {

/// Snapshots of the project's files, kept apart from the user's own version control.
/// Safe to use from any thread.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  /// Resolved paths that must stay out of snapshots.
  using Hidden = std::function<bool(const std::string&)>;

  /// Gives the snapshot's id.
  virtual Result<std::string> take(const Hidden& hidden, const std::stop_token& stop) = 0;

  /// What differs between two snapshots.
  struct Step {
    std::string from;
    std::string to;
    std::string turn;     ///< The first snapshot of its turn, if it is part of one.
    bool shared = false;  ///< The changes may as well be a person's.
  };

  /// Paths are relative to the project.
  struct Restored {
    std::vector<std::string> written;
    std::vector<std::string> removed;
    std::vector<std::string> left;  ///< No snapshot covers them, or something is in their way.
    Step made;
  };

  /// Makes the changes of the steps, in order, and touches no other file. If someone else has
  /// edited any of those files, it first asks `may_overwrite`, and after a no fails as `cancelled`.
  virtual Result<Restored> restore(
      std::span<const Step> steps, const Hidden& hidden,
      const std::function<bool(const std::vector<std::string>&)>& may_overwrite) = 0;

  /// A unified diff.
  virtual Result<std::string> diff(const Step& step, const std::stop_token& stop) = 0;
};

}  // namespace rein
