#include "frontends/terminal/terminal_app.hpp"

#include "api/workspace.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "frontends/terminal/link_targets.hpp"
#include "frontends/terminal/slash_commands.hpp"
#include "frontends/terminal/table.hpp"

namespace rein::terminal {
namespace {

using namespace std::chrono_literals;

constexpr Duration frame_time = 16ms;
constexpr Duration spinner_time = 100ms;
constexpr Duration escape_time = 30ms;
constexpr Duration gap_in_paste = 150ms;
constexpr Duration typing_pause = 700ms;
constexpr Duration double_tap = 300ms;
constexpr Duration next_letter = 400ms;

/// After this long without a key, the user may be looking elsewhere.
constexpr Duration attention_span = 10s;

}  // namespace

TerminalApp::TerminalApp(SessionPort& session, term::RawTerminal& tty, TerminalOptions options,
                         const Secrets& secrets, os::Interrupts& interrupts)
    : tty_(tty),
      options_(std::move(options)),
      secrets_(secrets),
      interrupts_(interrupts),
      stop_(interrupts.token()),
      files_(session.info().cwd, term::RawTerminal::wake),
      screen_(wants_hyperlinks()
                  ? Line::LinkTarget([root = session.info().cwd](std::string_view word) {
                      return link_target(word, root);
                    })
                  : nullptr),
      ui_{session, options_, screen_, Transcript(options_.show_hooks),
          Composer({InputHistory(options_.history_file), {}, [this] { return files_.paths(); }})},
      last_input_(Clock::now() - typing_pause) {}

void TerminalApp::greet() {
  const std::string folder = os::shorten_home(ui_.session.info().cwd);
  ui_.transcript.resize(screen_.size().columns);
  ui_.transcript.add_lines(Line("rein", look::chosen)
                               .add(" " REIN_VERSION " · " + folder, look::quiet)
                               .wrap(screen_.size().columns));
  if (options_.resumed) ui_.send(command::Request{command::LoadHistory{}, {.name = "messages"}});
  events_ = ui_.session.attach(true);
  events_->on_arrival(term::RawTerminal::wake);
  if (options_.attached) {
    const Overview now = ui_.session.overview();
    ui_.status_line.start_from(now.usage, now.requests);
  }
  refresh_commands(ui_);
  if (options_.first_command) ui_.send(*options_.first_command);
}

TerminalExit TerminalApp::run() {
  greet();
  while (!ui_.departure) {
    const std::stop_callback on_signal(stop_, term::RawTerminal::wake);
    take_events();
    if (ended_ || ui_.departure) break;
    if (stale_ ? Clock::now() >= painted_ + frame_time : ui_.status_line.moving()) paint();
    take_input(tty_.wait(next_wake()));
    if (!stop_.stop_requested()) continue;
    if (!interrupts_.resume()) ui_.departure = {TerminalExit::Kind::signal};
    stop_ = interrupts_.token();
    // Closing the terminal interrupts its own session, but not one that it is attached to.
    if (!options_.attached || !ui_.departure) interrupt();
  }
  const TerminalExit departure = ui_.departure.value_or(TerminalExit{TerminalExit::Kind::ended});
  if (departure.kind == TerminalExit::Kind::detach)
    events_->abandon();
  else
    std::ignore = ui_.session.send(
        command::Shutdown{.switching = departure.kind >= TerminalExit::Kind::resume});
  while (const auto next = events_->pop())
    if (next->agent.empty()) ui_.transcript.show(next->event);
  screen_.leave(ui_.transcript.take_finished());
  return departure;
}

Deadline TerminalApp::next_wake() const {
  Deadline wake = never;
  if (ui_.status_line.moving() && !asking()) wake = painted_ + spinner_time;
  if (stale_) wake = painted_ + frame_time;
  if (held_back_ || unsure_) wake = std::min(wake, pause_ends());
  return decoder_.is_incomplete() || pastes_.is_incomplete()
             ? std::min(wake, last_input_ + escape_timeout())
             : wake;
}

Duration TerminalApp::escape_timeout() const {
  return pastes_.is_pasting() ? gap_in_paste : escape_time;
}

void TerminalApp::take_input(const term::RawTerminal::News& news) {
  if (news.closed) ui_.departure = {TerminalExit::Kind::signal};
  if (news.wants_suspend) suspend();
  bool changed = screen_.measure();
  ui_.transcript.resize(screen_.size().columns);
  if (files_.update()) {
    ui_.composer.complete_again();
    changed = true;
  }
  if (!news.bytes.empty()) last_input_ = Clock::now();
  const bool no_more = news.bytes.empty() && since(last_input_) >= escape_timeout();
  std::vector<term::Key> keys =
      pastes_.feed(no_more ? decoder_.give_up() : decoder_.feed(news.bytes));
  if (no_more) std::ranges::move(pastes_.give_up(), std::back_inserter(keys));
  for (const term::Key& key : keys) {
    if (!ui_.departure) press(key);
    changed = true;
  }
  // End the pause only after all input is read, so that an earlier key cannot answer the question.
  if ((held_back_ || unsure_) && Clock::now() >= pause_ends()) {
    end_pause();
    changed = true;
  }
  if (changed) paint();
}

void TerminalApp::take_events() {
  for (const Numbered& next : events_->drain()) {
    take(next);
    stale_ = true;
  }
}

void TerminalApp::type(const event::Typed& typed) {
  if (!typed.run) return ui_.composer.insert(replace_all(typed.text, "\r", ""));
  if (const auto done = run_command(ui_, {.text = typed.text}); !done) ui_.show_error(done.error());
}

void TerminalApp::take(const Numbered& next) {
  const Event& event = next.event;
  const bool fresh = questions_.show(event, screen_.size());
  if (fresh) {
    held_back_ = true;
    notified_ = false;
  }
  if (fresh || !questions_.open()) unsure_.reset();  // Another client has answered.
  if (!next.agent.empty()) {
    if (const auto* report = std::get_if<event::UsageReport>(&event))
      ui_.status_line.add(report->usage);
    return ui_.transcript.show_delegated(next.agent, event);
  }
  ui_.status_line.show(event);
  ui_.transcript.show(event);
  ui_.board.show(event);
  std::visit(Match{[&](const event::UserPromptSubmit& prompt) {
                     if (prompt.queued) waiting_.push_back(prompt);
                   },
                   [&](const event::PromptTaken& taken) {
                     const auto found =
                         std::ranges::find(waiting_, taken.text, &event::UserPromptSubmit::text);
                     if (found != waiting_.end()) waiting_.erase(found);
                   },
                   [&](const event::PromptWithdrawn& withdrawn) {
                     if (!waiting_.empty()) waiting_.pop_back();
                     if (withdrawn_ == 0) return;
                     --withdrawn_;
                     ui_.composer.give_back(withdrawn.prompt);
                   },
                   [&](const event::SessionStart&) { waiting_.clear(); },
                   [&](const event::Response& response) {
                     present(ui_, response);
                     files_.outdate();
                   },
                   [&](const event::RunEnd& end) {
                     files_.outdate();
                     if (options_.bell && waiting_.empty() && since(last_input_) > attention_span)
                       TerminalScreen::notify(name_of(end.status));
                   },
                   [&](const event::Typed& typed) { type(typed); },
                   [&](const event::Commands&) { refresh_commands(ui_); },
                   [&](const event::SessionEnd&) { ended_ = true; }, [](const auto&) {}},
             event);
}

Deadline TerminalApp::pause_ends() const {
  return last_input_ + (unsure_ ? next_letter : answered_last_ ? double_tap : typing_pause);
}

void TerminalApp::end_pause() {
  if (unsure_) return settle(true);
  held_back_ = false;
  shown_ = Clock::now();
  screen_.close_viewer();
  if (options_.bell && questions_.open() && !std::exchange(notified_, true))
    TerminalScreen::notify(questions_.summary());
}

void TerminalApp::paint() {
  screen_.paint(ui_.transcript.take_finished(), frame());
  painted_ = Clock::now();
  stale_ = false;
}

LiveArea TerminalApp::frame() const {
  const term::Size size = screen_.size();
  const std::size_t width = size.columns;
  const bool asking = this->asking();
  LiveArea below{{Line()}};
  const bool panel = !asking && !ui_.picker && ui_.board.has_panel();
  append(below.lines, ui_.board.notes(size));
  if (const auto activity = asking ? std::nullopt : ui_.status_line.activity(width))
    below.lines.push_back(*activity);
  for (const event::UserPromptSubmit& prompt : waiting_)
    below.lines.push_back(Line(prompt.steer ? "Next step: " : "Queued: ", look::quiet)
                              .add(excerpt(prompt.text, 4 * width))
                              .clip(width));
  if (held_back_ && !ui_.composer.empty())
    below.lines.emplace_back("A question comes when you pause.", look::warning);
  below.lines.push_back(rule(width, asking ? look::warning : look::quiet));
  if (asking) below.add(questions_.render(size));
  if (!asking && ui_.picker) below.add(ui_.picker->render(size));
  if (panel) append(below.lines, ui_.board.panel(size));
  if (!asking && !ui_.picker && !panel) {
    const char* hint = "Ask for anything. /help shows the keys.";
    if (ui_.status_line.busy())
      hint = waiting_.empty() ? "enter steers · tab queues" : "up takes it back";
    below.add(ui_.composer.render(size, leaving_armed_ ? "ctrl+c again leaves" : hint));
  }
  below.lines.push_back(rule(width, asking ? look::warning : look::quiet));
  const Lines menu = asking || ui_.picker || panel ? Lines() : ui_.composer.menu(size);
  append(below.lines, menu.empty() ? ui_.status_line.status(width) : menu);

  LiveArea all{ui_.transcript.unfinished()};
  all.add(std::move(below));
  return all;
}

TerminalExit converse(SessionPort& session, term::RawTerminal& tty, TerminalOptions options,
                      const Secrets& secrets, os::Interrupts& interrupts) {
  return TerminalApp(session, tty, std::move(options), secrets, interrupts).run();
}

}  // namespace rein::terminal
