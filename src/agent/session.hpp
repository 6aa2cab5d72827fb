#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/checkpoints.hpp"
#include "api/harness.hpp"
#include "api/plugin.hpp"
#include "api/recall.hpp"
#include "api/session_port.hpp"

namespace rein::agent {

struct ModelSetup {
  std::string name;  ///< What the settings call it, if anything.
  Connect connect;   ///< Called when the model is first needed, and for each change of it.
  std::function<Result<std::vector<Item>>(const std::stop_token&)> models;
  std::function<std::string(HarnessKind)> system;
  std::function<std::unique_ptr<Harness>(const ModelInfo&)> harness;
};

struct Knowledge {
  std::shared_ptr<RecallService> library;
  std::size_t recall_hits = 0;  ///< At most so many passages are added to each prompt,
  double recall_score = 0;      ///< and only those that score this much.
  std::vector<Item> skills;
  std::vector<Item> hooks;
};

/// A slash command that the user has written: a prompt template, or a skill.
struct CustomCommand {
  std::string name;
  std::string description;
  std::function<std::string(std::string_view arguments)> prompt;
};

/// What the slash commands need from outside the agent.
struct CommandSetup {
  std::vector<CustomCommand> custom;
  std::vector<std::string> faults;  ///< Why templates were skipped, to tell if one is missed.
  /// Writes the entries to a file with that name or of that format, and returns its path.
  std::function<Result<std::string>(std::string name, const std::vector<Entry>&)> export_session;
};

/// What a sub-agent is, from one of its runs to the next.
struct SubagentSpec {
  std::string id;
  std::string task;  ///< Its first.
  std::string name;  ///< Of its agent file.
  std::string profile;
  bool worktree = false;
  Status ended = Status::cancelled;
};

class SubagentFactory;

struct SubagentSetup {
  std::shared_ptr<SubagentFactory>
      subagent_factory;  ///< Null if this session may have no sub-agents.
  std::size_t most = 0;  ///< For one prompt, at all depths together.
  std::optional<std::size_t> at_once;
  bool wanted = false;  ///< The user has set some up, so a small model is offered them too.
  std::vector<Item> named;
  std::vector<std::string> profiles;
};

/// All that a session is made of. Each part is an interface of `protocol`, so the agent knows no
/// vendor, terminal or file format.
struct SessionSetup {
  SessionInfo info;
  std::shared_ptr<Store> store;
  Conversation conversation;  ///< What a resumed session starts from.
  std::unique_ptr<Workspace> workspace;
  std::unique_ptr<Checkpoints> checkpoints;  ///< May be null.
  std::shared_ptr<Buffers> buffers;          ///< Likewise.
  Tools tools;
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
  double spent_earlier = 0;  ///< It counts towards that.
  json::Value answer_schema;
  bool task = false;         ///< Every prompt is one.
  std::string verify;        ///< For each prompt that is a task.
  std::size_t attempts = 0;  ///< At each task that has a check; 0 for one, whose changes stay.
  std::string escalate;      ///< The profile that takes over a failed task.

  /// A person works in it prompt by prompt. It then announces State, and gets ready while they
  /// type.
  bool interactive = false;
  bool replayable = false;             ///< A program may drive it, so it keeps its latest events.
  bool warm_up = false;                ///< The first prompt is yet to be typed.
  std::vector<event::Notice> notices;  ///< For the first client.
};

/// Puts the sub-agents of one session together, and keeps them for a resume. For any thread.
class SubagentFactory {
 public:
  virtual ~SubagentFactory() = default;

  struct Prepared {
    SessionSetup setup;      ///< With what its earlier runs have stored.
    bool own_model = false;  ///< Else it takes its parent's.
    bool nearby = false;     ///< Its own is.
  };

  /// It works in `workspace`, which it borrows and neither begins nor ends.
  virtual Result<Prepared> prepare(const SubagentSpec& spec, Workspace& workspace,
                                   const std::stop_token& stop) = 0;
  virtual Result<> keep(const SubagentSpec& spec) = 0;
  virtual std::vector<SubagentSpec> earlier() = 0;
};

struct ParentSession;

/// The session owns its state on a thread of its own. Destroying it shuts it down and waits for
/// that. It borrows `secrets`.
std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets,
                                          ParentSession* parent_session = nullptr);

}  // namespace rein::agent
