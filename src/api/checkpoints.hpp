#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "api/session_store.hpp"
#include "api/tool.hpp"

namespace rein {

/// Follows the changes to the project's files from its creation on, to show what a call did.
class ChangeWatch {
 public:
  virtual ~ChangeWatch() = default;

  using IsHidden = std::function<bool(const std::string& path)>;

  /// Ends the watch, and returns a unified diff of bounded size, without hidden and ignored files.
  /// Its cost is proportional to the change.
  virtual std::string finish(const IsHidden& hidden) = 0;
};

/// Records each turn's changes to the project, and can undo them. Thread-safe.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  /// Decides whether a change may go ahead although it cannot be undone; `why` gives the reason.
  using Permit = std::function<bool(const Error& why)>;

  /// Starts recording into a new log, and returns the log's id.
  virtual std::string open(Permit permit) = 0;

  /// Call these around each tool call that may change something. After an error it must not run.
  virtual Result<> before_change(const Effect& effect, const std::stop_token& stop) = 0;
  virtual Result<> after_change(const Effect& effect) = 0;

  /// Call after `before_change`, and finish it after `after_change`. It borrows this object.
  virtual std::unique_ptr<ChangeWatch> watch() = 0;

  /// Writes the log to disk. The log stays open, for commands that run in the background.
  virtual Result<> flush() = 0;
  virtual Result<> close() = 0;

  /// The changes of one checkpoint, to be undone or redone.
  struct TurnChanges {
    Checkpoint checkpoint;
    bool back = false;
    std::string turn;     ///< For version 1 snapshots: the first snapshot of the turn.
    bool shared = false;  ///< For version 1 snapshots: the changes may be the user's.
  };

  /// Paths are relative to the project if they lie in it.
  using Paths = std::vector<std::string>;
  struct Restored {
    Paths written;
    Paths removed;
    Paths kept;  ///< Not restored, since they may hold someone else's work.
    Paths left;  ///< Not restored, since there is no copy or something is in the way.
  };

  /// Each callback decides whether to restore those paths or keep them. An error aborts the
  /// restore.
  struct Questions {
    std::function<Result<bool>(const Paths&)> edited;     ///< Someone else has changed them too.
    std::function<Result<bool>(const Paths&)> uncertain;  ///< The change may be someone else's.
  };

  /// Carries out the steps in order, and touches no other file. The log must be closed.
  virtual Result<Restored> restore(std::span<const TurnChanges> steps,
                                   const Questions& questions) = 0;

  /// A unified diff of what the steps changed, from before the first until now.
  virtual Result<std::string> diff(std::span<const TurnChanges> steps,
                                   const std::function<bool(const std::string&)>& hidden) = 0;
};

}  // namespace rein
