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

/// From words such as `act, drive`. `all` is all but `owner`.
Result<Rights> parse_rights(std::string_view text);
std::vector<std::string_view> names_of(const Rights& rights);

struct Member {
  std::string
      fingerprint;  ///< Of the key that signs for them; empty at the session's own terminal.
  std::string name;
  Rights rights;

  [[nodiscard]] bool may(Right right) const;

  /// For the session's log: a name alone is only a claim.
  [[nodiscard]] std::string signature() const;

  /// Counts one more thing that they say, and gives whether that is within their rate.
  bool speak(Clock::time_point now);
  Clock::time_point spoken_until;
};

/// Who is in a room, and who may still come. No I/O.
class MemberList {
 public:
  /// Gives its secret.
  std::string invite(Rights rights, std::size_t uses, WallTime expiry);

  /// One who has been here needs no invitation. `holds` tells whether they have that secret.
  Result<Member*> admit(const std::string& fingerprint, std::string_view name,
                        const std::function<bool(const std::string&)>& holds, WallTime now);

  Result<Member*> named(std::string_view name);
  Member* with(std::string_view fingerprint);
  [[nodiscard]] const std::list<Member>& members() const { return members_; }

  /// Ends the open invitations too, since they may have one.
  void remove(const Member& member);

  /// Ends those that would give `member` a right back, since they may have one. Gives how many.
  std::size_t void_invitations_above(const Member& member);

  /// Keeps later members from taking that name.
  void reserve(std::string_view name);

  /// Leaves only owners their rights, and no invitation that has any.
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
  std::set<std::string> removed_;  ///< Their fingerprints, to tell one who was away.
};

}  // namespace rein::rooms
