#pragma once

#include "api/commands.hpp"
#include "api/provider.hpp"

/// What a front end needs to know of slash commands: how they are listed, and what they return.
/// The commands themselves are in `agent/builtin_commands.cpp` and in the plug-ins.
namespace rein {

/// Whether a line is a slash command, known or not. A path such as /etc/hosts starts a prompt.
bool is_slash_command(std::string_view line);

struct SlashLine {
  std::string name;  ///< In lower case, without the slash.
  std::string rest;
};
SlashLine split_command(std::string_view line);

/// When a command runs, if it is given during a run.
enum class Timing {
  at_once,
  between_steps,
  after_run,
  as_prompt,  ///< Its arguments become a prompt, which waits or steers like any other.
};
Names names(Timing);

enum class CommandSource { rein, extension, user };
Names names(CommandSource);

struct CommandInfo {
  std::string name;
  std::string usage;  ///< Its arguments, in brackets if they may be left out.
  std::string summary;
  Timing when = Timing::at_once;
  CommandSource source = CommandSource::rein;
  bool operator==(const CommandInfo&) const = default;

  /// The row for a menu, such as `/model [NAME]`.
  [[nodiscard]] Item item() const;
  /// Fails if `arguments` are missing or not wanted.
  [[nodiscard]] Result<> check(std::string_view arguments) const;
};

/// How a front end should draw a result.
enum class ResultView {
  none,      ///< Other events have shown it already.
  message,   ///< `text` is a sentence.
  change,    ///< The same, but about a change to the session, which every client should see.
  rewind,    ///< The same, and the history is now another.
  markdown,  ///< `text` is the model's.
  diff,      ///< `text` is a unified diff.
  verbatim,  ///< `text` must not be wrapped, since it may hold a link or a QR code.
  list,      ///< `items` are the rows of a table.
  choices,   ///< The user may pick one of `items`, by sending its key as the command's argument.
  passages,  ///< `items` are quotations.
};
Names names(ResultView);

struct CommandResult {
  ResultView view = ResultView::none;
  std::string text;
  std::vector<Item> items;
  std::string note;   ///< A remark to show below, such as why there are no items.
  json::Object data;  ///< The same facts for a program.

  std::optional<command::Prompt> undone;  ///< The prompt that was taken back.
  std::optional<command::Prompt> next;    ///< A prompt for the session to run now.
  std::shared_ptr<const ToolResult> tool_result;
  std::vector<Entry> entries;  ///< For LoadHistory.

  [[nodiscard]] bool changes_session() const {
    return view == ResultView::change || view == ResultView::rewind;
  }

  /// The whole result, for a front end that has only plain text.
  [[nodiscard]] std::string as_text() const;
};

}  // namespace rein
