#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "os/signals.hpp"
#include "print/view.hpp"
#include "protocol/client.hpp"

/// The front ends that print lines: `rein -p`, and the plain conversation.
namespace rein::print {

/// Drives a session from one thread: shows its events, and puts its questions to the person.
class Client {
 public:
  /// Without a `keyboard` nobody can be asked.
  Client(SessionPort& session, View& view, Screens screens, term::LineReader* keyboard);

  /// Sends a prompt and follows it to its end. A stop cancels it, and so does a stdout that fails.
  event::RunEnd prompt(command::Prompt prompt, const std::stop_token& stop);

  void compact(const std::stop_token& stop);

  /// Gives the prompt that an undo took back.
  std::optional<command::Prompt> request(command::Request request, const std::stop_token& stop);

  /// Shuts the session down, and shows what is left.
  void close();

 private:
  template <class Last>
  std::optional<Last> follow(Command command, const std::stop_token& stop);
  void answer(const event::Ask& ask, const std::stop_token& stop);
  void answer_in_words(const event::Ask& ask, const std::stop_token& stop);

  SessionPort& session_;
  View& view_;
  Screens screens_;
  term::LineReader* keyboard_;
  std::shared_ptr<EventQueue> events_;
};

/// Reads prompts and /commands line by line until the input ends.
void converse(Client& client, SessionPort& session, term::LineReader& input, Screens screens,
              os::Interrupts& interrupts);

}  // namespace rein::print
