#pragma once

#include <string>
#include <variant>
#include <vector>

#include "protocol/message.hpp"
#include "protocol/mode.hpp"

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
  aside,  ///< Puts the text to the model, and leaves the history alone.
  note,   ///< Adds the text to the history, and asks nothing.
  model,  ///< Changes to the profile or the model that the text names.
  undo,
  retry,  ///< An undo, after which the client sends the prompt again.
  redo,
  go_to,  ///< The end of the turn whose key in `tree` is the text.
};
Names names(Errand);

/// One row of a listing.
struct Item {
  std::string key;
  std::string label;
  std::string detail;
  bool current = false;
};

namespace command {

/// Waits its turn if a run is under way. It ends with exactly one RunEnd, unless it is withdrawn or
/// joins that run.
struct Prompt {
  std::string text;
  std::vector<Image> images;
  bool steer = false;  ///< It joins a run under way, before the next model call.
  bool task = false;
};

/// Takes back the newest prompt that waits.
struct Withdraw {};

/// Ends with exactly one Response.
struct Request {
  Errand errand = Errand::messages;
  std::string text;
};

struct Answer {
  std::string ask_id;
  Decision decision = Decision::deny;
  std::string
      text;  ///< The answer to a question; else a reason, which the model gets with a denial.
  std::string by;
};

/// Ends the run under way and those that wait.
struct Cancel {};

/// Ends with exactly one PostCompact.
struct Compact {};

struct Clear {};

struct SetMode {
  Mode mode;
};

struct SetPlanning {
  bool on = false;
};

/// Cancels, and then ends the session with SessionEnd.
struct Shutdown {};

}  // namespace command

/// All that a front end can do.
using Command = std::variant<command::Prompt, command::Withdraw, command::Request, command::Answer,
                             command::Cancel, command::Compact, command::Clear, command::SetMode,
                             command::SetPlanning, command::Shutdown>;

}  // namespace rein
