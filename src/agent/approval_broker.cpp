#include "agent/approval_broker.hpp"

#include <algorithm>
#include <ranges>

#include "base/random_id.hpp"

namespace rein::agent {

void Broker::attend(command::Attend change) {
  const std::scoped_lock lock(mutex_);
  (change.person ? people_ : programs_) += change.on ? 1 : -1;
  if (people_ + programs_ == 0) close_all({});
}

bool Broker::attended() const {
  if (parent_ != nullptr) return parent_->attended();
  const std::scoped_lock lock(mutex_);
  return people_ + programs_ > 0;
}

void Broker::put(PendingQuestion open) {
  const std::string id = open.question.id;
  journal_.redactor().hide(open.question.prompt);  // A client may list the open questions.
  const event::Ask& question = (open_[id] = std::move(open)).question;
  journal_.announce(question, question.agent);
}

void Broker::close(const std::string& id, const Resolution& outcome) {
  const auto closed = open_.extract(id);
  if (!closed) return;
  const PendingQuestion& open = closed.mapped();
  if (open.outcome != nullptr) *open.outcome = outcome;
  journal_.announce(event::AskResolved{outcome.answer.value_or(command::Answer{
                        .ask_id = open.question.id, .by = command::Answer::by_nobody})},
                    open.question.agent);
  closed_.notify_all();
}

void Broker::close_all(const Resolution& outcome) {
  while (!open_.empty()) close(open_.begin()->first, outcome);
}

void Broker::dismiss_all() {
  const std::scoped_lock lock(mutex_);
  close_all({.dismissed = true});
}

std::optional<command::Answer> Broker::ask(event::Ask question, const std::stop_token& stop) {
  Resolution outcome = consult(std::move(question), stop);
  return stop.stop_requested() ? std::nullopt : std::move(outcome.answer);
}

Broker::Resolution Broker::consult(event::Ask question, const std::stop_token& stop) {
  if (question.agent.empty()) question.agent = agent_;
  if (parent_ != nullptr) {
    Resolution outcome = parent_->consult(std::move(question), stop);
    if (outcome.dismissed) interrupt_();
    return outcome;
  }
  return wait_for_answer(std::move(question), stop);
}

Broker::Resolution Broker::wait_for_answer(event::Ask question, const std::stop_token& stop) {
  Resolution outcome;
  const std::string id = question.id = random_id(8);
  std::unique_lock lock(mutex_);
  if (people_ + programs_ == 0) return outcome;
  put({std::move(question), &outcome});
  if (!closed_.wait(lock, stop, [&] { return !open_.contains(id); })) close(id, {});
  return outcome;
}

Result<> Broker::post(command::Ask question) {
  constexpr std::size_t most_open = 64;
  const std::scoped_lock lock(mutex_);
  if (people_ == 0) return fail("there is nobody to ask");
  if (open_.size() >= most_open) return fail(fmt::format("{} questions are open", open_.size()));
  put({{.id = std::move(question.id),
        .prompt = std::move(question.prompt),
        .options = {Decision::allow, Decision::deny},
        .kind = AskKind::question,
        .choices = std::move(question.choices),
        .multiple = question.multiple,
        .from = std::move(question.by)}});
  return {};
}

Result<> Broker::answer(command::Answer given) {
  const std::scoped_lock lock(mutex_);
  const auto found = open_.find(given.ask_id);
  if (found == open_.end()) return fail("that question is no longer open");
  const event::Ask& question = found->second.question;
  // Free text can answer a question, but never approves anything, whatever it says.
  if (given.only_words)
    given.decision = question.kind == AskKind::question ? Decision::allow : Decision::deny;
  if (std::ranges::count(question.options, given.decision) == 0)
    return fail(fmt::format("`{}` is not an answer to that question", name_of(given.decision)));
  close(given.ask_id, {given});
  return {};
}

std::vector<event::Ask> Broker::open() const {
  const std::scoped_lock lock(mutex_);
  const auto all = open_ | std::views::values | std::views::transform(&PendingQuestion::question);
  return {all.begin(), all.end()};
}

void Broker::tell(Level level, std::string message) { journal_.notice(level, std::move(message)); }

void Broker::progress(std::string label, std::uint64_t done, std::uint64_t total) {
  journal_.announce(event::Progress{std::move(label), done, total});
}

std::optional<bool> Broker::confirm(std::string question, const std::stop_token& stop) {
  const auto given =
      ask({.prompt = std::move(question), .options = {Decision::allow, Decision::deny}}, stop);
  if (!given) return std::nullopt;
  return given->decision == Decision::allow;
}

std::optional<Consent> Broker::request(std::string question, const std::stop_token& stop) {
  const auto given = ask({.prompt = std::move(question),
                          .options = {Decision::allow, Decision::always, Decision::deny},
                          .guarded = true},
                         stop);
  if (!given) return std::nullopt;
  if (given->decision == Decision::deny) return Consent::no;
  return given->decision == Decision::always ? Consent::always : Consent::once;
}

}  // namespace rein::agent
