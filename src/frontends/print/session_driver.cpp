#include "frontends/print/session_driver.hpp"

#include <algorithm>

#include "base/combined_stop_token.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::print {

SessionDriver::SessionDriver(SessionPort& session, EventView& view, OutputStreams screens,
                             term::LineReader* keyboard)
    : session_(session),
      view_(view),
      screens_(screens),
      keyboard_(keyboard),
      events_(session.attach(keyboard != nullptr)) {}

void SessionDriver::take(const Numbered& next, const std::stop_token& stop) {
  // After stdout has failed, the cancel that follows is not worth a message of its own.
  if (screens_.out.state()) view_.show(next);
  std::visit(Match{[&](const event::Ask& ask) { answer(ask, stop); },
                   [&](const event::RunEnd& end) { last_run_ = end; },

                   [&](const event::Typed& typed) {
                     if (typed.run) typed_.push_back(typed.text);
                   },
                   [&](const event::SessionEnd&) { ended_ = true; }, [](const auto&) {}},
             next.event);
}

void SessionDriver::follow(const std::function<bool(const Event&)>& is_last,
                           const std::stop_token& stop, const Command& to_stop) {
  const auto halt = [&] { std::ignore = session_.send(to_stop); };
  const std::stop_callback on_stop(stop, halt);
  while (!ended_) {
    const Numbered next = pending_.empty() ? *events_->pop() : std::move(pending_.front());
    if (!pending_.empty()) pending_.pop_front();
    take(next, stop);
    if (is_last(next.event)) return;
    if (!screens_.out.state()) halt();
  }
}

/// Shows events up to the response, and returns its error.
Result<> SessionDriver::follow_request(command::Request request, const std::stop_token& stop) {
  request.id.token = only_command;
  REIN_TRY(session_.send(std::move(request)));
  Result<> outcome = cancelled();
  follow(
      [&](const Event& event) {
        const auto* response = std::get_if<event::Response>(&event);
        if (response == nullptr || response->id.token != only_command) return false;
        outcome = response->error.message.empty() ? Result<>() : std::unexpected(response->error);
        return true;
      },
      stop, command::Shutdown{});
  return outcome;
}

event::RunEnd SessionDriver::run_only(Command command, const std::stop_token& stop) {
  auto* request = std::get_if<command::Request>(&command);
  last_run_ = {request != nullptr ? RunStatus::completed
                                  : RunStatus::cancelled};  // A slash command may start no run.
  if (request == nullptr) {
    std::ignore = session_.send(std::move(command));
  } else if (const auto outcome = follow_request(std::move(*request), stop); !outcome) {
    if (stop.stop_requested() && ended_) return {RunStatus::cancelled};
    screens_.err.line("rein: " + outcome.error().text(), term::Style::error);
    last_run_ = {.status = RunStatus::failed, .why = outcome.error()};
  }
  std::ignore = session_.send(command::Shutdown{.when_idle = true});
  follow([](const Event&) { return false; }, stop, command::Shutdown{});
  return last_run_;
}

void SessionDriver::run(Command command, const std::stop_token& stop) {
  const std::string id = random_id(12);
  if (auto* prompt = std::get_if<command::Prompt>(&command)) prompt->command_id = id;
  if (auto* request = std::get_if<command::Request>(&command)) request->id.command_id = id;
  if (const auto sent = session_.send(std::move(command)); !sent)
    return screens_.err.line("rein: " + sent.error().text(), term::Style::warning);
  follow([&](const Event& event) { return ended_command(event) == id; }, stop, command::Cancel{});
}

void SessionDriver::close() {
  std::ignore = session_.send(command::Shutdown{});
  follow([](const Event&) { return false; }, {}, command::Shutdown{});
}

