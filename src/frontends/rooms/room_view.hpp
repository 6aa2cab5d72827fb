#pragma once

#include <map>

#include "api/event_reader.hpp"
#include "frontends/terminal/transcript.hpp"

namespace rein::rooms {

/// Renders a room in a member's terminal. No I/O.
class RoomView {
 public:
  terminal::Transcript transcript{false};

  void resize(std::size_t width);
  void take(json::View message);
  void show_error(const Error& error);

  /// The `answer` message for `/allow N`, `/always N`, `/deny N [REASON]` or `/answer N TEXT`.
  [[nodiscard]] Result<json::Object> answer(std::string_view command, std::string_view rest) const;

  [[nodiscard]] bool may(std::string_view right) const;
  [[nodiscard]] bool has_terminal() const { return !rows_.empty(); }

  [[nodiscard]] term::Lines status() const;

  /// Renders the part of the shared terminal that fits, with a status line.
  [[nodiscard]] term::LiveArea terminal(term::Size size) const;

 private:
  void take_event(json::View message);
  void take_roster(json::View message);
  void take_screen(json::View message);
  void show_ask(std::size_t number, const event::Ask& ask, bool for_owner);
  void add_text(std::string_view text, term::TextStyle look);

  std::size_t width_ = 80;
  std::string name_;
  json::Value members_;
  std::string trouble_ = "connecting";
  MissedText missed_;
  bool introduced_ = false;  ///< Whether the agent's name is shown above its current output.

  /// Open questions, by the number that the user answers with. Numbers are never reused, so an
  /// answer cannot reach a later question.
  std::map<std::size_t, event::Ask> asks_;
  std::size_t last_ask_ = 0;

  term::Lines rows_;
  std::optional<term::Point> cursor_;
};

}  // namespace rein::rooms
