#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/background_jobs.hpp"
#include "api/checkpoints.hpp"
#include "api/harness.hpp"
#include "api/plugin.hpp"
#include "api/recall.hpp"
#include "api/session_port.hpp"
#include "api/skill.hpp"

/// The agent core. A session takes commands from a queue on its own thread, and runs the agent loop
/// for each prompt: ask the model, pass its tool calls through the gate, and record the results in
/// the journal. Slash commands, compaction, undo and subagents live here too.
namespace rein::agent {

/// A session's overrides of the model's settings.
struct ModelOverrides {
  std::optional<Thinking> thinking;
  std::optional<ModelChoice> pinned;  ///< Stay with this server and model, and look for no other.
};

struct ModelSetup {
  std::string name;  ///< The model's name in the settings, if any.
  Connect connect;   ///< Called when the model is first needed, and on each model change.
  std::function<Result<std::vector<Item>>(const std::stop_token&)> models;
  std::function<std::string(HarnessKind)> system;
  std::function<std::unique_ptr<Harness>(const ModelInfo&)> harness;
  /// The level of thinking that the settings give the named profile or model.
  std::function<std::optional<Thinking>(const std::string& name)> thinking;
  /// The profiles that the settings list as the fallback of the named profile or model.
  std::function<std::vector<std::string>(const std::string& name)> fallback;
  /// Written by the session, and read by `connect` and `harness`.
  std::shared_ptr<ModelOverrides> overrides = std::make_shared<ModelOverrides>();
};

/// The instructions that apply to the files of one call, beyond those in the system prompt.
struct FolderInstructions {
  std::vector<Item> files;  ///< The key is the path, and the detail is the text.
  std::vector<std::string> warnings;
};

struct Knowledge {
  std::shared_ptr<RecallService> library;
  std::size_t recall_hits = 0;  ///< The most passages that are added to each prompt.
  double recall_score = 0;      ///< The lowest score that such a passage may have.
  std::vector<Item> skills;
  std::vector<Item> hooks;
  /// May be empty. Thread-safe.
  std::function<FolderInstructions(const ToolCall&, const Effect&, Workspace&)> instructions_for;
};

struct Reconfiguration;

/// What the slash commands need from outside the agent.
struct CommandSetup {
  std::vector<Skill> custom;  ///< The user's prompt templates, and then the skills.
  /// Why templates were skipped; shown if a command is not found.
  std::vector<std::string> faults;
  /// Writes the entries to a file with that name or of that format, and returns its path.
  std::function<Result<std::string>(std::string name, const std::vector<Entry>&)> export_session;
  /// The name and the text of each file of instructions in the system prompt.
  std::vector<Item> instructions;

  /// These get the arguments of /permissions and /add-dir.
  std::function<Result<CommandResult>(const std::string&)> permissions;
  std::function<Result<CommandResult>(const std::string&)> add_folder;
  /// Grants or revokes the trust in the project, and reads its settings again.
  std::function<Result<Reconfiguration>(bool grant)> trust;
  /// Asks the user about a change to trusted guards, if there is one, and fails unless they trust
  /// it. Returns a value if the project's settings were read again.
  std::function<Result<std::optional<Reconfiguration>>(UserPrompter&, const std::stop_token&)>
      renew_trust;
};

/// The description of a subagent, which persists between its runs.
struct SubagentSpec {
  std::string id;
  std::string task;  ///< The first task that it was given.
  std::string name;  ///< The name of its agent file.
  std::string profile;
  bool worktree = false;
  Status ended = Status::cancelled;
};

class SubagentFactory;

struct SubagentSetup {
  std::shared_ptr<SubagentFactory>
      subagent_factory;  ///< Null if this session may have no subagents.
  std::size_t most = 0;  ///< The limit per prompt, over all depths together.
  std::optional<std::size_t> at_once;
  bool wanted = false;  ///< The user has configured subagents, so offer them to small models too.
  std::vector<Item> named;
  std::vector<std::string> profiles;
};

/// The parts of a session that are replaced when the project's settings are read again.
struct Reconfiguration {
  std::string summary;
  Tools tools;
  Interceptors interceptors;
  SubagentSetup subagents;
  ModelSetup model;
  bool changes_model = false;  ///< The settings now name another model or server.
  std::size_t max_turns = 0;
  std::optional<double> max_cost;
  std::string verify;
  std::size_t attempts = 0;
  std::string escalate;
  std::vector<event::Notice> notices;
};

/// Everything that a session is built from. Each part is an interface from `api/`, so the agent
/// knows no vendor, terminal or file format.
struct SessionSetup {
  SessionInfo info;
  std::shared_ptr<Store> store;
  Conversation conversation;  ///< What a resumed session starts from.
  std::unique_ptr<Workspace> workspace;
  std::unique_ptr<Checkpoints> checkpoints;  ///< May be null.
  std::shared_ptr<Buffers> buffers;          ///< May be null.
  Tools tools;
  /// If set, the session has only the tools that it accepts, also among those of plug-ins.
  std::function<bool(std::string_view name)> has_tool;
  std::shared_ptr<BackgroundJobs> jobs;  ///< Null if the model cannot run commands.
  Interceptors interceptors;
  ModelSetup model;
  Knowledge knowledge;
  CommandSetup commands;
  SubagentSetup subagents;
  std::shared_ptr<Plugin> plugins = std::make_shared<Plugin>();
  Mode mode = Mode::auto_;
  Mode loosest_mode = Mode::yolo;
  bool planning = false;
  std::size_t max_turns = 0;
  std::optional<double> max_cost;
  double spent_earlier = 0;  ///< Counts towards `max_cost`.
  json::Value answer_schema;
  bool task = false;   ///< Treat every prompt as a task.
  std::string verify;  ///< The check command for each task.
  /// Attempts per task with a check; 0 means one run, whose changes stay.
  std::size_t attempts = 0;
  std::string escalate;  ///< The profile that takes over a failed task.

  /// A user works in the session prompt by prompt. It then announces State events, and warms up
  /// while the user types.
  bool interactive = false;
  bool replayable = false;  ///< Keep the latest events, for a program that drives the session.
  bool warm_up = false;     ///< The first prompt is yet to be typed.
  std::vector<event::Notice> notices;  ///< Announced when the first client attaches.
};

/// Builds the subagents of one session, and stores them for a resume. Thread-safe.
class SubagentFactory {
 public:
  virtual ~SubagentFactory() = default;

  struct Prepared {
    SessionSetup setup;      ///< Includes the history of the subagent's earlier runs.
    bool own_model = false;  ///< If false, it uses its parent's model.
    bool nearby = false;     ///< Its own model is on this machine or the local network.
  };

  /// The subagent borrows `workspace`, and neither begins nor ends it.
  virtual Result<Prepared> prepare(const SubagentSpec& spec, Workspace& workspace,
                                   const std::stop_token& stop) = 0;
  virtual Result<> keep(const SubagentSpec& spec) = 0;
  virtual std::vector<SubagentSpec> earlier() = 0;
};

struct ParentSession;

/// Makes a session that owns its state on its own thread. Destroying the session shuts it down and
/// waits for that thread. It borrows `secrets`.
std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets,
                                          ParentSession* parent_session = nullptr);

}  // namespace rein::agent
