// The part of Room that serves the members' commands.

#include <re2/re2.h>

#include "api/slash_command.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "frontends/rooms/room.hpp"

namespace rein::rooms {
namespace {

constexpr std::size_t longest_line = 8000;

/// Splits off the first word, and returns it with the rest.
std::pair<std::string_view, std::string_view> first_word(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  return {word, trim(text.substr(word.size()))};
}

bool starts_no_work(std::string_view command, std::string_view rest) {
  return is_among(command, "cancel who help revoke kick panic decline close") ||
         (command == "agent" && lower(rest) == "stop");
}

}  // namespace

Result<ShareOptions> ShareOptions::parse(std::string_view flags) {
  ShareOptions sharing;
  static const RE2 flag(
      R"(\s*--(?:(no-sandbox-terminal)|(relay|rights|uses|expires)[= ]\s*(\S+)))");
  re2::StringPiece rest(trim(flags));
  for (std::string bare, name, value; RE2::Consume(&rest, flag, &bare, &name, &value);) {
    sharing.bare_terminal = sharing.bare_terminal || !bare.empty();
    if (name == "relay") sharing.relay = value;
    if (name == "rights") sharing.rights = REIN_TRY(parse_rights(value));
    if (name == "uses")
      sharing.uses =
          static_cast<std::size_t>(std::max<std::int64_t>(parse_integer(value).value_or(0), 0));
    if (name == "expires") sharing.expires = parse_duration(value).value_or(Duration());
  }
  if (!rest.empty())
    return misuse(
        fmt::format("cannot read `{}`", excerpt(trim(rest), 60)),
        "There are --relay URL, --rights A,B, --uses N, --expires TIME and --no-sandbox-terminal.");
  if (sharing.uses == 0) return misuse("--uses must be a whole number from 1 up");
  if (sharing.expires <= Duration()) return misuse("--expires must be a time such as 10m or 8h");
  return sharing;
}

struct Room::MemberCommand {
  std::string_view name;
  std::optional<Right> needs;
  std::string_view help;
  CommandReply (Room::*run)(Member&, std::string_view);
};

std::span<const Room::MemberCommand> Room::commands() {
  static const auto all = std::to_array<MemberCommand>({
      {"ai", Right::prompt, "QUESTION asks the agent; /ai !TASK has it act", &Room::ask_agent},
      {"cancel", {}, "ends or withdraws what you asked of the agent", &Room::cancel},
      {"who", {}, "lists the members and their rights", &Room::who},
      {"help", {}, "lists what you can do", &Room::help},
      {"size", Right::drive, "COLUMNS ROWS changes the terminal's size", &Room::set_size},
      {"share", Right::owner, "[--rights A,B] [--uses N] [--expires TIME] makes an invitation",
       &Room::share},
      {"grant", Right::owner, "NAME RIGHTS gives prompt, act, approve, drive or all", &Room::grant},
      {"revoke", Right::owner, "NAME [RIGHTS] takes them away", &Room::revoke},
      {"kick", Right::owner, "NAME removes a member", &Room::kick},
      {"panic", Right::owner, "revokes all grants, cancels the run and interrupts the shell",
       &Room::panic},
      {"agent", Right::owner, "start, stop or MODEL", &Room::control_agent},
      {"budget", Right::owner, "N sets how many commands a task has", &Room::set_budget},
      {"accept", Right::owner, "N saves an offered file in the workspace", &Room::accept},
      {"decline", Right::owner, "N drops it", &Room::decline},
      {"close", Right::owner, "ends the room, and not the session", &Room::end},
  });
  return all;
}

Room::CommandReply Room::panic_rejection() {
  return fail("not applied: /panic was pressed after you sent this",
              "Send it again if you still want it.");
}

Room::CommandReply Room::perform(Member& member, std::string_view line, bool before_panic) {
  if (line.size() > longest_line)
    return fail("that is past the limit of 8,000 bytes for a line", "/send it as a file.");
  if (trim(line).empty()) return "";
  const auto [name, rest] = split_command(line);
  if (!line.starts_with('/') || name.contains('/')) {
    say(member, trim(line));
    chat_.add(member.name, line);
    return "";
  }
  const auto command = std::ranges::find(commands(), name, &MemberCommand::name);
  if (command == commands().end() && &member != &owner_ && member.may(Right::owner))
    return before_panic ? panic_rejection() : run_session_command(member, line);
  if (command == commands().end())
    return fail(fmt::format("there is no command /{}", excerpt(name, 40)),
                "/help lists them. Put a space first to send it as chat.");
  if (command->needs && !member.may(*command->needs))
    return fail(fmt::format("/{} needs the right `{}`", name, name_of(*command->needs)),
                "The owner can /grant it.");
  if (before_panic && !starts_no_work(name, rest)) return panic_rejection();
  return (this->*command->run)(member, rest);
}

Room::CommandReply Room::help(Member& member, std::string_view /*rest*/) {
  std::string text;
  for (const MemberCommand& one : commands())
    if (!one.needs || member.may(*one.needs)) text += fmt::format("/{} {}\n", one.name, one.help);
  if (&member == &owner_ || !member.may(Right::owner)) return text;
  for (const CommandInfo& one : session_.port->commands())
    if (std::ranges::count(commands(), one.name, &MemberCommand::name) == 0)
      text += fmt::format("{}: {}\n", one.item().label, one.summary);
  return text;
}

Room::CommandReply Room::who(Member& /*member*/, std::string_view /*rest*/) {
  std::string text = fmt::format("{}: the agent, {}\n", state_.model, agent_on_ ? "on" : "stopped");
  for (const Member& one : members_.members())
    text += fmt::format("{}: {}{}\n", one.signature(),
                        one.rights.empty() ? "watches" : join(names_of(one.rights), ", "),
                        handshakes_.is_present(one.fingerprint) ? "" : "; away");
  return text;
}

Room::CommandReply Room::share(Member& /*member*/, std::string_view rest) {
  const ShareOptions sharing = REIN_TRY(ShareOptions::parse(rest));
  if (const auto other = net::Url::parse(sharing.relay);
      !sharing.relay.empty() && (!other || other->shown() != place_.relay.shown()))
    return misuse(fmt::format("the room is at the relay {}", place_.relay.shown()),
                  "To move it, first say: /room /close");
  const Result<> shell = open_shell(sharing.bare_terminal);
  Invitation invitation = place_;
  invitation.secret = members_.invite(sharing.rights, sharing.uses,
                                      std::chrono::system_clock::now() + sharing.expires);
  std::string text = fmt::format(
      "{}\n{}It lets {} in within {}, to watch and chat{}{}.\nOpen it in a browser, or run: rein "
      "join 'LINK'\n",
      invitation.link(), qr_code(invitation.link()),
      sharing.uses == 1 ? "one person" : fmt::format("{} people", sharing.uses),
      format_duration(sharing.expires),
      sharing.rights.empty() ? "" : ", with the rights: ", join(names_of(sharing.rights), ", "));
  if (own_relay_)
    text += fmt::format(
        "The relay is on this machine alone. From another, first run:\n  ssh -N -L "
        "{0}:127.0.0.1:{0} THIS-MACHINE\n"
        "Or run `rein relay` behind HTTPS where all can reach it, and pass --relay.\n",
        place_.relay.port);
  else if (!place_.relay.secure && !place_.relay.is_loopback())
    text += "This relay has no HTTPS, so the link works with `rein join`, and in no browser.\n";
  return shell ? text : text + shell.error().text();
}

Room::CommandReply Room::grant(Member& member, std::string_view rest) {
  const auto [name, words] = first_word(rest);
  const Rights rights = REIN_TRY(parse_rights(words));
  if (rights.empty())
    return fail("Write it as: /grant NAME RIGHTS",
                "There are prompt, act, approve, drive, all and owner.");
  Member& other = *REIN_TRY(members_.named(name));
  other.rights.insert(rights.begin(), rights.end());
  note(fmt::format("{} has granted {}: {}", member.name, other.name, join(names_of(rights), ", ")));
  publish();
  return "";
}

Room::CommandReply Room::revoke(Member& member, std::string_view rest) {
  const auto [name, words] = first_word(rest);
  Member& other = *REIN_TRY(members_.named(name));
  Rights lost = words.empty() || words == "all" ? other.rights : REIN_TRY(parse_rights(words));
  // Also revoke the rights that imply a revoked one.
  if (lost.contains(Right::prompt)) lost.insert(Right::act);
  if (other.rights.erase(Right::owner) > 0 && !lost.contains(Right::owner))
    other.rights = REIN_TRY(parse_rights("all"));
  std::erase_if(other.rights, [&](Right right) { return lost.contains(right); });
  note(fmt::format("{} has left {} {}", member.name, other.name,
                   other.rights.empty() ? "only to watch and chat"
                                        : "with: " + join(names_of(other.rights), ", ")));
  if (const std::size_t voided = members_.void_invitations_above(other); voided > 0)
    note(fmt::format("that voids {} with more rights", plural(voided, "open invitation")));
  enforce_rights(member.signature());
  return "";
}

Room::CommandReply Room::kick(Member& member, std::string_view rest) {
  const Member& other = *REIN_TRY(members_.named(rest));
  const Member gone = other;
  const std::string news = fmt::format(
      "{} has removed {}; the keys are new, and the open invitations void", member.name, gone.name);
  const std::string by = member.signature();
  members_.remove(other);  // `other` may be `member` itself.
  done_.erase(gone.fingerprint);
  offers_.drop_all_from(gone.name);
  handshakes_.disconnect(gone.fingerprint,
                         {{"type", "end"}, {"error", "the owner has removed you from the room"}});
  note(news);
  enforce_rights(by);
  return "";
}

Room::CommandReply Room::panic(Member& member, std::string_view /*rest*/) {
  ++panics_;
  members_.revoke_all();
  publish();
  stop_agent(member);
  typists_.clear();
  if (shell_) shell_->interrupt();
  note(fmt::format("{} has pressed the panic key: all grants are revoked, and the agent and the "
                   "shell interrupted",
                   member.name),
       Level::warn);
  return "";
}

Room::CommandReply Room::set_budget(Member& member, std::string_view rest) {
  const std::int64_t number = parse_integer(rest).value_or(-1);
  if (number < 0)
    return fail(fmt::format("a task has {}", plural(budget_, "command")),
                "To change that: /budget N");
  budget_ = static_cast<std::size_t>(number);
  note(fmt::format("{} gives each task {}", member.name, plural(budget_, "command")));
  publish();
  return "";
}

Room::CommandReply Room::set_size(Member& /*member*/, std::string_view rest) {
  SharedScreen::ScreenSize size;
  if (!shell_) return fail("no terminal is shared");
  if (!RE2::FullMatch(rest, R"((\d+)[ x]+(\d+))", &size.columns, &size.rows) || size.columns < 20 ||
      size.columns > 300 || size.rows < 5 || size.rows > 100)
    return fail("Write it as /size COLUMNS ROWS, from 20 by 5 to 300 by 100");
  shell_->resize(size);
  return "";
}

Room::CommandReply Room::end(Member& member, std::string_view /*rest*/) {
  cancel_turn(member.signature());
  if (shell_) shell_->interrupt();
  session_.announce(event::Notice{Level::info, "room: it is closed"});
  close("The owner has closed the room.");
  return "";
}

Room::CommandReply Room::offer(const Member& member, json::View message) {
  std::string bytes = REIN_TRY(from_base64(message["data"].text()));
  const FileOffer& one =
      *REIN_TRY(offers_.add(member.name, message["name"].text(), std::move(bytes)));
  note(fmt::format("{0} offers {1} ({2}). The owner can /accept {3} or /decline {3}", member.name,
                   one.name, format_size(one.bytes.size()), one.number));
  return "";
}

Room::CommandReply Room::accept(Member& member, std::string_view rest) {
  FileOffer offer = REIN_TRY(offers_.take(rest));
  note(fmt::format("{} has accepted {}", member.name, offer.name));
  accepted_.push(std::move(offer));
  return "";
}

Room::CommandReply Room::decline(Member& member, std::string_view rest) {
  const FileOffer offer = REIN_TRY(offers_.take(rest));
  note(fmt::format("{} has declined {}", member.name, offer.name));
  return "";
}

}  // namespace rein::rooms
