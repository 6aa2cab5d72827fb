// The `rein sandbox` subcommand. `run`, `shell` and `status` are here; `manage` has the other
// actions.

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/signals.hpp"
#include "base/suggestion.hpp"
#include "base/term/pty.hpp"
#include "base/text.hpp"
#include "frontends/cli/sandbox_snapshots.hpp"
#include "frontends/cli/text_table.hpp"
#include "session/workspace_choice.hpp"
#include "tools/command_runner.hpp"
#include "workspace/remote/remote_workspace.hpp"

namespace rein::cli {
namespace {

/// Asks the user at this terminal. All output goes through here, since the proxy asks from its own
/// thread.
class TerminalPrompter final : public UserPrompter {
 public:
  TerminalPrompter(StandardStreams& terminal, bool can_ask)
      : terminal_(terminal), keyboard_(can_ask ? term::open_keyboard() : os::Fd()) {}

  void show(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    terminal_.out.data(bytes);
  }

  void tell(Level /*level*/, std::string message) override {
    const std::scoped_lock lock(mutex_);
    terminal_.err.report("rein: " + message, term::Style::warning);
  }

  void progress(std::string /*label*/, std::uint64_t /*done*/, std::uint64_t /*total*/) override {}

  std::optional<bool> confirm(std::string question, const std::stop_token& stop) override {
    if (!keyboard_) return std::nullopt;
    term::LineReader lines(keyboard_.get());
    lines.discard_typed();
    tell(Level::warn, question + " [y]es, [n]o");
    const auto line = lines.next(stop);
    return line ? std::optional(is_among(lower(trim(*line)), "y yes")) : std::nullopt;
  }

  [[nodiscard]] bool attended() const override { return bool(keyboard_); }

