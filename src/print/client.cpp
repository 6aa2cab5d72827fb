#include "print/client.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::print {

Client::Client(SessionPort& session, View& view, Screens screens, term::LineReader* keyboard)
    : session_(session),
      view_(view),
      screens_(screens),
      keyboard_(keyboard),
      events_(session.attach(keyboard != nullptr)) {}

template <class Last>
std::optional<Last> Client::follow(Command command, const std::stop_token& stop) {
  if (!session_.send(std::move(command))) return std::nullopt;
  const auto cancel = [this] { std::ignore = session_.send(command::Cancel{}); };
  const std::stop_callback on_stop(stop, cancel);
  while (const auto next = events_->pop()) {
    // After stdout has failed, the cancel that follows is not worth a message of its own.
    if (screens_.out.state()) view_.show(*next);
    if (const auto* last = std::get_if<Last>(&next->event)) return *last;
    if (const auto* ask = std::get_if<event::Ask>(&next->event)) answer(*ask, stop);
    if (!screens_.out.state()) cancel();
  }
  return std::nullopt;
}

event::RunEnd Client::prompt(command::Prompt prompt, const std::stop_token& stop) {
  return follow<event::RunEnd>(std::move(prompt), stop)
      .value_or(event::RunEnd{.status = RunStatus::cancelled});
}

void Client::compact(const std::stop_token& stop) {
  follow<event::PostCompact>(command::Compact{}, stop);
}

std::optional<command::Prompt> Client::request(command::Request request,
                                               const std::stop_token& stop) {
  return follow<event::Response>(std::move(request), stop).value_or(event::Response()).prompt;
}

void Client::close() { follow<event::SessionEnd>(command::Shutdown{}, {}); }

void Client::answer_in_words(const event::Ask& ask, const std::stop_token& stop) {
  term::Output& err = screens_.err;
  for (std::size_t number = 0; const std::string& choice : ask.choices)
    err.line(fmt::format("  {}. {}", ++number, choice));
  err.text(ask.choices.empty() ? "Answer: "
           : ask.multiple      ? "Numbers, or your own words: "
                               : "A number, or your own words: ",
           term::Style::bold);
  const std::string line = keyboard_->next(stop).value_or("");
  err.line_ended();
  if (!stop.stop_requested())
    std::ignore =
        session_.send(command::Answer{ask.id, Decision::allow, ask.spelled_out(line), "terminal"});
}

void Client::answer(const event::Ask& ask, const std::stop_token& stop) {
  if (keyboard_ == nullptr) return;
  term::Output& err = screens_.err;
  const bool offers_always = std::ranges::count(ask.options, Decision::always) > 0;
  keyboard_->discard_typed();
  err.line(trim(ask.prompt), term::Style::warning);
  if (ask.kind == AskKind::question) return answer_in_words(ask, stop);
  if (ask.kind == AskKind::plan) err.line("Accept this plan?", term::Style::warning);
  command::Answer given{.ask_id = ask.id, .by = "terminal"};
  while (true) {
    err.text(fmt::format("[y]es, {}[n]o{}: ", offers_always ? "[a]lways, " : "",
                         ask.tool_id.empty() ? "" : " and a reason if you like"),
             term::Style::bold);
    const auto line = keyboard_->next(stop);
    if (!line) break;
    err.line_ended();
    const std::string_view typed = trim(*line);
    const std::string_view first = typed.substr(0, typed.find_first_of(" ,:"));
    const std::string word = lower(first);
    const bool alone = first.size() == typed.size();
    if (word == "n" || word == "no")
      given.text = alone ? "" : trim(typed.substr(first.size() + 1));
    else if (alone && (word == "y" || word == "yes"))
      given.decision = Decision::allow;
    else if (alone && offers_always && (word == "a" || word == "always"))
      given.decision = Decision::always;
    else
      continue;
    break;
  }
  // It is refused only if the question has been closed meanwhile.
  if (!stop.stop_requested()) std::ignore = session_.send(std::move(given));
}

}  // namespace rein::print
