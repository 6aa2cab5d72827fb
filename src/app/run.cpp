#include <unistd.h>

#include "app/hosting.hpp"
#include "app/input.hpp"
#include "app/interactive.hpp"
#include "app/knowledge.hpp"
#include "app/lapsed_trust.hpp"
#include "app/model_choice.hpp"
#include "app/subcommands.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/reaper.hpp"
#include "print/client.hpp"
#include "protocol/calls.hpp"
#include "rpc/serve.hpp"
#include "term/tty.hpp"
#include "workspace/borrowed.hpp"
#include "workspace/host.hpp"

namespace rein::app {
namespace {

ExitCode exit_code_of(const event::RunEnd& end) {
  const bool misused = end.status == RunStatus::failed && end.why.cause == Cause::usage;
  return misused ? ExitCode::usage : exit_code(end.status);
}

/// The folder in it that stands for the working folder.
Result<std::string> new_worktree(const Invocation& invocation) {
  // Wrong settings leave no worktree behind, and git gets no keys.
  const Context project = REIN_TRY(load_context(invocation, REIN_TRY(working_folder(invocation))));
  const auto host = workspace::make_host({.root = project.cwd});
  REIN_TRY(require_guards(project));
  std::string there =
      REIN_TRY(workspace::borrow_worktree(*host, "rein-" + random_id(6), {}))->root();
  REIN_TRY(config::extend_trust(project.folders, config::repository_root(project.cwd),
                                config::repository_root(there)));
  return there;
}

/// Fills in the template or the skill that the command line names. What was piped in follows it,
/// and is neither a command nor an argument.
Result<> fill_in(command::Prompt& prompt, const Invocation& invocation, const Context& context,
                 term::Output& err) {
  const std::string& typed = invocation.prompt;
  const std::string name = split_command(typed).name;
  // A path such as /etc/hosts starts a prompt.
  if (!typed.starts_with('/') || name.empty() || name.contains('/')) return {};
  std::vector<event::Notice> faults;
  const auto filled = expand(own_commands(context, faults), typed);
  if (!filled) {
    faults.push_back({Level::warn, fmt::format("no template or skill is called /{}, so the model "
                                               "gets it as it is",
                                               excerpt(name, 40))});
    for (const event::Notice& fault : faults)
      err.line("rein: " + fault.message, term::Style::warning);
    return {};
  }
  prompt.text.replace(0, typed.size(), *filled);
  if (!trim(prompt.text).empty()) return {};
  return misuse(fmt::format("/{} makes an empty prompt", name), "Give it its arguments.");
}

/// What is wrong at the start is still told on the terminal.
Result<ExitCode> run_detached(const Invocation& invocation, Terminal& terminal) {
  os::drop_child_markers();
  const os::Tether tether = REIN_TRY(os::Tether::tie());
  Opened opened = REIN_TRY(open_session(invocation));
  const Context context = REIN_TRY(context_for(invocation, opened));
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  command::Prompt prompt =
      REIN_TRY(read_prompt(invocation, isatty(STDIN_FILENO) == 0, terminal.err, stop));
  if (trim(prompt.text).empty() && !prompt.images.empty())
    return misuse("there is no prompt", "Say what to do with the image.");
  REIN_TRY(fill_in(prompt, invocation, context, terminal.err));
  live::HostOptions hosting = hosting_of(invocation, context, opened);
  auto extensions = REIN_TRY(make_extensions(invocation, context, false));
  const auto session = start_session(
      REIN_TRY(assemble(invocation, context, std::move(opened), std::move(extensions), true, stop)),
      std::move(hosting), context);
  REIN_TRY(detach(*session, invocation, context));
  const auto events = session->attach(true);
  for (const Numbered& next : events->drain())
    if (const auto* notice = std::get_if<event::Notice>(&next.event);
        notice != nullptr && notice->level != Level::info)
      terminal.err.line("rein: " + notice->message, term::Style::warning);
  events->abandon();
  if (!trim(prompt.text).empty()) REIN_TRY(session->send(std::move(prompt)));
  const std::string& id = session->info().id;
  terminal.out.line(invocation.json ? json::dump(json::Object{{"session_id", id}}) : id);
  return go_on_alone(*session, tether, interrupts);
}

}  // namespace

Result<ExitCode> run_agent(const Invocation& invocation, Terminal& terminal) {
  if (invocation.detach && invocation.print)
    return misuse("-p waits for the answer, and --detach does not",
                  "Pass one of them; a one-word prompt follows `--`.");
  if (invocation.worktree) {
    Invocation there = invocation;
    there.cwd = REIN_TRY(new_worktree(invocation));
    there.worktree = false;
    terminal.err.line("rein: working in " + there.cwd, term::Style::dim);
    return run_agent(there, terminal);
  }
  if (invocation.detach) return run_detached(invocation, terminal);
  Opened opened = REIN_TRY(open_session(invocation));
  const ModelChoice earlier = opened.conversation.model.value_or(ModelChoice());
  Context context = REIN_TRY(load_context(invocation, opened.info.cwd, earlier.key_variable));
  if (REIN_TRY(offer_to_renew_trust(context, terminal.err)))
    context = REIN_TRY(load_context(invocation, opened.info.cwd, earlier.key_variable));
  const bool resumed = !opened.conversation.history.empty();

  const bool piped = isatty(STDIN_FILENO) == 0;
  const bool once = invocation.print || piped;
  std::optional<os::Tether> tether;  // For the terminal interface and its /detach.
  if (!once && !invocation.json && invocation.schema_file.empty() && term::is_capable())
    tether = REIN_TRY(os::Tether::tie());
  os::Interrupts interrupts;
  command::Prompt prompt =
      REIN_TRY(read_prompt(invocation, piped, terminal.err, interrupts.token()));
  if (trim(prompt.text).empty()) {
    if ((once && !resumed) || !prompt.images.empty())
      return misuse("there is no prompt", "Give one, as in: rein -p \"Explain this project\"");
    prompt.text = once ? "Go on with the task." : "";
  }
  const auto fill = [&](command::Prompt& one) {
    return fill_in(one, invocation, context, terminal.err);
  };
  if (!once) REIN_TRY(fill(prompt));

  if (tether)
    return run_interface(invocation, context, std::move(opened), std::move(prompt), interrupts,
                         *tether, terminal);

  context.loaded.settings.model =
      with_earlier_model(context.loaded.settings.model, opened.conversation.model);
  auto extensions = REIN_TRY(make_extensions(invocation, context, once));
  live::HostOptions hosting = hosting_of(invocation, context, opened);
  hosting.takes_prompts = !once;
  // A single run that is to leave nothing does not make rein's folders for a socket alone.
  hosting.listens =
      !invocation.no_session || !once || os::is_folder(os::parent_of(context.folders.runtime));
  agent::SessionSetup setup = REIN_TRY(assemble(invocation, context, std::move(opened),
                                                std::move(extensions), !once, interrupts.token()));
  setup.warm_up = prompt.text.empty() && !resumed;
  if (resumed)
    setup.notices.push_back(
        {Level::info, fmt::format("continuing session {} in {}", setup.info.id, setup.info.cwd)});
  const auto session = start_session(std::move(setup), std::move(hosting), context);
  const print::Screens screens{terminal.out, terminal.err};
  const auto view = invocation.json
                        ? print::make_json_view(screens, session->info())
                        : print::make_text_view(screens, invocation.schema_file.empty(),
                                                context.loaded.settings.display_hooks == true);
  const os::Fd keyboard = term::open_keyboard();
  term::LineReader lines(once ? keyboard.get() : STDIN_FILENO);
  print::Client client(*session, *view, screens, keyboard ? &lines : nullptr);

  if (once) return exit_code_of(client.only(std::move(prompt), fill, interrupts.token()));
  if (!prompt.text.empty()) client.prompt(std::move(prompt), interrupts.token());
  print::converse(client, *session, lines, screens, interrupts);
  client.close();
  return interrupts.token().stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

Result<ExitCode> run_rpc(const Invocation& invocation, Terminal& terminal) {
  Opened opened = REIN_TRY(open_session(invocation));
  const Context context = REIN_TRY(context_for(invocation, opened));
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  auto extensions = REIN_TRY(make_extensions(invocation, context, false));
  live::HostOptions hosting = hosting_of(invocation, context, opened);
  agent::SessionSetup setup =
      REIN_TRY(assemble(invocation, context, std::move(opened), std::move(extensions), true, stop));
  rpc::serve(*start_session(std::move(setup), std::move(hosting), context), STDIN_FILENO,
             terminal.out, stop);
  return stop.stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

}  // namespace rein::app
