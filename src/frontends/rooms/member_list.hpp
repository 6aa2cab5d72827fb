#pragma once

#include <functional>
#include <list>
#include <set>
#include <vector>

#include "base/enum_names.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace rein::rooms {

enum class Right { prompt, act, approve, drive, owner };
Names names(Right);

using Rights = std::set<Right>;

/// Parses a list such as `act, drive`. `all` means every right except `owner`.
Result<Rights> parse_rights(std::string_view text);
std::vector<std::string_view> names_of(const Rights& rights);

struct Member {
  /// Of the member's public key. Empty for the user at the session's own terminal.
  std::string fingerprint;
  std::string name;
  Rights rights;

  [[nodiscard]] bool may(Right right) const;

  /// The name and fingerprint, for the session's log. A name alone proves nothing.
  [[nodiscard]] std::string signature() const;

  /// Counts one more message from this member, and returns whether it is within the rate limit.
  bool speak(Clock::time_point now);
  Clock::time_point spoken_until;
};

/// A room's members and open invitations. No I/O.
class MemberList {
 public:
  /// Creates an invitation and returns its secret.
  std::string invite(Rights rights, std::size_t uses, WallTime expiry);

  /// Admits an applicant. A returning member needs no invitation. `holds` tells whether the
  /// applicant knows a given secret.
  Result<Member*> admit(const std::string& fingerprint, std::string_view name,
                        const std::function<bool(const std::string&)>& holds, WallTime now);

  Result<Member*> named(std::string_view name);
  Member* with(std::string_view fingerprint);
  [[nodiscard]] const std::list<Member>& members() const { return members_; }

  /// Also cancels all open invitations, since the member may hold one.
  void remove(const Member& member);

  /// Cancels the invitations that grant a right which `member` lacks, since the member may hold
  /// one. Returns how many were cancelled.
  std::size_t void_invitations_above(const Member& member);

  /// Keeps later members from taking that name.
  void reserve(std::string_view name);

  /// Revokes every right except `owner`, and cancels all invitations that grant a right.
  void revoke_all();

 private:
  struct Invite {
    std::string secret;
    Rights rights;
    std::size_t uses = 0;
    WallTime expiry;
    std::set<std::string> used_by;
  };

  std::string free_name(std::string_view wanted);

  std::list<Member> members_;
  std::list<Invite> invites_;
  std::set<std::string> reserved_{"owner", "agent", "rein", "room"};
  /// Fingerprints of removed members, so that they can be told when they reconnect.
  std::set<std::string> removed_;
};

}  // namespace rein::rooms
