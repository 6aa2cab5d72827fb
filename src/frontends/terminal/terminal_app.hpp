#pragma once

#include <deque>

#include "base/term/paste_detector.hpp"
#include "frontends/terminal/open_questions.hpp"
#include "frontends/terminal/system_integration.hpp"
#include "frontends/terminal/terminal_screen.hpp"
#include "frontends/terminal/ui_state.hpp"

namespace rein::terminal {

/// The terminal interface's event loop, on one thread: it waits for keys and events, and paints.
/// `terminal_app.cpp` has the loop, and `key_bindings.cpp` what each key does.
class TerminalApp {
 public:
  TerminalApp(SessionPort& session, term::RawTerminal& tty, TerminalOptions options,
              const Secrets& secrets, os::Interrupts& interrupts);

  TerminalExit run();

 private:
  void greet();
  [[nodiscard]] Deadline next_wake() const;
  [[nodiscard]] Duration escape_timeout() const;
  void take_input(const term::RawTerminal::News& news);
  void take_events();
  void take(const Numbered& next);
  void type(const event::Typed& typed);
  [[nodiscard]] Deadline pause_ends() const;
  void end_pause();
  [[nodiscard]] bool asking() const { return questions_.open() && !held_back_; }
  void paint();
  [[nodiscard]] LiveArea frame() const;

  void press(const term::Key& key);
  void route(const term::Key& key);
  void press_in_question(const term::Key& key);
  void settle(bool answers);
  void back_to_typing(const term::Key& key);
  bool press_anywhere(const term::Key& key);
  void press_in_composer(const term::Key& key);
  void paste(const term::Key& key);
  void move_to_history(const std::string& typed);
  void press_ctrl_c();
  void interrupt();
  bool withdraw();
  Result<> submit(bool steer);
  Result<> run_shell(std::string_view line);
  void suspend();

  /// Releases the terminal while `work` runs.
  template <class Work>
  auto outside(Work work) {
    screen_.leave(ui_.transcript.take_finished());
    term::RawTerminal::release();
    auto result = work();
    term::RawTerminal::take();
    term::RawTerminal::start_line();
    return result;
  }

  term::RawTerminal& tty_;
  TerminalOptions options_;
  const Secrets& secrets_;
  os::Interrupts& interrupts_;
  std::stop_token stop_;
  FileList files_;
  TerminalScreen screen_;
  UiState ui_;
  OpenQuestions questions_{ui_};
  term::KeyDecoder decoder_;
  term::PasteDetector pastes_;
  std::shared_ptr<EventQueue> events_;

  std::deque<event::UserPromptSubmit> waiting_;
  /// Prompts that this terminal has withdrawn and not yet received back.
  std::size_t withdrawn_ = 0;
  bool ended_ = false;
  bool stale_ = true;  ///< Something has changed since the last paint.
  bool leaving_armed_ = false;
  bool held_back_ = false;  ///< A question waits for a pause in the typing, and is not shown yet.
  bool answered_last_ = false;  ///< The last key went to a question.
  bool notified_ = false;       ///< The user has been notified of the current question.

  /// A letter that could be an answer or the start of a word. The next key or a short pause
  /// decides.
  std::optional<term::Key> unsure_;
  Clock::time_point shown_;  ///< When the question appeared.
  Clock::time_point last_edit_;
  Clock::time_point painted_;
  Clock::time_point last_input_;
};

}  // namespace rein::terminal
