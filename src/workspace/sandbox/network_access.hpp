#pragma once

#include <mutex>
#include <set>
#include <string>

#include "api/user_prompter.hpp"
#include "base/os/fd.hpp"
#include "policy/host_list.hpp"

namespace rein::sandbox {

/// Decides which hosts the sandbox's commands may reach, asking the user about new ones.
/// Thread-safe.
class NetworkAccess {
 public:
  /// Borrows `user`.
  explicit NetworkAccess(UserPrompter& user) : user_(user) {}

  void set_hosts(policy::HostList hosts);
  [[nodiscard]] policy::HostList hosts() const;

  /// May wait for the user. The question is withdrawn if the command closes `client`.
  bool admits(const net::Url& to, const os::Fd& client, const std::stop_token& stop);

  /// Whether `admits` would refuse without asking.
  [[nodiscard]] bool refuses_unasked(const net::Url& to) const;

  void note_refusal(const net::Url& to);

  /// Describes the refusals since the last call, or returns an empty string.
  std::string take_refusals();

  /// Lets the user be asked again about the hosts that they have declined.
  void forget_declined();

 private:
  UserPrompter& user_;
  std::mutex asking_;  ///< Held during a question, so that one answer serves all who wait.
  mutable std::mutex mutex_;
  policy::HostList hosts_;
  std::set<std::string> declined_;
  std::set<std::string> refusals_;
};

}  // namespace rein::sandbox
