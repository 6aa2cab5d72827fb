#include "frontends/cli/interactive.hpp"

#include <csignal>

#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/terminal/startup_dialogs.hpp"
#include "frontends/terminal/terminal.hpp"
#include "session/model_choice.hpp"
#include "storage/session_catalog.hpp"
#include "storage/session_export.hpp"
#include "storage/session_file.hpp"

namespace rein::cli {
namespace {

using Kind = terminal::TerminalExit::Kind;

constexpr std::size_t most_listed = 200;

std::string age_of(WallTime time) {
  const auto minutes = static_cast<std::size_t>(
      std::max<long>(0, (std::chrono::system_clock::now() - time) / std::chrono::minutes(1)));
  if (minutes == 0) return "just now";
  if (minutes < 60) return plural(minutes, "minute") + " ago";
  return (minutes < 24UL * 60 ? plural(minutes / 60, "hour") : plural(minutes / 60 / 24, "day")) +
         " ago";
}

std::vector<Item> other_sessions(const storage::SessionCatalog& catalog,
                                 const SessionInfo& current) {
  std::vector<Item> items;
  for (const storage::ListedSession& one : catalog.of_project(current.cwd))
    if (one.id != current.id && items.size() < most_listed)
      items.push_back({one.id, excerpt(storage::preview_session(one.path).first_prompt, 80),
                       fmt::format("{} · {}", age_of(one.updated), one.id)});
  return items;
}

/// Returns the id of the next session. It must belong to this folder, whose settings are loaded.
Result<std::string> next_session(const terminal::TerminalExit& exit,
                                 const storage::SessionCatalog& catalog,
                                 const SessionInfo& current) {
  if (exit.kind == Kind::resume) {
    const storage::ListedSession found = REIN_TRY(catalog.find(exit.session));
    if (found.path == catalog.path_for(current.cwd, found.id)) return found.id;
    return fail("that session is of another folder",
                fmt::format("Run `rein --resume {}`.", found.id));
  }
  const std::string path = catalog.path_for(current.cwd, current.id);
  if (!os::exists(path)) return fail("there is nothing to fork yet");
  const storage::StoredSession transcript = REIN_TRY(storage::read_session_file(path));
  std::string id = random_id(12);
  REIN_TRY(os::replace_file(catalog.path_for(current.cwd, id),
                            storage::as_session_file({id, current.cwd}, transcript.entries),
                            os::private_file));
  return id;
}

}  // namespace

Result<std::string> pick_session(const Invocation& invocation) {
  if (invocation.print || invocation.json || !term::is_capable())
    return misuse("--resume needs an id here, since there is no terminal to pick one in",
                  "`rein sessions` lists them, and --continue takes the latest.");
  const storage::SessionCatalog catalog(config::Folders::from_environment().sessions());
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  std::vector<Item> items = other_sessions(catalog, {"", cwd});
  if (items.empty())
    return misuse("this folder has no session to resume",
                  "`rein sessions --all` lists those of every folder.");
  sigset_t mask{};
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  auto picked = [&] {
    os::Interrupts interrupts;
    return terminal::pick_one("Resume", std::move(items), interrupts.token());
  }();
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);  // `Interrupts` has blocked its signals.
  if (!picked) return std::unexpected(picked.error());
  return *picked ? Result<std::string>(**picked) : cancelled();
}

std::string history_file(const session::ProjectContext& context) {
  return fmt::format("{}/history/{}.jsonl", context.folders.state, fingerprint(context.cwd));
}

Result<ExitCode> run_interface(const Invocation& invocation, session::PreparedSession prepared,
                               std::optional<Command> first, os::Interrupts& interrupts,
                               const os::ShellDetacher& detacher, StandardStreams& terminal) {
  const std::shared_ptr<session::Project> project = prepared.project;
  const session::ProjectContext& context = project->context;
  const config::Settings& settings = context.loaded.settings;
  const storage::SessionCatalog catalog(context.folders.sessions());
  auto tty = REIN_TRY(term::RawTerminal::open());
  while (true) {
    const SessionInfo info = prepared.storage.info;
    session::SessionOptions next = prepared.options;
    terminal::TerminalOptions options{
        .history_file = invocation.no_session ? "" : history_file(context),
        .sessions = [&] { return other_sessions(catalog, info); },
        .resumed = prepared.storage.conversation.sequence > 0,
        .stored = !invocation.no_session,
        .bell = settings.bell.value_or(true),
        .show_hooks = settings.display_hooks == true};
    options.first_command = std::exchange(first, {});
    session::Session session =
        REIN_TRY(session::start_session(std::move(prepared), interrupts.token()));
    options.detach = [&] { return detach(session, invocation); };
    const terminal::TerminalExit exit =
        terminal::converse(*session.port, *tty, std::move(options), context.secrets, interrupts);
    if (exit.kind == Kind::detach) {
      tty.reset();
      terminal.err.line("\nIt goes on. To come back: rein attach " + info.id, term::Style::dim);
      return run_in_background(session, detacher, interrupts);
    }
    session.port.reset();
    const bool stored = os::exists(catalog.path_for(info.cwd, info.id));
    if (exit.kind == Kind::signal) return ExitCode::interrupted;
    if (exit.kind == Kind::exit || exit.kind == Kind::ended) {
      tty.reset();
      if (stored && !invocation.no_session)
        terminal.err.line("\nTo go on: rein --resume " + info.id, term::Style::dim);
      return ExitCode::finished;
    }

    project->context.loaded.settings.mode = exit.state.mode;
    next.plan = exit.state.planning;
    next.continue_latest = false;
    next.cwd = info.cwd;
    next.warm_up = true;
    const auto prepare = [&](std::string id) {
      next.resume = std::move(id);
      return session::prepare_session(next, project);
    };
    const auto id = next_session(exit, catalog, info);
    auto wanted = id ? prepare(*id) : std::unexpected(id.error());
    prepared = wanted ? std::move(*wanted) : REIN_TRY(prepare(stored ? info.id : ""));
    if (!wanted) prepared.notices.push_back({Level::warn, wanted.error().text()});
    term::RawTerminal::write("\r\n");
  }
}

}  // namespace rein::cli
