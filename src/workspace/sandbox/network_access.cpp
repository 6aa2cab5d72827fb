#include "workspace/sandbox/network_access.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/sandbox/client_watch.hpp"
#include "workspace/sandbox/grant_request.hpp"

namespace rein::sandbox {

using Access = policy::HostList::Access;

void NetworkAccess::set_hosts(policy::HostList hosts) {
  const std::scoped_lock lock(mutex_);
  hosts_ = std::move(hosts);
}

policy::HostList NetworkAccess::hosts() const {
  const std::scoped_lock lock(mutex_);
  return hosts_;
}

bool NetworkAccess::refuses_unasked(const net::Url& to) const {
  const Access access = hosts().access(to);
  if (access != Access::unknown) return access == Access::denied;
  if (!user_.attended()) return true;
  const std::scoped_lock lock(mutex_);
  return declined_.contains(policy::entries_for(to).front());
}

bool NetworkAccess::admits(const net::Url& to, const os::Fd& client, const std::stop_token& stop) {
  const policy::HostList list = hosts();
  if (list.access(to) == Access::allowed) return true;
  const ClientWatch wanted(client, stop);
  const std::scoped_lock asking(asking_);
  if (list.access(to) == Access::allowed) return true;
  const std::vector<std::string> entries = policy::entries_for(to);
  std::optional<bool> answer;
  if (!refuses_unasked(to) && !wanted.token().stop_requested())
    answer = request_grant(
        user_, *list.grants,
        fmt::format("A command wants to reach {}{}. Allow that?", entries.front(),
                    to.is_loopback() ? ", a server on this machine outside the sandbox" : ""),
        policy::grants_for(to), YesHolds::until_exit, wanted.token());
  if (answer == true) return true;
  note_refusal(to);
  const std::scoped_lock lock(mutex_);
  if (answer == false) declined_.insert(entries.begin(), entries.end());
  return false;
}

void NetworkAccess::note_refusal(const net::Url& to) {
  const std::scoped_lock lock(mutex_);
  if (refusals_.size() < 8) refusals_.insert(policy::entries_for(to).front());
}

std::string NetworkAccess::take_refusals() {
  const bool attended = user_.attended();
  const std::scoped_lock lock(mutex_);
  const std::set<std::string> refused = std::exchange(refusals_, {});
  if (refused.empty()) return {};
  const bool declined =
      std::ranges::any_of(refused, [&](const auto& entry) { return declined_.contains(entry); });
  return fmt::format(
      "it may not reach {}{}. Any error about a package or an address may come from that",
      join(refused, ", "),
      declined ? ", which the user declined"
      : attended || !hosts_.grants
          ? ""
          : ", and there is nobody to ask. The user can add it to `sandbox.network`");
}

void NetworkAccess::forget_declined() {
  const std::scoped_lock lock(mutex_);
  declined_.clear();
}

}  // namespace rein::sandbox
