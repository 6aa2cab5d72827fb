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
  std::string by;                      ///< The name of the program that sent it, if one did.
  std::string command_id;              ///< Chosen by the sender, and repeated in its RunEnd.
};

/// Takes back the newest prompt that waits.
struct Withdraw {
  std::string text;  ///< If set, only if that is its text.
};

/// A slash command, as the user typed it.
struct Slash {
  std::string text;
  /// If the command starts a prompt, that prompt gets these three.
  std::vector<Image> images;
  bool steer = false;
  std::string piped;       ///< Text that follows the prompt, and is no argument.
  bool or_prompt = false;  ///< If there is no such command, the text is sent as a prompt.
};
/// Adds the text to the history, and does not call the model.
struct AddNote {
  std::string text;
};
/// Sends the text alone to the model, with no tools and no history, and streams the reply.
struct Advice {
  std::string text;
};
/// Asks for the stored entries, from which a front end shows a resumed session.
struct LoadHistory {};

/// Ties a Response to its Request.
struct RequestId {
  std::string token;       ///< Unique in this process. It is empty for the terminal's own requests.
  std::string command_id;  ///< The `id` of a program's frame.
  std::string by;
  std::string name;  ///< What `request_end` calls it. The session fills in an empty one.
};

/// Ends with exactly one Response. A `ToolCall` passes the gate, and leaves the history alone.
struct Request {
  std::variant<Slash, ToolCall, AddNote, Advice, LoadHistory> what;
  RequestId id;
  std::stop_token withdrawn;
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
