#pragma once

#include <span>
#include <string_view>

#include "api/events.hpp"
#include "base/term/console.hpp"
#include "frontends/cli/command_line.hpp"
#include "session/project_context.hpp"

/// The `rein` program: it parses the command line, and runs a subcommand or opens a session for one
/// of the other front ends. The `*_command.cpp` and `*_commands.cpp` files implement the
/// subcommands that are declared here.
namespace rein::cli {

/// The exit codes are a promise to scripts; docs/cli.md lists them.
enum class ExitCode {
  finished = 0,
  failed = 1,
  usage = 2,
  unfinished = 3,
  blocked = 4,
  interrupted = 130
};

ExitCode exit_code(RunStatus status);

struct StandardStreams {
  term::Output out;
  term::Output err;
};

/// Loads the settings of the project that the command line names, and prints their warnings.
Result<session::ProjectContext> load_project(const Invocation& invocation, term::Output& err);

struct Subcommand {
  std::string_view name;
  std::string_view topic;    ///< Its line of `rein --help`.
  std::string_view actions;  ///< The words that may follow it, with spaces between.
  std::string_view operands;
  std::string_view summary;
  std::string_view example;
  bool reads_settings;
  Result<ExitCode> (*run)(const Invocation&, StandardStreams&);
};

std::span<const Subcommand> subcommands();
const Subcommand* find_subcommand(std::string_view name);

Result<ExitCode> run_agent(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_rpc(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_ps(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_attach(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_send(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_answer(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_stop(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_web(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_relay(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_share(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_join(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_acp(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_mcp(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_ext(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_init(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_check(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_trust(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_hook(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_doctor(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_models(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_eval(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_sandbox(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_completions(const Invocation& invocation, StandardStreams& terminal);
Result<ExitCode> run_sessions(const Invocation& invocation, StandardStreams& terminal);

}  // namespace rein::cli
