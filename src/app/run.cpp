#include <unistd.h>

#include "app/assemble.hpp"
#include "app/input.hpp"
#include "app/interactive.hpp"
#include "app/model_choice.hpp"
#include "app/subcommands.hpp"
#include "base/text.hpp"
#include "print/client.hpp"
#include "rpc/serve.hpp"
#include "term/tty.hpp"

namespace rein::app {
namespace {

ExitCode exit_code(const event::RunEnd& end) {
  switch (end.status) {
    case RunStatus::completed:
      return ExitCode::finished;
    case RunStatus::unfinished:
      return ExitCode::unfinished;
    case RunStatus::failed:
      return end.why.cause == Cause::usage ? ExitCode::usage : ExitCode::failed;
    case RunStatus::blocked:
      return ExitCode::blocked;
    case RunStatus::cancelled:
      return ExitCode::interrupted;
  }
  std::unreachable();
}

}  // namespace

Result<ExitCode> run_agent(const Invocation& invocation, Terminal& terminal) {
  Opened opened = REIN_TRY(open_session(invocation));
  const ModelChoice earlier = opened.conversation.model.value_or(ModelChoice());
  Context context = REIN_TRY(load_context(invocation, opened.info.cwd, earlier.key_variable));
  const bool resumed = !opened.conversation.history.empty();

  os::Interrupts interrupts;
  const bool piped = isatty(STDIN_FILENO) == 0;
  const bool once = invocation.print || piped;
  command::Prompt prompt =
      REIN_TRY(read_prompt(invocation, piped, terminal.err, interrupts.token()));
  if (trim(prompt.text).empty()) {
    if ((once && !resumed) || !prompt.images.empty())
      return misuse("there is no prompt", "Give one, as in: rein -p \"Explain this project\"");
    prompt.text = once ? "Go on with the task." : "";
  }

  if (!once && !invocation.json && invocation.schema_file.empty() && term::is_capable())
    return run_interface(invocation, context, std::move(opened), std::move(prompt), interrupts,
                         terminal);

  context.loaded.settings.model =
      with_earlier_model(context.loaded.settings.model, opened.conversation.model);
  auto extensions = REIN_TRY(make_extensions(invocation, context, once));
  agent::SessionSetup setup = REIN_TRY(assemble(invocation, context, std::move(opened),
                                                std::move(extensions), !once, interrupts.token()));
  setup.warm_up = prompt.text.empty() && !resumed;
  if (resumed)
    setup.notices.push_back(
        {Level::info, fmt::format("continuing session {} in {}", setup.info.id, setup.info.cwd)});
  const auto session = agent::make_session(std::move(setup), context.secrets);
  const print::Screens screens{terminal.out, terminal.err};
  const auto view = invocation.json
                        ? print::make_json_view(screens, session->info())
                        : print::make_text_view(screens, invocation.schema_file.empty(),
                                                context.loaded.settings.display_hooks == true);
  const os::Fd keyboard = term::open_keyboard();
  term::LineReader lines(once ? keyboard.get() : STDIN_FILENO);
  print::Client client(*session, *view, screens, keyboard ? &lines : nullptr);

  if (once) return exit_code(client.only(std::move(prompt), interrupts.token()));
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
  agent::SessionSetup setup =
      REIN_TRY(assemble(invocation, context, std::move(opened), std::move(extensions), true, stop));
  rpc::serve(*agent::make_session(std::move(setup), context.secrets), STDIN_FILENO, terminal.out,
             stop);
  return stop.stop_requested() ? ExitCode::interrupted : ExitCode::finished;
}

}  // namespace rein::app
