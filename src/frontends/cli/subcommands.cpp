#include "frontends/cli/subcommands.hpp"

#include <algorithm>
#include <array>

namespace rein::cli {
namespace {

constexpr auto table = std::to_array<Subcommand>({
    {"init", "Set up", "tool hook", "[tool [NAME] | hook [NAME]] [FLAGS]",
     "Write a starting agent file, WASM tool or hook", "init hook guard --lang rust", false,
     run_init},
    {"check", "Set up", "", "[FILE] [FLAGS]", "Check the settings, and show what they add up to",
     "check team.yaml", true, run_check},
    {"trust", "Set up", "", "[FLAGS]", "Trust this project's settings as they are now", "trust",
     false, run_trust},
    {"hook", "Extend", "test", "test [EVENT] [FILE.yaml] [FLAGS]",
     "Feed hooks a sample event, and show verdict and time",
     R"(hook test preToolCall --input '{"command": "rm -rf /"}')", true, run_hook},
    {"doctor", "Set up", "", "[FILE] [FLAGS]", "Say what works on this machine, and what to fix",
     "doctor --provider ollama", true, run_doctor},
    {"models", "Set up", "unload", "[unload] [FILE.yaml] [FLAGS]",
     "List the models within reach, or unload the local one", "models --json", true, run_models},
    {"eval", "Try", "", "[TASK | FOLDER...] [FILE.yaml] [FLAGS]",
     "Measure how many tasks a model finishes",
     "eval --provider ollama --model qwen3.5:4b --only easy", true, run_eval},
    {"sandbox", "Try", "status run shell start stop save load list",
     "[FLAGS] [FILE.yaml] status | run CMD | shell | start | stop | save [NAME] | load [NAME | "
     "FILE] | list",
     "Try the sandbox by hand, or keep and save a container", "sandbox run 'touch ~/outside'", true,
     run_sandbox},
    {"sessions", "Sessions", "list show export rm",
     "[list | show ID | export ID | rm ID...] [FLAGS]", "List, show, export or remove sessions",
     "sessions export 4f7k > transcript.md", false, run_sessions},
    {"ps", "Sessions", "", "[FLAGS]", "List the running sessions, those that wait for you first",
     "ps --json", false, run_ps},
    {"attach", "Sessions", "", "[ID] [FLAGS]", "Open a running session in this terminal",
     "attach 4f7k", false, run_attach},
    {"send", "Sessions", "", "ID TEXT [FLAGS]", "Give a session a prompt",
     "send 4f7k --wait 'Now run the tests'", false, run_send},
    {"answer", "Sessions", "", "ID ASK_ID allow | always | deny [REASON] | TEXT",
     "Answer a session's question", "answer 4f7k x81m2p0q allow", false, run_answer},
    {"stop", "Sessions", "", "ID...", "End running sessions", "stop 4f7k", false, run_stop},
    {"web", "Sessions", "", "[FILE.yaml] [FLAGS]", "Serve a page that supervises all sessions",
     "web --port 8000", true, run_web},
    {"share", "Rooms", "", "[ID] [FILE.yaml] [FLAGS]",
     "Invite someone into a session's encrypted room", "share --relay https://relay.example.com",
     true, run_share},
    {"join", "Rooms", "", "INVITE [FLAGS]", "Enter a room",
     "join --name sam 'https://relay.example.com/#…'", false, run_join},
    {"relay", "Rooms", "", "[FLAGS]", "Carry rooms' frames, without being able to read them",
     "relay --listen 0.0.0.0", false, run_relay},
    {"ext", "Extend", "list install remove enable disable logs",
     "[list | install FOLDER|URL | remove NAME | enable NAME | disable NAME | logs NAME] [FLAGS]",
     "List, install or switch extensions", "ext install ./audit-log", false, run_ext},
    {"mcp", "Extend", "list add remove test login logout",
     "[FLAGS] [list | add NAME URL | add NAME -- COMMAND... | remove NAME | test [NAME] | login "
     "NAME | logout NAME]",
     "Add, list, test or sign in to MCP servers",
     "mcp add files -- npx -y @modelcontextprotocol/server-filesystem .", true, run_mcp},
    {"acp", "Serve", "", "[FILE.yaml] [FLAGS]", "Serve an editor over the Agent Client Protocol",
     "acp team.yaml", true, run_acp},
    {"rpc", "Serve", "", "[FILE.yaml] [FLAGS]",
     "Take commands on stdin, and write events to stdout",
     R"(rpc <<< '{"type": "prompt", "text": "Explain this project"}')", true, run_rpc},
    {"completions", "Set up", "bash zsh fish", "bash | zsh | fish", "Print a shell's completions",
     "completions fish | source", false, run_completions},
});

}  // namespace

ExitCode exit_code(RunStatus status) {
  switch (status) {
    case RunStatus::completed:
      return ExitCode::finished;
    case RunStatus::unfinished:
      return ExitCode::unfinished;
    case RunStatus::failed:
      return ExitCode::failed;
    case RunStatus::blocked:
      return ExitCode::blocked;
    case RunStatus::cancelled:
      return ExitCode::interrupted;
  }
  std::unreachable();
}

Result<session::ProjectContext> load_project(const Invocation& invocation, term::Output& err) {
  session::ProjectContext context =
      REIN_TRY(session::load_context(invocation, REIN_TRY(session::working_folder(invocation))));
  for (const std::string& warning : context.loaded.warnings)
    err.report("rein: " + warning, term::Style::warning);
  return context;
}

std::span<const Subcommand> subcommands() { return table; }

const Subcommand* find_subcommand(std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Subcommand::name);
  return found == table.end() ? nullptr : found;
}

}  // namespace rein::cli