 private:
  StandardStreams& terminal_;
  os::Fd keyboard_;
  std::mutex mutex_;
};

Result<ExitCode> run_once(sandbox::SandboxOptions options, std::span<const std::string> words,
                          StandardStreams& terminal) {
  if (words.empty())
    return misuse("there is no command", "Give one, as in: rein sandbox run 'touch ~/x'");
  Program program = tools::unattended({words.begin(), words.end()}, std::nullopt);
  if (isatty(STDIN_FILENO) == 0)
    program.input = REIN_TRY(os::read_all(STDIN_FILENO, limits::piped_input, "stdin"));
  os::Interrupts interrupts;
  TerminalPrompter prompter(terminal, true);
  const auto workspace = REIN_TRY(session::open_workspace(std::move(options), interrupts.token()));
  REIN_TRY(workspace->begin(prompter, interrupts.token()));
  if (words.size() == 1) program.argv = {workspace->shell(), "-c", "--", words[0]};

  std::string tail;
  const auto sink = [&](std::string_view bytes) {
    prompter.show(bytes);
    tail += bytes;
    tail.erase(0, tail.size() - std::min(tail.size(), limits::tool_output));
    return terminal.out.state().has_value();
  };
  const Exit exit = REIN_TRY(workspace->run(program, sink, interrupts.token()));
  REIN_TRY(workspace->settle());
  if (exit.kind != Exit::Kind::exited) return cancelled();
  const std::string line = join(words, " ");
  std::string why = workspace->take_notes(line);
  if (why.empty() && !exit.ok())
    why = workspace->explain(line, fmt::format("{}[exit code {}]", tail, exit.code));
  if (!why.empty()) prompter.tell(Level::warn, "in the sandbox, " + why);
  return static_cast<ExitCode>(exit.code);
}

Result<ExitCode> run_shell(sandbox::SandboxOptions options, StandardStreams& terminal) {
  if (isatty(STDIN_FILENO) == 0)
    return misuse("a shell needs a terminal", "For one command, use `rein sandbox run`.");
  TerminalPrompter prompter(terminal, false);
  const auto workspace = REIN_TRY(session::open_workspace(std::move(options), {}));
  REIN_TRY(workspace->begin(prompter, {}));
  const std::string shell = workspace->shell();
  const Exit exit = REIN_TRY(term::on_own_terminal([&](int pty) {
    // On a remote machine, a server that the shell starts should keep running.
    return workspace->run(
        {.argv = {shell, "-i"}, .outlives = workspace->is_remote(), .terminal = pty},
        [](std::string_view) { return true; }, {});
  }));
  REIN_TRY(workspace->settle());
  return static_cast<ExitCode>(exit.code);
}

Result<json::Object> status_of(const sandbox::SandboxOptions& options, StandardStreams& terminal) {
  json::Object status = options.settings.to_json();
  status.erase("write");
  status["backend"] = name_of(options.settings.chosen());
  if (options.settings.chosen() == config::Backend::off) return status;
  const bool limits_network = !is_among(name_of(options.settings.chosen()), "ssh multipass");
  if (!limits_network || !status.contains("network")) status["network"] = !limits_network;
  if (options.settings.network_kind() == config::Network::Kind::hosts) {
    std::vector<std::string> hosts = options.hosts.listed;
    if (options.hosts.grants)
      std::ranges::move(options.hosts.grants->values("fetch"), std::back_inserter(hosts));
    status["network"] = json::strings(hosts);
  }
  if (config::is_remote(options.settings.chosen())) {
    const auto kept = remote::kept_machine(options);
    if (!kept) {
      REIN_TRY(remote::probe(options.settings.chosen(), options.settings));
      return status;
    }
    status["name"] = (*kept)->name();
    status["running"] = REIN_TRY((*kept)->is_running({}));
  } else {
    TerminalPrompter prompter(terminal, false);
    const auto workspace = sandbox::make_local(options);
    REIN_TRY(workspace->begin(prompter, {}));
    const Workspace::Description found = workspace->describe();
    status["backend"] = found.backend;
    json::set_if(status, "cannot", found.gaps);
    if (found.backend == "off") return status;
  }

  std::vector<std::string> writable;
  std::vector<std::string> guarded;
  std::vector<std::string> hidden;
  const sandbox::Layout layout = REIN_TRY(sandbox::survey(options.paths));
  for (const auto& [path, reach] : layout.areas) {
    const bool in_writable = layout.at(os::parent_of(path)) == Reach::write;
    if (reach == Reach::write && !in_writable) writable.push_back(path);
    if (reach == Reach::read && in_writable) guarded.push_back(path);
    if (reach == Reach::hidden) hidden.push_back(path);
  }
  guarded.insert(guarded.end(), layout.tripwires.begin(), layout.tripwires.end());
  std::ranges::sort(guarded);
  status["writable"] = json::strings(writable);
  status["protected"] = json::strings(guarded);
  status["hidden"] = json::strings(hidden);
  return status;
}

void print_status(const json::Object& status, term::Output& out) {
  Rows rows;
  for (const auto& [key, value] : status) {
    std::string label(key);
    for (const json::Value& item : value.is_array() ? value.get_array() : json::Array(1, value))
      rows.push_back({std::exchange(label, ""),
                      item.is_string() ? json::View(item).string() : json::dump(item)});
  }
  print_table(out, std::move(rows));
}

}  // namespace

Result<ExitCode> run_sandbox(const Invocation& invocation, StandardStreams& terminal) {
  static const auto verbs = split("status run shell start stop save load list", ' ');
  const std::string verb = invocation.words.empty() ? "status" : invocation.words[0];
  if (std::ranges::count(verbs, verb) == 0)
    return misuse(fmt::format("`rein sandbox` has no `{}`", verb),
                  suggest(verb, verbs, "See `rein sandbox --help`."));
  const auto operands = std::span(invocation.words).subspan(invocation.words.empty() ? 0 : 1);
  if (const std::size_t most = is_among(verb, "save load") ? 1 : 0;
      verb != "run" && operands.size() > most)
    return misuse(fmt::format("unexpected `{}`", operands[most]), "See `rein sandbox --help`.");
  if (!invocation.output_file.empty() && verb != "save")
    return misuse("--output is for `rein sandbox save`", "Leave it out.");

  const session::ProjectContext context = REIN_TRY(load_project(invocation, terminal.err));
  sandbox::SandboxOptions options =
      REIN_TRY(session::sandbox_options(context, REIN_TRY(session::added_folders(invocation)), {},
                                        REIN_TRY(session::load_grants(context))));
  if (verb == "run") return run_once(std::move(options), operands, terminal);
  if (verb == "shell") return run_shell(std::move(options), terminal);
  if (verb != "status") {
    REIN_TRY(manage(*REIN_TRY(remote::kept_machine(options)), invocation, terminal.out));
  } else if (const json::Object status = REIN_TRY(status_of(options, terminal)); invocation.json) {
    terminal.out.data(json::dump(status) + '\n');
  } else {
    print_status(status, terminal.out);
  }
  return ExitCode::finished;
}

}  // namespace rein::cli
