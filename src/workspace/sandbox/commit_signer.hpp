#pragma once

#include "base/os/socket.hpp"
#include "workspace/sandbox/network_access.hpp"

namespace rein::sandbox {

/// Signs commits and tags for the git inside the sandbox, which cannot see the user's keys. git
/// calls a script instead of gpg or ssh-keygen, and the script sends the object here. So the commit
/// and its hooks stay inside, and only the signing happens on the host, with the user's approval.
class CommitSigner {
 public:
  struct Parts {
    std::string root;
    std::string folder;  ///< For the scripts. Commands must be able to read it, but not write it.
    UserPrompter& user;
    std::shared_ptr<policy::Grants> grants;
  };

  /// `listener` is a socket inside the sandbox.
  static Result<std::unique_ptr<CommitSigner>> start(Parts parts, os::Fd listener);

  CommitSigner(const CommitSigner&) = delete;
  CommitSigner& operator=(const CommitSigner&) = delete;
  ~CommitSigner();

  /// The environment variables that make git use the scripts.
  [[nodiscard]] std::vector<std::string> variables() const;

  /// Why the last request failed, which git may not show. Empty if none has since the last call.
  std::string take_failure();

 private:
  explicit CommitSigner(Parts parts);
  Result<std::string> sign(const os::Fd& client, const std::stop_token& stop);

  Parts parts_;
  std::string token_;  ///< With `network: true`, other users of the machine can reach the port.
  std::mutex mutex_;
  std::string failure_;
  std::optional<os::Acceptor> acceptor_;
};

}  // namespace rein::sandbox
