#include <unistd.h>

#include "app/subcommands.hpp"
#include "local/supervisor.hpp"
#include "os/signals.hpp"
#include "sandbox/keeper.hpp"

namespace {

using namespace rein;

Result<app::ExitCode> dispatch(std::vector<std::string> arguments, app::Terminal& terminal) {
  const app::Invocation invocation = REIN_TRY(app::parse_command_line(std::move(arguments)));
  if (!invocation.help.empty()) {
    terminal.out.text(invocation.help);
    return app::ExitCode::finished;
  }
  const app::Subcommand* subcommand = app::find_subcommand(invocation.subcommand);
  return (subcommand != nullptr ? subcommand->run : app::run_agent)(invocation, terminal);
}

app::ExitCode report(const Error& error, term::Output& err) {
  if (error.cause == Cause::cancelled) return app::ExitCode::interrupted;
  err.line("rein: " + error.text(), term::Style::error);
  return error.cause == Cause::usage ? app::ExitCode::usage : app::ExitCode::failed;
}

}  // namespace

int main(int argc, char** argv) {
  os::prepare_process();
  if (argc == 2 && argv[1] == sandbox::keeper_flag) sandbox::keep_sandbox();
  if (argc == 2 && argv[1] == local::supervisor_flag) {
    local::supervise_model_server();
    return 0;
  }
  app::Terminal terminal{term::Output(STDOUT_FILENO), term::Output(STDERR_FILENO)};
  auto code = catching([&] { return dispatch({argv + 1, argv + argc}, terminal); });
  // An answer that did not arrive is no success.
  if (code && !terminal.out.state()) code = std::unexpected(terminal.out.state().error());
  return static_cast<int>(code ? *code : report(code.error(), terminal.err));
}
