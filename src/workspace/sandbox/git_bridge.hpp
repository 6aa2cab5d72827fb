#pragma once

#include "base/os/socket.hpp"
#include "policy/grants.hpp"
#include "workspace/sandbox/write_filter.hpp"

namespace rein::sandbox {

/// Does the things for the git inside the sandbox that need the user's keys: signing, pushing and
/// fetching. A script inside sends a request here, and rein does that one step on the host, with
/// the user's approval. The rest of the command, and all of git's hooks, stay inside. Thread-safe.
///
/// A request is the line "TOKEN KIND SIZE" and then that many bytes.
class GitBridge {
 public:
  struct Parts {
    std::string root;
    std::string folder;  ///< For the scripts. Commands must be able to read it, but not write it.
    UserPrompter& user;
    std::shared_ptr<policy::Grants> grants;
    ProtectedFiles& files;
    WriteFilter& filter;
    bool serves_remotes = false;  ///< If not, pushes and fetches stay inside.

    /// Runs a program in the repository of `root` on the host, once every change to the
    /// repository's settings has been reviewed. Commands cannot write meanwhile. `check` may still
    /// refuse at that point.
    [[nodiscard]] Result<Captured> run_on_host(const Program& program, const std::stop_token& stop,
                                               const std::function<Result<>()>& check = {}) const;
  };

  /// `listener` is a socket inside the sandbox.
  static Result<std::unique_ptr<GitBridge>> start(Parts parts, os::Fd listener);

  GitBridge(const GitBridge&) = delete;
  GitBridge& operator=(const GitBridge&) = delete;
  ~GitBridge();

  /// Adds the variables that make the git of `program` sign here.
  void offer_signing(Program& program) const;

  /// Sets the patterns of the commands that no push may match.
  void deny(std::vector<std::string> commands);

  /// The script that takes git's arguments, and has a push or a fetch come here.
  [[nodiscard]] std::string remote_script() const { return parts_.folder + "/git"; }

  /// Why the last request failed, which git may not show. Empty if none has since the last call.
  std::string take_failure();

 private:
  explicit GitBridge(Parts parts);
  void serve(const os::Fd& client, const std::stop_token& stop);
  Result<std::string> answer(const os::Fd& client, const std::stop_token& stop);

  Parts parts_;
  std::string token_;  ///< With `network: true`, other users of the machine can reach the port.
  std::mutex mutex_;
  std::string failure_;
  std::vector<std::string> denied_commands_;
  std::optional<os::Acceptor> acceptor_;
};

}  // namespace rein::sandbox
