#pragma once

#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "api/message.hpp"
#include "api/mode.hpp"

namespace rein {

enum class Decision { allow, always, deny };
Names names(Decision);

/// What a Request is for. Those before `model` are also served between the steps of a run.
enum class Errand {
  messages,
  tools,
  hooks,
  skills,
  models,
  tree,
  diff,
  memory,  ///< These two search for the text.
  docs,
  aside,    ///< Puts the text to the model, and leaves the history alone.
  note,     ///< Adds the text to the history, and asks nothing.
  command,  ///< The text is an extension's slash command, and what follows it.
  call,     ///< Takes `call` through the gate, and leaves the history alone.
  model,    ///< Changes to the profile or the model that the text names.
  reload,
  undo,
  retry,  ///< An undo, after which the client sends the prompt again.
  redo,
  go_to,   ///< The end of the turn whose key in `tree` is the text.
  advice,  ///< Puts the text alone to the model, with no tools and no history, and streams the
           ///< reply.
};
Names names(Errand);

/// One row of a listing.
struct Item {
  std::string key;
  std::string label;
  std::string detail;
  bool current = false;
  bool operator==(const Item&) const = default;
};

namespace command {

/// Waits its turn if a run is under way. It ends with exactly one RunEnd, unless it is withdrawn or
/// joins that run.
struct Prompt {
  std::string text;
  std::vector<Image> images;
  bool steer = false;  ///< It joins a run under way, before the next model call.
  bool task = false;
  std::optional<ToolCall> first_call;  ///< Made, as if by the model, before the model is asked.
  std::string by;                      ///< These two are set by a program.
  std::string command_id;
};

/// Takes back the newest prompt that waits.
struct Withdraw {
  std::string text;  ///< If set, only if that is its text.
};

/// Ends with exactly one Response.
struct Request {
  Errand errand = Errand::messages;
  std::string text;
  std::string token;  ///< Set by a program, which knows its own Response by that.
  ToolCall call;
  std::stop_token withdrawn;
  std::string command_id;  ///< The `id` of a program's frame.
  std::string by;
};

struct Answer {
  std::string ask_id;
  Decision decision = Decision::deny;
  std::string
      text;  ///< The answer to a question; else a reason, which the model gets with a denial.
  std::string by;
  bool only_words = false;  ///< The decision is the one that words mean for that question.

  static constexpr const char* by_nobody = "cancel";
};

/// A client's own question for the person. It ends with exactly one AskResolved.
struct Ask {
  std::string id;
  std::string prompt;
  std::vector<std::string> choices;
  bool multiple = false;
  std::string by;
};

/// The client will see and answer questions from now on, or will do so no longer.
struct Attend {
  bool on = true;
  bool person = true;
};

/// For the extension whose panel is open. `esc` closes that.
struct PanelKey {
  std::string key;
  std::string text;
};

/// Ends the run under way and those that wait.
struct Cancel {
  std::string command_id;  ///< If set, only the prompt or the request that was sent with it.
};

/// Ends with exactly one PostCompact.
struct Compact {};

struct Clear {};

struct SetMode {
  Mode mode;
};

struct SetPlanning {
  bool on = false;
};

/// Ends the session with SessionEnd.
struct Shutdown {
  bool when_idle = false;  ///< Else it cancels first.
  bool switching = false;  ///< Another session follows in this process.
};

}  // namespace command

/// All that a front end can do.
using Command = std::variant<command::Prompt, command::Withdraw, command::Request, command::Answer,
                             command::Ask, command::Attend, command::PanelKey, command::Cancel,
                             command::Compact, command::Clear, command::SetMode,
                             command::SetPlanning, command::Shutdown>;

}  // namespace rein
