#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "api/session_store.hpp"
#include "api/tool.hpp"

namespace rein {

/// Records what each turn changes in the project, and takes it back. Safe to use from any thread.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;

  /// Says whether a change may go ahead, although it cannot be taken back for that reason.
  using Permit = std::function<bool(const Error& why)>;

  /// Records into a new log from now on, and gives its id.
  virtual std::string open(Permit permit) = 0;

  /// Around each call that may change something. An error means that it must not run.
  virtual Result<> before_change(const Effect& effect, const std::stop_token& stop) = 0;
  virtual Result<> after_change(const Effect& effect) = 0;

  /// Stores all that the log knows. It stays open, for the commands that run in the background.
  virtual Result<> flush() = 0;
  virtual Result<> close() = 0;

  /// The changes of one checkpoint, to be taken back or made again.
  struct Step {
    Checkpoint checkpoint;
    bool back = false;
    std::string turn;     ///< Of snapshots: the first one of their turn,
    bool shared = false;  ///< and whether the changes may as well be a person's.
  };

  /// Paths are relative to the project if they lie in it.
  using Paths = std::vector<std::string>;
  struct Restored {
    Paths written;
    Paths removed;
    Paths kept;  ///< They may hold someone else's work.
    Paths left;  ///< There is no copy of them, or something is in their way.
  };

  /// Each says whether to go on with those paths or to keep them. An error ends the restoring.
  struct Questions {
    std::function<Result<bool>(const Paths&)> edited;     ///< Someone else has changed them too.
    std::function<Result<bool>(const Paths&)> uncertain;  ///< The change may be someone else's.
  };

  /// Carries out the steps in order, and touches no other file. The log must be closed.
  virtual Result<Restored> restore(std::span<const Step> steps, const Questions& questions) = 0;

  /// A unified diff of what the steps changed, from before the first until now.
  virtual Result<std::string> diff(std::span<const Step> steps,
                                   const std::function<bool(const std::string&)>& hidden) = 0;
};

}  // namespace rein
