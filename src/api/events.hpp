#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/commands.hpp"
#include "api/provider.hpp"
#include "api/slash_command.hpp"

namespace rein {

enum class RunStatus { completed, unfinished, failed, blocked, cancelled };
Names names(RunStatus);

enum class Approval { approved, denied, cancelled };
Names names(Approval);

enum class Decider { user, remembered, policy, yolo };
Names names(Decider);

enum class AskKind { permission, question, plan };
Names names(AskKind);

enum class Readiness {
  ready,
  starting,  ///< It is being found, and perhaps fetched and started.
  warming,   ///< It reads the system prompt ahead of time.
  cold,      ///< Its server has yet to load it.
};
Names names(Readiness);

/// What rein saw happen in a run, whatever the model says.
struct Evidence {
  std::size_t tools_run = 0;
  std::vector<std::string> files_changed;
  std::vector<std::string> failed_commands;  ///< Those that did not pass on a later try.
  std::optional<bool> verified;              ///< How the `verify` command last ended, if it ran.
  bool operator==(const Evidence&) const = default;
};

/// docs/events.md gives the order and the fields of each.
namespace event {

struct SessionStart {};
struct SessionEnd {
  bool switching = false;
};
struct UserPromptSubmit {
  std::string text;
  bool queued = false;
  std::size_t image_count = 0;
  bool steer = false;
  std::string by;
  std::string command_id;
};
/// A prompt that was queued goes to the model now.
struct PromptTaken {
  std::string text;
  std::size_t image_count = 0;
  std::string by;
  std::string command_id;
};
struct PromptWithdrawn {
  command::Prompt prompt;
};
struct State {
  std::string model;
  Readiness readiness = Readiness::ready;
  bool local = false;
  std::size_t window = 0;
  std::size_t context_tokens = 0;
  Mode mode = Mode::auto_;
  bool planning = false;
  std::string sandbox;
  bool busy = false;
  std::string harness;  ///< Empty until the model is known.
  bool operator==(const State&) const = default;
};
struct Response {
  command::RequestId id;
  Error error;  ///< It has no message if all went well.
  CommandResult result;
  bool prompted = false;  ///< The command has started a prompt, whose RunEnd has its `command_id`.
};
struct TurnStart {
  std::size_t step = 0;
};
struct TextDelta {
  std::string text;
};
struct ReasoningDelta {
  std::string text;
};
struct AssistantText {
  std::string text;
};
struct CallProposed {
  ToolCall call;
};
struct UsageReport {
  std::string model;
  Usage usage;
  Duration first_token{};
};
struct TurnEnd {
  StopReason stop = StopReason::end_turn;
  std::string error;
};
struct ConfirmationRequested {
  ToolCall call;
  std::string preview;
};
struct PermissionDecision {
  ToolCall call;
  Approval decision = Approval::denied;
  Decider source = Decider::policy;
  std::string reason;
  bool under_way = false;  ///< The tool had begun to run.
};
struct ToolProgress {
  std::string tool_id;
  std::string text;
};
struct CallEnded {
  ToolCall call;  ///< After any rewrite.
  bool executed = false;
  std::shared_ptr<const ToolResult> result;
  std::string diff;
};
struct PreCompact {
  std::string id;
  std::size_t message_count = 0;
  std::size_t token_estimate = 0;
};
struct PostCompact {
  std::string id;
  std::size_t message_count = 0;
  std::size_t token_estimate = 0;
  Status status = Status::completed;
  std::string error;
};
struct HookRan {
  std::string event;
  std::string name;
  std::string action;
  Clock::duration took{};
};
struct Nudge {
  std::string cause;
  std::string text;
};
struct Notice {
  Level level = Level::info;
  std::string message;
};
/// From an extension, for the person alone. It goes at the next prompt, unless it is `lasting`.
struct Note {
  std::string extension;
  Level level = Level::info;
  std::string message;
  bool success = false;
  bool lasting = false;
};
struct NotesCleared {
  std::string extension;
};
/// The whole of the one panel, each time that it changes.
struct Panel {
  std::string extension;
  std::string id;
  std::string title;
  std::vector<std::string> lines;  ///< They may hold colours.
  std::string footer;
  bool open = true;
  bool operator==(const Panel&) const = default;
};
/// An extension types for the person: into the editor, or a slash command to run.
struct Typed {
  std::string text;
  bool run = false;
};
/// The slash commands of extensions, each time that they change.
struct Commands {
  std::vector<Item> items;
};
struct SubagentStart {
  std::string id;
  std::string run_id;
  std::string task;
  bool background = false;
};
struct SubagentStop {
  std::string id;
  std::string run_id;
  Status status = Status::completed;
  std::string error;
  std::string text;
  bool background = false;
};
struct Progress {
  std::string label;
  std::uint64_t done = 0;
  std::uint64_t total = 0;
};
struct Ask {
  std::string id;
  std::string prompt;
  std::vector<Decision> options;
  std::string tool_id;
  AskKind kind = AskKind::permission;
  std::vector<std::string> choices;  ///< For a question, which any other text answers too.
  bool multiple = false;
  std::string from;      ///< The client whose own question it is.
  std::string agent;     ///< The subagent that waits for it.
  bool guarded = false;  ///< A rule, a hook or the harm in the call asks, and not only the mode.

