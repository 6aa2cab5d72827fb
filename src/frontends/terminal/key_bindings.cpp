#include "base/limits.hpp"
#include "base/text.hpp"
#include "frontends/terminal/slash_commands.hpp"
#include "frontends/terminal/terminal_app.hpp"

namespace rein::terminal {

using term::Key;

namespace {

/// Keys this soon after a question appears do not answer it, since nobody reads that fast.
constexpr Duration reading_time = std::chrono::milliseconds(500);

/// For this long, a user with a draft may just be thinking of the next word.
constexpr Duration hesitation = std::chrono::seconds(5);

}  // namespace

void TerminalApp::press(const Key& key) {
  if (unsure_) settle(key == *unsure_ || key.is("enter"));
  route(key);
}

void TerminalApp::settle(bool answers) {
  const Key key = std::exchange(unsure_, {}).value_or(Key());
  answers ? questions_.handle(key, screen_.size().columns) : back_to_typing(key);
}

void TerminalApp::back_to_typing(const Key& key) {
  held_back_ = true;
  answered_last_ = false;
  route(key);
}

void TerminalApp::press_in_question(const Key& key) {
  using Use = Dialog::Use;
  const Use use = questions_.use_of(key);
  const bool unread = since(shown_) < reading_time;
  const bool writing = !ui_.composer.empty() && since(last_edit_) < hesitation;
  if (use == Use::none ? key.kind == Key::Kind::typed : use == Use::words && unread && writing)
    return back_to_typing(key);
  if ((use == Use::allows && (unread || writing)) || (use == Use::refuses && writing))
    unsure_ = key;
  else
    questions_.handle(key, screen_.size().columns);
}

void TerminalApp::route(const Key& key) {
  if (!key.is("ctrl+c")) leaving_armed_ = false;
  if (key.is("ctrl+z")) return suspend();
  if (key.is("ctrl+\\")) return ui_.send(command::Request{command::Slash{"/panic"}});
  if (screen_.pass_to_viewer(key) || press_anywhere(key)) return;
  const std::size_t width = screen_.size().columns;
  const bool echo = answered_last_ && held_back_ && !key.is("escape ctrl+c");
  answered_last_ = asking() || echo;
  if (echo) return;  // A second tap on an answer's key.
  if (asking()) {
    key.is("escape ctrl+c") ? interrupt() : press_in_question(key);
  } else if (ui_.picker) {
    // Move the picker out first, since its choice may open another picker.
    auto picker = std::move(ui_.picker);
    if (!key.is("escape ctrl+c") && picker->handle(key, width)) ui_.picker = std::move(picker);
  } else if (ui_.board.has_panel()) {
    for (command::PanelKey& one : panel_keys(key)) std::ignore = ui_.session.send(std::move(one));
  } else {
    last_edit_ = Clock::now();
    press_in_composer(key);
  }
}

bool TerminalApp::press_anywhere(const Key& key) {
  if (key.is("ctrl+o")) screen_.open_viewer(ui_.transcript.whole());
  if (key.is("ctrl+l")) screen_.clear();
  return key.is("ctrl+o ctrl+l");
}

void TerminalApp::press_in_composer(const Key& key) {
  Composer& composer = ui_.composer;
  if (key.kind == Key::Kind::pasted) return paste(key);
  if (key.is("ctrl+d") && composer.empty()) return void(ui_.departure.emplace());
  if (key.is("up") && composer.empty() && !waiting_.empty()) return void(withdraw());
  const Composer::Outcome outcome = composer.handle(key, screen_.size().columns);
  if (outcome == Composer::Outcome::used) return;

  Result<> done;
  if (outcome == Composer::Outcome::submit || (key.is("tab") && ui_.status_line.busy())) {
    done = submit(!key.is("tab"));
  } else if (key.is("escape")) {
    interrupt();
  } else if (key.is("ctrl+c")) {
    press_ctrl_c();
  } else if (key.is("shift+tab")) {
    ui_.send(command::SetPlanning{!ui_.status_line.state().planning});
  } else if (key.is("ctrl+g")) {
    const auto text = outside(
        [&] { return edit_elsewhere(composer.draft().text, ui_.session.info().cwd, stop_); });
    text ? composer.set(*text) : ui_.show_error(text.error());
  } else if (key.is("ctrl+x")) {
    done = composer.unfold();
  } else if (key.is("ctrl+v")) {
    auto image = clipboard_image(stop_);
    image ? composer.attach(std::move(*image)) : ui_.show_error(image.error());
  }
  if (!done) ui_.show_error(done.error());
}

void TerminalApp::paste(const Key& key) {
  if (key.text.size() > limits::piped_input)
    return ui_.show_error(
        {"The paste is larger than the limit of 16 MiB", "Save it to a file, and name that."});
  auto image = image_named(key.text, ui_.session.info().cwd);
  if (!image) ui_.show_error(image.error());
  if (image && *image)
    ui_.composer.attach(std::move(**image));
  else
    ui_.composer.handle(key, screen_.size().columns);
}

void TerminalApp::move_to_history(const std::string& typed) {
  ui_.composer.remember(secrets_.redact(typed));
  ui_.composer.set("");
}

void TerminalApp::press_ctrl_c() {
  if (!ui_.composer.empty()) {
    move_to_history(ui_.composer.draft().text);
  } else if (ui_.status_line.busy()) {
    interrupt();
  } else if (std::exchange(leaving_armed_, true)) {
    ui_.departure.emplace();
  }
}

/// Cancels the run. Queued prompts return to the editor, since they were written for that run.
void TerminalApp::interrupt() {
  while (withdraw()) continue;
  ui_.send(command::Cancel{});
}

bool TerminalApp::withdraw() {
  const bool taken = ui_.session.send(command::Withdraw{}).has_value();
  withdrawn_ += taken ? 1 : 0;
  return taken;
}

/// On failure the draft stays in the editor, so that the user can fix it.
Result<> TerminalApp::submit(bool steer) {
  command::Prompt prompt = ui_.composer.draft();
  const std::string typed = prompt.text;
  prompt.text = trim(typed);
  prompt.steer = steer;
  if (prompt.text.empty()) return {};
  if (typed.starts_with('!')) {
    REIN_TRY(run_shell(prompt.text));
  } else {
    for (const std::string& path : mentions_in(typed))
      if (auto image = REIN_TRY(image_named(path, ui_.session.info().cwd)))
        prompt.images.push_back(std::move(*image));
    REIN_TRY(is_slash_command(typed) ? run_command(ui_, {prompt.text, prompt.images, steer})
                                     : ui_.session.send(prompt));
  }
  move_to_history(typed);
  return {};
}

Result<> TerminalApp::run_shell(std::string_view line) {
  const bool shared = !line.starts_with("!!");
  const std::string command(trim(line.substr(shared ? 1 : 2)));
  if (command.empty()) return fail("Write a command after the !");
  ui_.transcript.add(UserBlock{std::string(line)});
  std::string note =
      REIN_TRY(outside([&] { return run_own_shell(command, ui_.session.info().cwd, stop_); }));
  files_.outdate();
  return shared ? ui_.session.send(
                      command::Request{command::AddNote{std::move(note)}, {.name = "note"}})
                : Result<>();
}

void TerminalApp::suspend() {
  screen_.leave(ui_.transcript.take_finished());
  term::RawTerminal::suspend();
  term::RawTerminal::start_line();
  stale_ = true;
}

}  // namespace rein::terminal
