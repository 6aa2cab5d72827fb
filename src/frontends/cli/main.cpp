#include <unistd.h>

#include "frontends/cli/subcommands.hpp"
#include "frontends/rooms/rooms_plugin.hpp"
#include "session/open_session.hpp"

namespace {

using namespace rein;

Result<cli::ExitCode> dispatch(std::vector<std::string> arguments, cli::StandardStreams& terminal) {
  cli::Invocation invocation = REIN_TRY(cli::parse_command_line(std::move(arguments)));
  if (!invocation.help.empty()) {
    terminal.out.text(invocation.help);
    return cli::ExitCode::finished;
  }
  invocation.plugin = [](const session::ProjectContext& context) {
    return rooms::make_plugin(
        {ipc::SocketRegistry(context.folders.runtime), context.loaded.settings.relay.value_or("")});
  };
  const cli::Subcommand* subcommand = cli::find_subcommand(invocation.subcommand);
  return (subcommand != nullptr ? subcommand->run : cli::run_agent)(invocation, terminal);
}

cli::ExitCode report(const Error& error, term::Output& err) {
  if (error.cause == Cause::cancelled) return cli::ExitCode::interrupted;
  err.report("rein: " + error.text(), term::Style::error);
  return error.cause == Cause::usage ? cli::ExitCode::usage : cli::ExitCode::failed;
}

}  // namespace

int main(int argc, char** argv) {
  session::initialize_process(argc, argv);
  cli::StandardStreams terminal{term::Output(STDOUT_FILENO), term::Output(STDERR_FILENO)};
  auto code = catching([&] { return dispatch({argv + 1, argv + argc}, terminal); });
  // Fail if stdout could not be written.
  if (code && !terminal.out.state()) code = std::unexpected(terminal.out.state().error());
  return static_cast<int>(code ? *code : report(code.error(), terminal.err));
}
