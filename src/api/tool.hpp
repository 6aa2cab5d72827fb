#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "api/conversation.hpp"
#include "api/editor_buffers.hpp"
#include "api/events.hpp"
#include "api/guidance.hpp"
#include "api/provider.hpp"
#include "api/workspace.hpp"
#include "base/secrets.hpp"

namespace rein {

/// What a call would do, in the terms that guards judge.
struct Effect {
  /// `execute` is a shell line of the model's own; `declared` is what an agent file's author wrote.
  enum class Kind { none, read, write, execute, declared, fetch };
  Kind kind = Kind::none;
  std::string subject;  ///< The path, command, host or arguments. The gate resolves a path first.
  std::string detail;   ///< What else a person must see to approve it.
  std::string spelled;  ///< A path before it was resolved.

  bool unsandboxed = false;  ///< It asks to run outside the sandbox.
  bool delegates = false;    ///< It starts work whose calls pass the gate one by one.

  bool foreign = false;  ///< A server does the work, beyond the sandbox and rein's sight.
  bool on_host = false;  ///< An extension does it, outside the workspace.
  bool lingers = false;  ///< The work goes on after the call has ended.

  struct Folders {
    std::vector<std::string> read;
    std::vector<std::string> write;
  };
  std::optional<Folders> confined;  ///< Set if it can touch nothing else.

  [[nodiscard]] bool only_reads() const {
    return kind == Kind::read || (confined && confined->write.empty());
  }
  [[nodiscard]] bool may_overlap() const { return only_reads() || delegates; }
  [[nodiscard]] bool may_change() const {
    return !only_reads() && kind != Kind::none && kind != Kind::fetch;
  }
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
  Guidance guidance = Guidance::none();

  bool for_model = true;  ///< The model made the call, and gets its result.
  Buffers* buffers = nullptr;

  /// These three are not for calls that may overlap. Nobody to ask gives nothing.
  std::function<std::optional<command::Answer>(event::Ask, const std::stop_token&)> ask;

  /// Takes the call through the guards again, as if it had those arguments. Gives the result with
  /// which it must end if they refuse.
  std::function<std::optional<ToolOutput>(const json::Object&)> judge_again;

  /// Takes another call through the gate, and leaves the history alone.
  std::function<std::shared_ptr<const ToolResult>(ToolCall, const std::stop_token&)> call;
};

struct ToolOutput {
  Status status = Status::completed;
  std::string text;
  std::vector<Image> images;
  std::optional<FileVersion> seen;
  std::string saved;           ///< The file that holds all of it, if `text` was cut.
  std::string diff;            ///< What it changed, for the person.
  bool found_nothing = false;  ///< It was a search, with no match.

  /// A command that was seen to end in this call, as evidence for the run's report.
  struct Command {
    std::string line;
    bool failed = false;
    int exit_code = 0;
  };
  std::optional<Command> command;
  std::optional<Evidence> delegated;  ///< What a sub-agent was seen to do; its paths are absolute.
};

/// Whom tools are offered to.
struct Audience {
  bool guided = false;    ///< Each choice is one more that a small model gets wrong.
  bool attended = false;  ///< A person can be asked.
  bool planning = false;
  std::size_t window = 0;  ///< The model's, in tokens.
  bool operator==(const Audience&) const = default;
};

class Tool {
 public:
  virtual ~Tool() = default;

  [[nodiscard]] virtual const ToolSpec& spec() const = 0;

  /// What the model is told of it: all of its spec, a part, or nothing.
  [[nodiscard]] virtual std::optional<ToolSpec> offer(Audience /*audience*/) const {
    return spec();
  }

  /// The arguments here and below have passed the tool's schema.
  [[nodiscard]] virtual Result<Effect> effect(json::View arguments) const = 0;

  /// What a person who is asked should see in the place of the effect's `detail`, if anything.
  [[nodiscard]] virtual std::string preview(json::View /*arguments*/,
                                            const ToolContext& /*context*/) const {
    return {};
  }

  /// An error goes to the model as a failed result. Calls overlap if their effects say so.
  virtual Result<ToolOutput> run(json::View arguments, const ToolContext& context) = 0;
};

using Tools = std::vector<std::shared_ptr<Tool>>;

}  // namespace rein
