#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "api/session_port.hpp"
#include "base/os/linux/signals.hpp"
#include "frontends/print/event_view.hpp"

/// The line-oriented front ends: `rein -p`, `--json`, and the plain conversation for terminals that
/// cannot show the full interface. A SessionDriver sends the commands and asks the questions, and
/// an EventView prints the events as text or JSON.
namespace rein::print {

/// Drives a session from one thread: shows its events, and asks the user its questions.
class SessionDriver {
 public:
  /// Without a `keyboard` nobody can be asked.
  SessionDriver(SessionPort& session, EventView& view, OutputStreams screens,
                term::LineReader* keyboard);

  /// Sends the session's only prompt or slash command, and follows the session to its end. Returns
  /// the end of the last run, since an extension may add prompts. A stop cancels the work, and so
  /// does a failure to write to stdout.
  event::RunEnd run_only(Command command, const std::stop_token& stop);

  /// Sends a prompt or a slash command, and shows events until it has ended.
  void run(Command command, const std::stop_token& stop);

  /// Shows the session's events until the user types a line or an extension types a command.
  /// Returns nullopt at the end of input or of the session, or on a stop.
  std::optional<std::string> next_line(term::LineReader& input, const std::stop_token& stop);

  /// Shuts the session down, and shows what is left.
  void close();

 private:
  struct Wakeup {
    std::optional<std::string> line;
    bool no_more = false;  ///< The input has ended, or a stop came.
  };

  /// Shows events up to one that `is_last`, or the session's end. A stop sends `to_stop`.
  void follow(const std::function<bool(const Event&)>& is_last, const std::stop_token& stop,
              const Command& to_stop);
  Result<> follow_request(command::Request request, const std::stop_token& stop);
  void take(const Numbered& next, const std::stop_token& stop);

  /// Waits for a line or for events, and appends the events to `pending_`.
  Wakeup listen(term::LineReader& input, const std::stop_token& stop);

  [[nodiscard]] bool is_closed(const event::Ask& ask) const;

  /// Returns nullopt once another client has answered.
  std::optional<std::string> read_answer(const event::Ask& ask, const std::stop_token& stop);
  void answer(const event::Ask& ask, const std::stop_token& stop);
  void answer_in_words(const event::Ask& ask, const std::stop_token& stop);

  SessionPort& session_;
  EventView& view_;
  OutputStreams screens_;
  term::LineReader* keyboard_;
  std::shared_ptr<EventQueue> events_;
  std::deque<Numbered> pending_;

  event::RunEnd last_run_;

  std::deque<std::string> typed_;
  bool ended_ = false;
};

/// Reads prompts and /commands line by line until the input ends.
void converse(SessionDriver& client, term::LineReader& input, OutputStreams screens,
              os::Interrupts& interrupts);

}  // namespace rein::print
