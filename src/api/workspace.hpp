#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "api/trial.hpp"
#include "api/user_prompter.hpp"
#include "base/program.hpp"
#include "base/result.hpp"
#include "base/running_program.hpp"
#include "base/time.hpp"

namespace rein {

struct FileInfo {
  enum class Kind { file, folder, other };
  Kind kind = Kind::file;
  std::uint64_t size = 0;
  WallTime modified;
};

/// What a sandbox lets the agent do with a path.
enum class Reach {
  hidden,
  read,
  write,
  own,  ///< It belongs to the sandbox and goes with it, as a private /tmp does.
};

/// Below a root: where sub-agents have their checkouts of it.
constexpr std::string_view worktrees_folder = ".worktrees";

/// Whether `path` is `folder` or lies in it. Both must be resolved.
bool is_within(std::string_view path, std::string_view folder);

/// The only way in which tools touch the world. Paths are those of the place where the work is
/// done, which need not be this machine. Safe to use from several threads.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// The project's folder, resolved.
  [[nodiscard]] virtual const std::string& root() const = 0;

  /// A private folder for output that is too long to show. It may not exist yet.
  [[nodiscard]] virtual const std::string& scratch() const = 0;

  /// Absolute and free of links. The other functions take what this one gives, and follow no link.
  virtual Result<std::string> resolve(std::string_view path) = 0;

  /// Fails with the cause `missing` if nothing is there.
  virtual Result<FileInfo> stat(const std::string& path) = 0;

  virtual Result<std::vector<std::string>> list(const std::string& folder) = 0;
  virtual Result<std::string> read(const std::string& path, std::uint64_t offset,
                                   std::size_t size) = 0;

  /// All or nothing. Creates missing folders, and keeps an existing file's mode and links.
  virtual Result<> write(const std::string& path, std::string_view bytes) = 0;

  /// For files in `scratch`.
  virtual Result<> append(const std::string& path, std::string_view bytes) = 0;

  virtual bool has_program(std::string_view name) = 0;

  /// What runs a command line here.
  std::string shell() { return has_program("bash") ? "bash" : "sh"; }

  /// Runs in the root unless the program says otherwise. A timeout or a stop ends its children too.
  virtual Result<Exit> run(const Program& program, const OutputSink& sink,
                           const std::stop_token& stop) = 0;

  /// Starts a long-lived program, such as a language server, in the same place as `run` would.
  /// It ends with the result or when the workspace closes, and also if the sandbox restarts or the
  /// connection is lost. A failure to start is reported by the first `read`. Its writes are not
  /// recorded for /undo or for a trial.
  virtual Result<std::unique_ptr<RunningProgram>> spawn(Program program) = 0;

  /// The time by the clock that stamps this workspace's files.
  virtual WallTime now() = 0;

  /// The project's files, but for ignored ones, that were changed or deleted in a span of time.
  /// Best effort: this is evidence for a report, not a guard.
  virtual std::vector<std::string> changed_between(WallTime from, WallTime to,
                                                   const std::stop_token& stop) = 0;

  /// Records what `write` and `run` change from now on. The trial borrows this workspace.
  virtual Result<std::unique_ptr<Trial>> begin_trial() {
    return fail("changes cannot be discarded in a container, a pod or over SSH",
                "Use the default sandbox.");
  }

  /// How /undo learns what this workspace's programs and writes change.
  enum class Recording {
    traced,    ///< Each change is reported before it happens.
    untraced,  ///< The project must be compared with how it was.
    copied,    ///< They work on a copy, and the changes are reported as they come home.
  };
  virtual Recording recording() { return Recording::untraced; }

  /// After /undo has changed the project, a workspace that holds a copy of it must follow.
  virtual Result<> follow_project() { return {}; }

  /// While the result lives, no other thread or rein gets it for that file.
  virtual std::shared_ptr<void> lock(const std::string& /*path*/, const std::stop_token& /*stop*/) {
    return nullptr;
  }

  /// Before each prompt. `person` hears of the workspace, and is asked about it, until `close`.
  virtual Result<> begin(UserPrompter& /*person*/, const std::stop_token& /*stop*/) { return {}; }

  /// After each prompt. A workspace that holds a copy of the project brings the changes home.
  virtual Result<> settle() { return {}; }

  /// The stop that `begin` got no longer counts: what comes now is not that prompt's.
  virtual void rest() {}

  /// Ends whatever it keeps running.
  virtual void close() {}

  /// Whether the system holds commands to the whole boundary, so that nobody need be asked.
  virtual bool is_sealed() { return false; }

  /// Whether another program, such as ssh, stands between rein and the work.
  virtual bool is_far() { return false; }

  virtual Reach reach(const std::string& /*path*/) { return Reach::write; }

  /// Why the sandbox seems to have made a command fail; empty if it does not.
  virtual std::string explain(std::string_view /*command*/, std::string_view /*output*/) {
    return {};
  }

  /// The same project with no sandbox around it, if a person may let a command run there.
  virtual Workspace* outside() { return nullptr; }

  struct Description {
    std::string backend = "off";  ///< Empty if it did not start.
    std::string gaps;             ///< Completes "It cannot".
  };
  virtual Description describe() { return {}; }

  /// Relative to the root if it lies there.
  [[nodiscard]] std::string shown(std::string_view path) const;
};

/// ripgrep's flags for skipping what git would ignore in `folder`, also outside a repository.
std::vector<std::string> ignore_flags(Workspace& workspace, const std::string& folder);

}  // namespace rein