SessionDriver::Wakeup SessionDriver::listen(term::LineReader& input, const std::stop_token& stop) {
  const std::stop_source arrived;
  events_->on_arrival([&] { arrived.request_stop(); });
  std::deque<Numbered> fresh = events_->drain();
  Wakeup wakeup;
  if (fresh.empty()) {
    const CombinedStopToken either(stop, arrived.get_token());
    wakeup.line = input.next(either.token());
    wakeup.no_more = !wakeup.line && (stop.stop_requested() || !arrived.stop_requested());
  }
  events_->on_arrival({});
  std::ranges::move(fresh, std::back_inserter(pending_));
  return wakeup;
}

std::optional<std::string> SessionDriver::next_line(term::LineReader& input,
                                                    const std::stop_token& stop) {
  const std::stop_callback on_stop(stop,
                                   [this] { std::ignore = session_.send(command::Cancel{}); });
  for (bool prompted = false; !ended_;) {
    if (!pending_.empty()) {
      const Numbered next = std::move(pending_.front());
      pending_.pop_front();
      const std::size_t written = screens_.err.written() + screens_.out.written();
      take(next, stop);
      prompted = prompted && written == screens_.err.written() + screens_.out.written();
    } else if (!typed_.empty()) {
      std::string line = std::move(typed_.front());
      typed_.pop_front();
      screens_.err.line(line, term::Style::dim);
      return line;
    } else {
      if (!session_.overview().prompt_open && !std::exchange(prompted, true)) {
        screens_.err.end_line();
        screens_.err.text("rein> ", term::Style::bold);
      }
      if (Wakeup wakeup = listen(input, stop); wakeup.line || wakeup.no_more)
        return std::move(wakeup.line);
    }
  }
  return std::nullopt;
}

bool SessionDriver::is_closed(const event::Ask& ask) const {
  return std::ranges::any_of(pending_, [&](const Numbered& later) {
    const auto* resolved = std::get_if<event::AskResolved>(&later.event);
    return resolved != nullptr && resolved->answer.ask_id == ask.id;
  });
}

std::optional<std::string> SessionDriver::read_answer(const event::Ask& ask,
                                                      const std::stop_token& stop) {
  while (!is_closed(ask))
    if (Wakeup wakeup = listen(*keyboard_, stop); wakeup.line || wakeup.no_more)
      return std::move(wakeup.line);
  screens_.err.end_line();
  return std::nullopt;
}

void SessionDriver::answer_in_words(const event::Ask& ask, const std::stop_token& stop) {
  term::Output& err = screens_.err;
  for (std::size_t number = 0; const std::string& choice : ask.choices)
    err.line(fmt::format("  {}. {}", ++number, choice));
  err.text(ask.choices.empty() ? "Answer: "
           : ask.multiple      ? "Numbers, or your own words: "
                               : "A number, or your own words: ",
           term::Style::bold);
  const std::string line = read_answer(ask, stop).value_or("");
  err.line_ended();
  if (!stop.stop_requested())
    std::ignore =
        session_.send(command::Answer{ask.id, Decision::allow, ask.spelled_out(line), "terminal"});
}

void SessionDriver::answer(const event::Ask& ask, const std::stop_token& stop) {
  if (keyboard_ == nullptr || is_closed(ask)) return;
  term::Output& err = screens_.err;
  const bool offers_always = std::ranges::count(ask.options, Decision::always) > 0;
  keyboard_->discard_typed();
  if (const std::string who = ask.from + ask.agent; !who.empty())
    err.line(who + " asks:", term::Style::dim);
  err.line(trim(ask.prompt), term::Style::warning);
  if (ask.kind == AskKind::question) return answer_in_words(ask, stop);
  if (ask.kind == AskKind::plan) err.line("Accept this plan?", term::Style::warning);
  command::Answer given{.ask_id = ask.id, .by = "terminal"};
  while (true) {
    err.text(fmt::format("[y]es, {}[n]o{}: ", offers_always ? "[a]lways, " : "",
                         ask.tool_id.empty() ? "" : " and a reason if you like"),
             term::Style::bold);
    const auto line = read_answer(ask, stop);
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
  // The answer is refused only if the question has been closed meanwhile.
  if (!stop.stop_requested()) std::ignore = session_.send(std::move(given));
}

}  // namespace rein::print
