#include <unistd.h>

#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/random_id.hpp"
#include "base/term/raw_mode.hpp"
#include "base/text.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/cli/first_run.hpp"
#include "frontends/cli/interactive.hpp"
#include "frontends/cli/prompt_input.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/trust_prompt.hpp"
#include "frontends/print/session_driver.hpp"
#include "frontends/rpc/rpc_server.hpp"
#include "session/model_choice.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/subagent_workspace.hpp"

namespace rein::cli {
namespace {

ExitCode exit_code_of(const event::RunEnd& end) {
  const bool misused = end.status == RunStatus::failed && end.why.cause == Cause::usage;
  return misused ? ExitCode::usage : exit_code(end.status);
}

/// Creates a worktree, and returns the folder in it that corresponds to the working folder.
Result<std::string> new_worktree(const Invocation& invocation, term::Output& err) {
  // Load the settings first, so that an error leaves no worktree behind and git inherits no keys.
  const session::ProjectContext project =
      REIN_TRY(session::load_context(invocation, REIN_TRY(session::working_folder(invocation))));
  const auto host = workspace::make_host({.root = project.cwd});
  if (!REIN_TRY(offer_to_renew_trust(project, err))) REIN_TRY(session::require_guards(project));
  std::string there =
      REIN_TRY(workspace::borrow_worktree(*host, "rein-" + random_id(6), {}))->root();
  REIN_TRY(config::extend_trust(project.folders, config::repository_root(project.cwd),
                                config::repository_root(there)));
  return there;
}

/// The command line may name a slash command. What was piped in then follows that command's prompt.
Command first_command(command::Prompt prompt, const Invocation& invocation) {
  const std::string& typed = invocation.prompt;
  if (!is_slash_command(typed)) return prompt;
  return command::Request{command::Slash{.text = typed,
                                         .images = std::move(prompt.images),
                                         .piped = prompt.text.substr(typed.size()),
                                         .or_prompt = true}};
}

/// Start-up errors are still reported on the terminal.
Result<ExitCode> run_detached(const Invocation& invocation, StandardStreams& terminal) {
  os::drop_child_markers();
  const os::ShellDetacher detacher = REIN_TRY(os::ShellDetacher::tie());
  session::PreparedSession prepared = REIN_TRY(session::prepare_session(invocation));
  if (REIN_TRY(offer_to_renew_trust(prepared.project->context, terminal.err)))
    REIN_TRY(session::reload_settings(prepared));
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  command::Prompt prompt =
      REIN_TRY(read_prompt(invocation, isatty(STDIN_FILENO) == 0, terminal.err, stop));
  if (trim(prompt.text).empty() && !prompt.images.empty())
    return misuse("there is no prompt", "Say what to do with the image.");
  prepared.options.answer_schema = REIN_TRY(read_schema(invocation.schema_file));
  const session::Session session = REIN_TRY(session::start_session(std::move(prepared), stop));
  REIN_TRY(detach(session, invocation));
  const auto events = session->attach(true);
  for (const Numbered& next : events->drain())
    if (const auto* notice = std::get_if<event::Notice>(&next.event);
        notice != nullptr && notice->level != Level::info)
      terminal.err.line("rein: " + notice->message, term::Style::warning);
  events->abandon();
  if (!trim(prompt.text).empty())
    REIN_TRY(session->send(first_command(std::move(prompt), invocation)));
  const std::string& id = session->info().id;
  terminal.out.line(invocation.json ? json::dump(json::Object{{"session_id", id}}) : id);
  return run_in_background(session, detacher, interrupts);
}

}  // namespace

Result<ExitCode> run_agent(const Invocation& invocation, StandardStreams& terminal) {
  if (invocation.detach && invocation.print)
    return misuse("-p waits for the answer, and --detach does not",
                  "Pass one of them; a one-word prompt follows `--`.");
  if (invocation.pick_session) {
    Invocation picked = invocation;
    picked.resume = REIN_TRY(pick_session(invocation));
    picked.pick_session = false;
    return run_agent(picked, terminal);
  }
  if (invocation.worktree) {
    Invocation there = invocation;
    there.cwd = REIN_TRY(new_worktree(invocation, terminal.err));
    there.worktree = false;
    terminal.err.line("rein: working in " + there.cwd, term::Style::dim);
    return run_agent(there, terminal);
  }
  if (invocation.detach) return run_detached(invocation, terminal);
  session::PreparedSession prepared = REIN_TRY(session::prepare_session(invocation));
  const session::ProjectContext& context = prepared.project->context;
  if (REIN_TRY(offer_to_renew_trust(context, terminal.err)))
    REIN_TRY(session::reload_settings(prepared));
  const bool resumed = !prepared.storage.conversation.history.empty();
  const bool piped = isatty(STDIN_FILENO) == 0;
  const bool once = invocation.print || piped;
  std::optional<os::ShellDetacher> detacher;  // For the terminal interface and its /detach.
  if (!once && !invocation.json && invocation.schema_file.empty() && term::is_capable())
    detacher = REIN_TRY(os::ShellDetacher::tie());
  os::Interrupts interrupts;
  command::Prompt prompt =
      REIN_TRY(read_prompt(invocation, piped, terminal.err, interrupts.token()));
  if (trim(prompt.text).empty()) {
    if ((once && !resumed) || !prompt.images.empty())
      return misuse("there is no prompt", "Give one, as in: rein -p \"Explain this project\"");
    prompt.text = once ? "Go on with the task." : "";
  }
  std::optional<Command> first;
  if (!prompt.text.empty()) first = first_command(std::move(prompt), invocation);
  prepared.options.single_prompt = once;
  prepared.options.warm_up = !first;
  prepared.options.answer_schema = REIN_TRY(read_schema(invocation.schema_file));
  if (detacher) {
    REIN_TRY(offer_model_setup(prepared, terminal.err, interrupts.token()));
    return run_interface(invocation, std::move(prepared), std::move(first), interrupts, *detacher,
                         terminal);
  }

  const SessionInfo& info = prepared.storage.info;
  if (resumed)
    prepared.notices.push_back(
        {Level::info, fmt::format("continuing session {} in {}", info.id, info.cwd)});
  const session::Session session =
      REIN_TRY(session::start_session(std::move(prepared), interrupts.token()));
  const print::OutputStreams screens{terminal.out, terminal.err};
  const auto view = invocation.json
                        ? print::make_json_view(screens, session->info())
                        : print::make_text_view(screens, invocation.schema_file.empty(),
                                                context.loaded.settings.display_hooks == true);
  const os::Fd keyboard = term::open_keyboard();
  term::LineReader lines(once ? keyboard.get() : STDIN_FILENO);
  print::SessionDriver client(*session.port, *view, screens, keyboard ? &lines : nullptr);

  if (once) return exit_code_of(client.run_only(std::move(*first), interrupts.token()));
  if (first) client.run(std::move(*first), interrupts.token());
  print::converse(client, lines, screens, interrupts);
  client.close();
  return interrupts.token().stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

Result<ExitCode> run_rpc(const Invocation& invocation, StandardStreams& terminal) {
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  const session::Session session = REIN_TRY(session::open_session(invocation, stop));
  rpc::serve(*session.port, STDIN_FILENO, terminal.out, stop);
  if (stop.stop_requested()) return ExitCode::interrupted;
  REIN_TRY(session::require_guards(session.context()));
  return ExitCode::finished;
}

}  // namespace rein::cli
