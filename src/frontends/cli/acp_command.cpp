// The `rein acp` subcommand.

#include <unistd.h>

#include "base/os/linux/signals.hpp"
#include "base/term/raw_mode.hpp"
#include "frontends/acp/acp_server.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/cli/first_run.hpp"
#include "frontends/cli/subcommands.hpp"
#include "session/model_choice.hpp"

namespace rein::cli {
namespace {

/// Each session reads the settings of its own folder, as a terminal there would.
Result<acp::EditorSession> open_for_editor(session::SessionOptions options,
                                           acp::SessionRequest request,
                                           const std::stop_token& stop) {
  options.cwd = request.cwd;
  options.resume = request.resume;
  std::ranges::move(request.added_folders, std::back_inserter(options.added_folders));
  if (!request.servers.empty()) options.settings.mcp_servers = std::move(request.servers);
  options.buffers = std::move(request.buffers);
  options.warm_up = true;
  session::PreparedSession prepared = REIN_TRY(session::prepare_session(std::move(options)));
  const session::ProjectContext& context = prepared.project->context;
  if (request.can_set_up && needs_model_setup(prepared) &&
      !REIN_TRY(session::choose_provider(context.loaded.settings.model, context.secrets, stop))
           .endpoint)
    return fail("no model is set up yet", "Choose one with `rein acp --login`.", Cause::blocked);
  acp::EditorSession ready{.borrowed = prepared.project,
                           .models =
                               [&project = *prepared.project](const std::stop_token& token) {
                                 return session::model_items(project.context,
                                                             project.extension_models, token);
                               },
                           .profiles = session::profile_items(context),
                           .loosest_mode = context.loaded.policy_mode.value_or(Mode::yolo),
                           .max_turns = context.loaded.settings.turn_limit(),
                           .show_hooks = context.loaded.settings.display_hooks == true};
  ready.session = REIN_TRY(session::start_session(std::move(prepared), stop)).port;
  return ready;
}

/// An editor runs this in a terminal of its own, and then asks for a session again.
Result<ExitCode> log_in(const Invocation& invocation, StandardStreams& terminal) {
  if (isatty(STDIN_FILENO) == 0 || !term::is_capable())
    return misuse("--login needs a terminal", "Or set `provider` and `model` in the agent file.");
  const session::ProjectContext context =
      REIN_TRY(session::load_context(invocation, REIN_TRY(session::working_folder(invocation))));
  os::Interrupts interrupts;
  REIN_TRY(set_up_model(context, terminal.err, interrupts.token()));
  return ExitCode::finished;
}

}  // namespace

Result<ExitCode> run_acp(const Invocation& invocation, StandardStreams& terminal) {
  if (invocation.login) return log_in(invocation, terminal);
  // Only warn here: editors show a session's error, but seldom the stderr of an agent that exited.
  const auto context =
      session::load_context(invocation, REIN_TRY(session::working_folder(invocation)));
  if (!context) terminal.err.report("rein: " + context.error().text(), term::Style::warning);
  const config::Settings settings = context ? context->loaded.settings : config::Settings();
  const std::string name = settings.acp_name.empty() ? "rein" : settings.acp_name;
  if (isatty(STDIN_FILENO) != 0)
    terminal.err.line("rein: `rein acp` is meant to be started by an editor. Press Ctrl-D to exit.",
                      term::Style::dim);
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  acp::serve({name, settings.acp_title.empty() ? name : settings.acp_title,
              storage::SessionCatalog(config::Folders::from_environment().sessions()),
              [&](acp::SessionRequest request) {
                return open_for_editor(invocation, std::move(request), stop);
              },
              session::remove_session},
             STDIN_FILENO, terminal.out, stop);
  return stop.stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

}  // namespace rein::cli