  /// The choices that `typed` names by their numbers; else `typed` itself.
  [[nodiscard]] std::string spelled_out(std::string_view typed) const;
};
struct AskResolved {
  command::Answer answer;
};
struct RunEnd {
  RunStatus status = RunStatus::completed;
  std::string text;  ///< The answer, if there is one.
  Error why;         ///< Unless it completed.
  Evidence evidence;
  std::string command_id;  ///< That of the prompt which started the run.
};

}  // namespace event

/// All that a front end can see.
using Event =
    std::variant<event::SessionStart, event::SessionEnd, event::UserPromptSubmit,
                 event::PromptTaken, event::PromptWithdrawn, event::State, event::Response,
                 event::TurnStart, event::TextDelta, event::ReasoningDelta, event::AssistantText,
                 event::CallProposed, event::UsageReport, event::TurnEnd,
                 event::ConfirmationRequested, event::PermissionDecision, event::ToolProgress,
                 event::CallEnded, event::PreCompact, event::PostCompact, event::HookRan,
                 event::Nudge, event::Notice, event::Note, event::NotesCleared, event::Panel,
                 event::Typed, event::Commands, event::SubagentStart, event::SubagentStop,
                 event::Progress, event::Ask, event::AskResolved, event::RunEnd>;

/// Whether it only shows work under way, and a later event holds what came of that.
inline bool is_live(const Event& event) {
  return std::holds_alternative<event::TextDelta>(event) ||
         std::holds_alternative<event::ReasoningDelta>(event) ||
         std::holds_alternative<event::ToolProgress>(event) ||
         std::holds_alternative<event::Progress>(event);
}

/// The `command_id` of the prompt or request whose last event this is, and otherwise nothing.
std::string_view ended_command(const Event& event);

struct Numbered {
  std::uint64_t sequence = 0;
  Event event;
  std::string agent;  ///< The subagent in which it happened, if any.
  WallTime time;
};

struct SessionInfo {
  std::string id;
  std::string cwd;
};

/// The public form of an event.
json::Object to_frame(const SessionInfo& session, const Numbered& numbered);

/// The name in that frame.
std::string_view name_of(const Event& event);
bool is_event_name(std::string_view name);

/// The public forms of their parts.
json::Object to_json(const event::State& state);
json::Object to_json(const event::Ask& ask);
json::Object to_json(const ToolCall& call);
json::Object to_json(const Usage& usage);
json::Array to_json(const std::vector<Item>& items);
json::Object to_json(const event::Response& response);

/// A result, cut to what an observer may be sent.
json::Object observed(const ToolResult& result);

}  // namespace rein
