#pragma once

#include <deque>

#include "frontends/terminal/ui_state.hpp"

namespace rein::terminal {

/// The session's open questions and approval requests. They are shown one at a time, and close when
/// any client answers.
class OpenQuestions {
 public:
  explicit OpenQuestions(UiState& ui) : ui_(ui) {}

  /// Returns whether a new question has come up on the screen.
  bool show(const Event& event, term::Size size);

  [[nodiscard]] bool open() const { return dialog_ != nullptr; }
  [[nodiscard]] std::string summary() const;

  [[nodiscard]] Dialog::Use use_of(const term::Key& key) const {
    return answered_ ? Dialog::Use::other : dialog_->use_of(key);
  }
  void handle(const term::Key& key, std::size_t width);
  [[nodiscard]] LiveArea render(term::Size size) const;

 private:
  void put_first(term::Size size);

  UiState& ui_;
  std::deque<event::Ask> asks_;
  /// Keyed by call id, since subagents can ask concurrently.
  std::map<std::string, event::ConfirmationRequested> calls_;
  Lines preview_;
  std::string words_;
  std::unique_ptr<Dialog> dialog_;
  bool answered_ = false;
};

}  // namespace rein::terminal
