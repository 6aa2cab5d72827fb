// The `rein attach` subcommand.

#include <unistd.h>

#include "base/text.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/cli/interactive.hpp"
#include "frontends/print/session_driver.hpp"
#include "frontends/terminal/terminal.hpp"
#include "session/ipc/remote_session.hpp"
#include "storage/session_file.hpp"

namespace rein::cli {
namespace {

using json::View;

/// Without an id, picks the only running session, or else the only one in this folder.
Result<std::string> chosen_session(const ipc::SessionDirectory& directory,
                                   const Invocation& invocation) {
  if (invocation.words.size() > 1)
    return misuse("`attach` takes one session", "`rein ps` lists them.");
  if (!invocation.words.empty()) return directory.find(invocation.words.front());
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  const json::Array all = directory.summaries();
  std::vector<std::string> fitting;
  for (const View one : all)
    if (all.size() == 1 || one["cwd"].text() == cwd) fitting.push_back(one["session_id"].string());
  if (fitting.size() == 1) return fitting.front();
  if (all.empty())
    return misuse("no session is running", "`rein --continue` goes on with this folder's latest.");
  return misuse(fmt::format("{} sessions are running", all.size()),
                "Name one; `rein ps` lists them.");
}

Result<ExitCode> print_events(ipc::SocketClient link, std::size_t after, term::Output& out,
                              const std::stop_token& stop) {
  REIN_TRY(link.command({{"type", "follow"}, {"after", after}}, stop));
  // The replay may hold an earlier process's `session_end`, so read until the socket closes.
  for (std::string last; out.state();) {
    auto line = link.next_line(never, stop);
    if (!line && line.error().cause != Cause::unreachable) return std::unexpected(line.error());
    if (!line && View(json::parse(last).value_or(nullptr))["event"].text() != "session_end")
      return fail("the session's events broke off",
                  "Go on with --after and the last sequence number.");
    if (!line) break;
    out.data((last = std::move(*line)) + '\n');
  }
  return ExitCode::finished;
}

Result<std::vector<Entry>> stored_entries(const storage::SessionCatalog& catalog,
                                          const std::string& id) {
  const auto stored = catalog.find(id);
  if (!stored) return fail("the session has stored nothing");
  return REIN_TRY(storage::read_session_file(stored->path)).entries;
}

ExitCode converse_in_lines(SessionPort& session, os::Interrupts& interrupts,
                           StandardStreams& terminal) {
  const print::OutputStreams screens{terminal.out, terminal.err};
  const auto view = print::make_text_view(screens, true, false);
  term::LineReader lines(STDIN_FILENO);
  print::SessionDriver client(session, *view, screens, &lines);
  print::converse(client, lines, screens, interrupts);
  client.close();
  return ExitCode::finished;
}

}  // namespace

Result<ExitCode> run_attach(const Invocation& invocation, StandardStreams& terminal) {
  if (invocation.after && !invocation.json) return misuse("--after is for --json", "Add that.");
  if (!invocation.json && isatty(STDIN_FILENO) == 0)
    return misuse("`attach` needs a terminal",
                  "A script can use `rein attach --json` and `rein send`.");
  const ipc::SessionDirectory directory = directory_for({});
  const std::string id = REIN_TRY(chosen_session(directory, invocation));
  os::Interrupts interrupts;
  auto [link, summary] = REIN_TRY(directory.wake(id, {{"type", "watch"}}, interrupts.token()));
  if (invocation.json)
    return print_events(std::move(link), invocation.after.value_or(0), terminal.out,
                        interrupts.token());

  const SessionInfo info{id, View(summary)["cwd"].string()};
  // The settings only affect the display and the user's own commands, so errors in them are
  // ignored.
  const session::ProjectContext context =
      session::load_context({}, info.cwd)
          .value_or(session::ProjectContext{config::Folders::from_environment(), info.cwd});
  const std::string name = fmt::format("terminal {}", getpid());
  std::atomic<bool> died = false;
  const auto session = ipc::remote_session(
      std::move(link),
      {info, name, [&] { return stored_entries(directory.catalog, id); }, [&] { died = true; }});
  if (!term::is_capable()) return converse_in_lines(*session, interrupts, terminal);
  auto tty = REIN_TRY(term::RawTerminal::open());
  const terminal::TerminalExit departure = terminal::converse(
      *session, *tty,
      {.history_file = View(summary)["stored"].is_true() ? history_file(context) : "",
       .name = name,
       .attached = true,
       .bell = context.loaded.settings.bell.value_or(true),
       .show_hooks = context.loaded.settings.display_hooks == true},
      context.secrets, interrupts);
  tty.reset();
  if (died) return ExitCode::failed;
  using Kind = terminal::TerminalExit::Kind;
  if (departure.kind == Kind::signal) return ExitCode::interrupted;
  terminal.err.line(
      departure.kind == Kind::ended
          ? "\nThe session has ended."
          : fmt::format("\nIt goes on. To come back: rein attach {0}; to end it: rein stop {0}",
                        id),
      term::Style::dim);
  return ExitCode::finished;
}

}  // namespace rein::cli
