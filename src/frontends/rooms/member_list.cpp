#include "frontends/rooms/member_list.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "frontends/rooms/crypto.hpp"

namespace rein::rooms {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_members = 100;
constexpr std::size_t most_invites = 100;
constexpr std::size_t longest_name = 24;

/// Reduces a name to plain ASCII, so that no name looks like another and anyone can type it.
std::string plain(std::string_view wanted) {
  std::string name = lower(trim(wanted));
  RE2::GlobalReplace(&name, "[^a-z0-9_.]+", "-");
  RE2::GlobalReplace(&name, "^-|-$", "");
  return name.empty() ? "guest" : name.substr(0, longest_name);
}

}  // namespace

Names names(Right) {
  static constexpr auto all =
      std::to_array<std::string_view>({"prompt", "act", "approve", "drive", "owner"});
  return all;
}

Result<Rights> parse_rights(std::string_view text) {
  Rights rights;
  const std::string words = lower(replace_all(text, ",", " "));
  for (const std::string_view word : split(words, ' ')) {
    if (const auto right = from_name<Right>(word))
      rights.insert(*right);
    else if (word == "all")
      rights.insert({Right::prompt, Right::act, Right::approve, Right::drive});
    else if (!word.empty())
      return misuse(fmt::format("there is no right `{}`", excerpt(word, 40)),
                    "There are prompt, act, approve, drive, all and owner.");
  }
  return rights;
}

std::vector<std::string_view> names_of(const Rights& rights) {
  std::vector<std::string_view> all;
  std::ranges::transform(rights, std::back_inserter(all), name_of<Right>);
  return all;
}

bool Member::may(Right right) const {
  return rights.contains(right) || rights.contains(Right::owner) ||
         (right == Right::prompt && rights.contains(Right::act));
}

std::string Member::signature() const {
  return fingerprint.empty() ? name : fmt::format("{} ({})", name, fingerprint);
}

bool Member::speak(Clock::time_point now) {
  constexpr Duration each = 200ms;
  constexpr int burst = 50;
  if (spoken_until > now + burst * each) return false;
  spoken_until = std::max(spoken_until, now) + each;
  return true;
}

std::string MemberList::invite(Rights rights, std::size_t uses, WallTime expiry) {
  if (invites_.size() == most_invites) invites_.pop_front();
  return invites_.emplace_back(base64url(random_bytes(16)), std::move(rights), uses, expiry).secret;
}

void MemberList::reserve(std::string_view name) { reserved_.insert(plain(name)); }

std::string MemberList::free_name(std::string_view wanted) {
  const std::string base = plain(wanted);
  std::string name = base;
  for (int number = 2; named(name) || reserved_.contains(name); ++number)
    name = fmt::format("{}-{}", base, number);
  return name;
}

Result<Member*> MemberList::admit(const std::string& fingerprint, std::string_view name,
                                  const std::function<bool(const std::string&)>& holds,
                                  WallTime now) {
  const auto invite = std::ranges::find_if(invites_, holds, &Invite::secret);
  const bool valid = invite != invites_.end() && invite->uses > 0 && now < invite->expiry;
  Member* member = with(fingerprint);
  // Rejoining with an invitation that the member has already used must not restore revoked rights.
  if (member != nullptr && (!valid || invite->used_by.contains(fingerprint))) return member;
  if (!valid && removed_.contains(fingerprint))
    return fail("the owner has removed you from the room");
  if (invite == invites_.end())
    return fail("that invitation does not hold any more", "Ask the owner for a new one.");
  if (!valid)
    return fail(invite->uses == 0 ? "that invitation has been used" : "that invitation has expired",
                "Ask the owner for a new one.");
  if (member == nullptr && members_.size() == most_members)
    return fail(fmt::format("the room has its limit of {} members", most_members));
  if (member == nullptr) member = &members_.emplace_back(fingerprint, free_name(name));
  --invite->uses;
  invite->used_by.insert(fingerprint);
  member->rights.insert(invite->rights.begin(), invite->rights.end());
  return member;
}

Result<Member*> MemberList::named(std::string_view name) {
  const auto found = std::ranges::find(members_, lower(name), &Member::name);
  if (found == members_.end())
    return fail(name.empty() ? "that needs a member's name"
                             : fmt::format("nobody here is called `{}`", excerpt(name, 40)),
                "/who lists the members.");
  return &*found;
}

Member* MemberList::with(std::string_view fingerprint) {
  const auto found = std::ranges::find(members_, fingerprint, &Member::fingerprint);
  return found == members_.end() ? nullptr : &*found;
}

void MemberList::remove(const Member& member) {
  removed_.insert(member.fingerprint);
  members_.remove_if([&](const Member& one) { return &one == &member; });
  invites_.clear();
}

std::size_t MemberList::void_invitations_above(const Member& member) {
  return invites_.remove_if([&](const Invite& invite) {
    return invite.uses > 0 &&
           !std::ranges::all_of(invite.rights, [&](Right right) { return member.may(right); });
  });
}

void MemberList::revoke_all() {
  for (Member& member : members_)
    std::erase_if(member.rights, [](Right right) { return right != Right::owner; });
  invites_.remove_if([](const Invite& invite) { return !invite.rights.empty(); });
}

}  // namespace rein::rooms
