#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "api/conversation.hpp"
#include "api/editor_buffers.hpp"
#include "api/events.hpp"
#include "api/provider.hpp"
#include "api/workspace.hpp"
#include "base/secrets.hpp"

namespace rein {

/// What the model's earlier commands have left for its next one.
struct ShellState {
  std::string folder;  ///< The resolved working folder; empty for the project's.
  /// The exported variables that have changed: NAME=VALUE in the shell's quoting, or NAME if unset.
  std::vector<std::string> variables;

  [[nodiscard]] bool is_fresh() const { return folder.empty() && variables.empty(); }
};

/// What a call would do, in the terms that guards judge.
struct Effect {
  /// `execute` is a shell line that the model wrote; `declared` is a tool from an agent file.
  enum class Kind { none, read, write, execute, declared, fetch };
  Kind kind = Kind::none;
  std::string subject;  ///< The path, command, host or arguments. The gate resolves a path first.
  std::string detail;   ///< What else the user must see to approve the call.
  std::string spelled;  ///< A path before it was resolved.

  bool unsandboxed = false;  ///< It asks to run outside the sandbox.
  bool read_only = false;    ///< It runs in `Workspace::read_only`.
  bool in_sandbox = false;   ///< It fetches from a server inside the sandbox.
  bool delegates = false;    ///< It starts work whose calls pass the gate one by one.

  bool foreign = false;  ///< A server does the work, outside the sandbox and unseen by rein.
  bool on_host = false;  ///< An extension does it, outside the workspace.
  bool lingers = false;  ///< The work goes on after the call has ended.

  struct Confinement {
    std::vector<std::string> read;
    std::vector<std::string> write;
  };
  std::optional<Confinement> confined;  ///< Set if the call can touch only these folders.
  std::optional<ShellState> shell;  ///< Set if the command continues from the model's earlier ones.

  [[nodiscard]] bool only_reads() const {
    return kind == Kind::read || (confined && confined->write.empty());
  }
  [[nodiscard]] bool may_overlap() const { return only_reads() || delegates; }
  [[nodiscard]] bool may_change() const {
    return !only_reads() && !read_only && kind != Kind::none && kind != Kind::fetch;
  }
};

/// What the file tools add to their results. The harness chooses it for the model's calls.
struct ToolOptions {
  bool line_numbers = false;
  bool syntax_check = false;  ///< A file that was written is checked for syntax errors.
};

struct ToolOutput;

/// What a tool may use during one call.
struct ToolContext {
  Workspace& workspace;
  const std::string& target;     ///< The approved subject. Use it, not the path in the arguments.
  std::optional<SeenFile> seen;  ///< The target as the model knew it when it made the call.
  const Secrets& secrets;
  std::size_t output_limit;  ///< Bytes.
  std::function<void(std::string_view)> progress;
  std::function<bool(const std::string&)> hidden;  ///< Paths that a search must leave out.
  std::stop_token stop;
  ToolOptions options;

  bool for_model = true;  ///< The model made the call, and gets its result.
  Buffers* buffers = nullptr;
  std::optional<ShellState> shell;  ///< The approved effect's.

  /// Calls that may overlap must not use `ask`, `judge_again` or `call`. `ask` returns nullopt if
  /// nobody can be asked.
  std::function<std::optional<command::Answer>(event::Ask, const std::stop_token&)> ask;

  /// Runs the guards again as if the call had these arguments. If they refuse, returns the output
  /// that the tool must return.
  std::function<std::optional<ToolOutput>(const json::Object&)> judge_again;

  /// Runs a nested tool call through the gate, without adding to the history.
  std::function<std::shared_ptr<const ToolResult>(ToolCall, const std::stop_token&)> call;
};

struct ToolOutput {
  Status status = Status::completed;
  std::string text;
  std::vector<Image> images;
  std::optional<FileVersion> seen;
  std::string saved;           ///< The file that holds the full output, if `text` was cut.
  std::string diff;            ///< The call's changes, shown to the user.
  bool found_nothing = false;  ///< The call was a search with no match.
  bool waited = false;         ///< The call waited for something, so repeating it is not a loop.

  /// A command that was seen to end in this call, as evidence for the run's report.
  struct EndedCommand {
    std::string line;
    bool failed = false;
    int exit_code = 0;
    std::string failed_stage;        ///< The command that failed inside a pipeline, if known.
    bool all_stages_passed = false;  ///< Each stage of the last pipeline is known to have passed.
    bool inconclusive = false;       ///< It has not failed, but some stage was not seen to pass.
  };
  std::optional<EndedCommand> command;
  std::optional<Evidence> delegated;  ///< A subagent's evidence; its paths are absolute.
};

/// The model and situation for which tools are offered.
struct Audience {
  bool attended = false;  ///< A user can be asked.
  bool planning = false;
  std::size_t window = 0;  ///< The model's context window, in tokens.
  bool operator==(const Audience&) const = default;
};

class Tool {
 public:
  virtual ~Tool() = default;

  [[nodiscard]] virtual const ToolSpec& spec() const = 0;

  /// Returns the spec to show the model: the full one, a reduced one, or nullopt to hide the tool.
  [[nodiscard]] virtual std::optional<ToolSpec> offer(Audience /*audience*/) const {
    return spec();
  }

  /// Whether rein offers this tool by itself, and not because the user added it or asked for it. A
  /// harness may reduce or withhold only such a tool.
  [[nodiscard]] virtual bool is_default() const { return false; }

  /// Returns text for the system prompt while the tool is offered. Several tools may share a text.
  [[nodiscard]] virtual std::string instructions(Audience /*audience*/) const { return {}; }

  /// The arguments here and below have passed the tool's schema.
  [[nodiscard]] virtual Result<Effect> effect(json::View arguments) const = 0;

  /// Adds the state that the model's earlier calls have left to `effect`. The gate calls this only
  /// for the model's own calls, so all other calls start fresh.
  virtual void add_state(Effect& /*effect*/) const {}

  /// Forgets that state, because the calls that made it are no longer in the conversation.
  virtual void reset_state() {}

  /// Returns what an approval question shows instead of the effect's `detail`, or an empty string.
  [[nodiscard]] virtual std::string preview(json::View /*arguments*/,
                                            const ToolContext& /*context*/) const {
    return {};
  }

  /// An error goes to the model as a failed result. Calls overlap if their effects say so.
  virtual Result<ToolOutput> run(json::View arguments, const ToolContext& context) = 0;
};

using Tools = std::vector<std::shared_ptr<Tool>>;

}  // namespace rein
