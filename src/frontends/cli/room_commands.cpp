// The `rein share`, `rein join` and `rein relay` subcommands.

#include <sys/resource.h>
#include <unistd.h>

#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/rooms/join.hpp"
#include "frontends/rooms/member_client.hpp"
#include "frontends/rooms/room.hpp"

namespace rein::cli {
namespace {

using json::View;

Result<ExitCode> visit(rooms::JoinOptions pass, StandardStreams& terminal,
                       const std::stop_token& stop) {
  auto tty = REIN_TRY(term::RawTerminal::open());
  const auto final_message = rooms::join_in_terminal(std::move(pass), *tty, stop);
  tty.reset();
  if (!REIN_TRY(final_message).empty()) terminal.err.line(*final_message, term::Style::dim);
  return stop.stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

/// Returns the named session, else the one that runs in this folder, else an empty string.
Result<std::string> session_to_share(const ipc::SessionDirectory& directory,
                                     const Invocation& invocation) {
  if (invocation.words.size() > 1)
    return misuse("`share` takes one session", "`rein ps` lists them.");
  if (!invocation.words.empty()) return directory.find(invocation.words.front());
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  std::vector<std::string> here;
  for (const View one : directory.summaries())
    if (one["cwd"].text() == cwd) here.push_back(one["session_id"].string());
  // Flags such as --mode need a new session, since a running one would ignore them.
  if (here.empty() || !invocation.lasting_flags.empty()) return "";
  if (here.size() == 1) return here.front();
  return misuse(fmt::format("{} sessions run in this folder", here.size()),
                "Name one; `rein ps` lists them.");
}

Result<std::string> invite(ipc::SocketClient& link, const std::string& flags,
                           const std::stop_token& stop) {
  const json::Value response =
      REIN_TRY(link.command({{"type", "command"}, {"text", "/share " + flags}, {"by", "cli"}}, stop,
                            after(std::chrono::minutes(5))));
  return View(response)["text"].string();
}

std::string link_in(const std::string& invitation) {
  return invitation.substr(0, invitation.find('\n'));
}

}  // namespace

Result<ExitCode> run_share(const Invocation& invocation, StandardStreams& terminal) {
  const std::string flags = join(invocation.room.share_flags, " ");
  REIN_TRY(rooms::ShareOptions::parse(flags));
  REIN_TRY(rooms::load_cryptography());
  const ipc::SessionDirectory directory = directory_for(invocation);
  std::string id = REIN_TRY(session_to_share(directory, invocation));
  if (!invocation.words.empty() && !invocation.lasting_flags.empty())
    return misuse("a session that is named keeps its own settings",
                  "Leave out the id, or the flags for a new session.");
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  const bool fresh = id.empty();
  if (fresh)
    id = REIN_TRY(
        directory.usual.start({"--cwd=" + REIN_TRY(session::working_folder(invocation))}, stop));
  ipc::SocketClient link = REIN_TRY(directory.wake(id, {{"type", "watch"}}, stop)).link;
  const auto invitation = invite(link, flags, stop);
  if (!invitation && fresh) std::ignore = directory.stop(id);
  REIN_TRY(invitation);
  if (invocation.json) {
    terminal.out.data(json::dump(json::Object{{"session_id", id}, {"link", link_in(*invitation)}}) +
                      '\n');
    return ExitCode::finished;
  }
  terminal.out.line(trim(*invitation));
  if (term::is_capable()) {
    terminal.out.line(link_in(*invitation));  // Repeat the link, which scrolls off a small screen.
    terminal.out.line("Scroll up for its QR code.", term::Style::dim);
    auto own = REIN_TRY(rooms::Invitation::parse(
        link_in(REIN_TRY(invite(link, "--rights=owner --expires=1m", stop)))));
    const auto panic = [&]() -> Result<> {
      REIN_TRY(REIN_TRY(directory.connect(id))
                   .command({{"type", "command"}, {"text", "/panic"}, {"by", "cli"}}, stop));
      return {};
    };
    REIN_TRY(visit({std::move(own), {}, os::env("USER"), panic}, terminal, stop));
  }
  terminal.err.line(fmt::format("The room lasts until /close, or: rein stop {}", id),
                    term::Style::dim);
  return ExitCode::finished;
}

Result<ExitCode> run_join(const Invocation& invocation, StandardStreams& terminal) {
  if (invocation.words.size() != 1)
    return misuse("`join` takes one invitation", "Give the link, in quotes.");
  REIN_TRY(rooms::load_cryptography());
  rooms::Invitation invitation = REIN_TRY(rooms::Invitation::parse(invocation.words.front()));
  if (!invocation.json && !term::is_capable())
    return misuse("`join` needs a terminal", "A script can pass --json.");
  rooms::KeyPair identity =
      REIN_TRY(rooms::lasting_identity(config::Folders::from_environment().state));
  rooms::JoinOptions pass{std::move(invitation), std::move(identity),
                          invocation.room.name.empty() ? os::env("USER") : invocation.room.name};
  os::Interrupts interrupts;
  if (!invocation.json) return visit(std::move(pass), terminal, interrupts.token());
  REIN_TRY(
      rooms::join_in_line_mode(std::move(pass), STDIN_FILENO, terminal.out, interrupts.token()));
  return ExitCode::finished;
}

Result<ExitCode> run_relay(const Invocation& invocation, StandardStreams& terminal) {
  REIN_TRY(rooms::load_cryptography());
  const std::string address = REIN_TRY(listen_address(invocation));
  auto listener = os::listen_on(address, invocation.web.port);
  if (!listener)
    return fail(listener.error().message, "Pick another with --port; 0 is any free one.");
  const net::Url own{.host = address, .port = os::port_of(*listener)};
  // Each connection takes four file descriptors, and the usual limit is 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  os::Interrupts interrupts;
  const rooms::Relay relay(std::move(*listener), invocation.room.most_rooms);
  if (!invocation.json)
    terminal.err.line(
        "Give this address, or that of a proxy with HTTPS before it, to `rein share --relay`. "
        "Browsers need HTTPS off loopback.",
        term::Style::dim);
  terminal.out.line(invocation.json
                        ? json::dump(json::Object{{"url", own.shown()}, {"port", own.port}})
                        : own.shown());
  os::Poller(interrupts.token()).wait({}, never);
  return ExitCode::interrupted;
}

}  // namespace rein::cli
