#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "api/trial.hpp"
#include "api/user_prompter.hpp"
#include "base/os/fd.hpp"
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
  own,  ///< Private to the sandbox and removed with it, like a private /tmp.
};

/// The folder, relative to a workspace's root, that holds the subagents' git worktrees.
constexpr std::string_view worktrees_folder = ".worktrees";

/// Whether `path` is `folder` or lies in it. Both must be resolved.
bool is_within(std::string_view path, std::string_view folder);

/// Tools reach files and programs only through this interface. Paths refer to the machine that does
/// the work, which may be remote. Thread-safe.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// The resolved path of the project's folder.
  [[nodiscard]] virtual const std::string& root() const = 0;

  /// A private folder for output that is too long to show. It may not exist yet.
  [[nodiscard]] virtual const std::string& scratch() const = 0;

  /// Returns an absolute path without symbolic links. The other functions expect such paths, and
  /// follow no links.
  virtual Result<std::string> resolve(std::string_view path) = 0;

  /// Fails with the cause `missing` if nothing is there.
  virtual Result<FileInfo> stat(const std::string& path) = 0;

  virtual Result<std::vector<std::string>> list(const std::string& folder) = 0;
  virtual Result<std::string> read(const std::string& path, std::uint64_t offset,
                                   std::size_t size) = 0;

  /// Writes atomically. Creates missing folders, and keeps an existing file's mode and hard links.
  virtual Result<> write(const std::string& path, std::string_view bytes) = 0;

  /// Appends to a file in `scratch`.
  virtual Result<> append(const std::string& path, std::string_view bytes) = 0;

  virtual bool has_program(std::string_view name) = 0;

  /// The name of the shell that runs command lines in this workspace.
  std::string shell() { return has_program("bash") ? "bash" : "sh"; }

  /// Runs a program, by default in the root. A timeout or a stop also ends its children.
  virtual Result<Exit> run(const Program& program, const OutputSink& sink,
                           const std::stop_token& stop) = 0;

  /// Starts a long-lived program, such as a language server, in the same place as `run` would. The
  /// program is killed when the result is destroyed, the workspace closes, the sandbox restarts or
  /// the connection is lost. The first `read` reports a failure to start. The program's writes are
  /// not recorded for /undo or for a trial.
  virtual Result<std::unique_ptr<RunningProgram>> spawn(Program program) = 0;

  /// The current time on the clock that timestamps this workspace's files.
  virtual WallTime now() = 0;

  /// Lists the project's files that were changed or deleted between two times, except ignored ones.
  /// This is best effort: it serves reports, and nothing is enforced with it.
  virtual std::vector<std::string> changed_between(WallTime from, WallTime to,
                                                   const std::stop_token& stop) = 0;

  /// The topmost paths that the current turn has removed, as far as /undo can restore them.
  virtual std::vector<std::string> removed_in_turn() { return {}; }

  /// Records what `write` and `run` change from now on. The trial borrows this workspace.
  virtual Result<std::unique_ptr<Trial>> begin_trial() {
    return fail("changes cannot be discarded in a container, a pod or over SSH",
                "Use the default sandbox.");
  }

  /// How /undo learns what this workspace's programs and writes change.
  enum class Recording {
    traced,    ///< Each change is reported before it happens.
    untraced,  ///< Changes are found by comparing the project with its earlier state.
    copied,    ///< Work happens on a copy, and changes are reported as they are copied back.
  };
  virtual Recording recording() { return Recording::untraced; }

  /// Updates the workspace's copy of the project, if it has one, after /undo has changed the
  /// project.
  virtual Result<> follow_project() { return {}; }

  /// Locks a file against other threads and rein processes for as long as the result lives.
  virtual std::shared_ptr<void> lock(const std::string& /*path*/, const std::stop_token& /*stop*/) {
    return nullptr;
  }

  /// Called before each prompt. Until `close`, notices and questions go to `user`.
  virtual Result<> begin(UserPrompter& /*user*/, const std::stop_token& /*stop*/) { return {}; }

  /// Called after each prompt. A workspace that works on a copy of the project copies the changes
  /// back.
  virtual Result<> settle() { return {}; }

  /// Clears the stop token given to `begin`, so that later calls are not cancelled with that
  /// prompt.
  virtual void rest() {}

  /// Brings the boundary up to date with the grants, and with the protected files on the disk.
  virtual void refresh() {}

  /// Ends the processes that the workspace keeps running.
  virtual void close() {}

  /// Whether the whole boundary is enforced, so that commands can run without approval.
  virtual bool is_enforced() { return false; }

  /// Whether the workspace is remote: reached through another program, such as ssh or docker.
  virtual bool is_remote() { return false; }

  virtual Reach reach(const std::string& /*path*/) { return Reach::write; }

  /// Whether `path` is protected because it can run code or loosen rules, but may change once the
  /// user has seen the change. The workspace asks about a command's change itself. It takes a
  /// `write` as approved, so the gate must have asked.
  virtual bool needs_review(const std::string& /*path*/) { return false; }

  /// Connects to a server that a command has started, if commands have a network of their own.
  virtual Result<os::Fd> connect(int /*port*/) { return fail("there is no sandbox"); }

  /// Whether `connect` would find a server.
  virtual bool serves(int /*port*/) { return false; }

  /// Describes the connections that the sandbox has refused, and the writes that it has kept to
  /// itself, since the last call. These are facts, so they hold whatever a command printed.
  virtual std::string take_notes(std::string_view /*command*/) { return {}; }

  /// Says why the sandbox probably made a command fail. Returns an empty string if it did not.
  virtual std::string explain(std::string_view /*command*/, std::string_view /*output*/) {
    return {};
  }

  /// Returns the same project without a sandbox, or null if the user may not run commands there.
  virtual Workspace* outside() { return nullptr; }

  /// Returns the same project in a sandbox where nothing of it can change, or null.
  virtual Workspace* read_only() { return nullptr; }

  struct Description {
    std::string backend = "off";  ///< Empty if the backend did not start.
    /// What the backend cannot enforce, worded to follow "It cannot".
    std::string gaps;
  };
  virtual Description describe() { return {}; }

  /// Formats a path for display: relative to the root if it is inside it.
  [[nodiscard]] std::string shown(std::string_view path) const;
};

/// ripgrep's flags for skipping what git would ignore in `folder`, also outside a repository.
std::vector<std::string> ignore_flags(Workspace& workspace, const std::string& folder);

}  // namespace rein
