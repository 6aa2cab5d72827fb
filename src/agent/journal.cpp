#include "agent/journal.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace rein::agent {

Journal::Journal(std::shared_ptr<Store> store, Conversation conversation, const Secrets& secrets)
    : redactor_(secrets),
      store_(std::move(store)),
      conversation_(std::move(conversation)),
      forgotten_(conversation_.sequence),
      sequence_(conversation_.sequence),
      reserved_(sequence_),
      stored_(sequence_ > 0) {}

Result<> Journal::reserve_numbers() {
  constexpr std::uint64_t block = 100'000;
  if (sequence_ < reserved_) return {};
  REIN_TRY(store_->append(SequenceMark{sequence_ + block}));
  reserved_ = sequence_ + block;
  stored_ = true;
  return {};
}

Result<> Journal::record(Entry entry) {
  if (auto* message = std::get_if<MessagePtr>(&entry)) *message = redactor_.clean(*message);
  const std::scoped_lock lock(mutex_);
  REIN_TRY(reserve_numbers());
  REIN_TRY(store_->append(entry));
  conversation_.apply(entry);
  return {};
}

Result<Tree> Journal::tree() {
  const std::scoped_lock lock(mutex_);
  return store_->tree();
}

Result<> Journal::move_to(std::uint64_t id) {
  Tree all = REIN_TRY(tree());
  all.head = id;
  Conversation then;
  for (const Entry& entry : all.conversation()) then.apply(entry);
  const std::scoped_lock lock(mutex_);
  // Write a new mark, since a resume does not read the marks on the old branch.
  REIN_TRY(store_->branch(id, SequenceMark{std::max(reserved_, sequence_ + 1)}));
  std::vector<std::size_t>& ids = then.call_ids;
  ids.insert(ids.end(), conversation_.call_ids.begin(), conversation_.call_ids.end());
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  conversation_ = std::move(then);
  return {};
}

Result<> Journal::sync() {
  const std::scoped_lock lock(mutex_);
  return store_->sync();
}

void Journal::announce(Event event, std::string agent) {
  redactor_.clean_event(event);
  const std::scoped_lock lock(mutex_);
  // Ignore a failure, so that the event reporting it still goes out; the next `record` fails the
  // run.
  if (stored_) std::ignore = reserve_numbers();
  const Numbered numbered{++sequence_, std::move(event), std::move(agent),
                          std::chrono::system_clock::now()};
  for (const auto& listener : listeners_) listener(numbered);
}

std::shared_ptr<EventQueue> Journal::subscribe() {
  auto queue = std::make_shared<EventQueue>();
  listen([queue](const Numbered& next) { queue->push(next); });
  return queue;
}

void Journal::listen(std::function<void(const Numbered&)> listener) {
  const std::scoped_lock lock(mutex_);
  listeners_.push_back(std::move(listener));
}

void Journal::keep_events() {
  listen([this](const Numbered& next) {
    if (is_live(next.event)) return;
    kept_.push_back(next);
    if (kept_.size() <= limits::replayed_events) return;
    forgotten_ = kept_.front().sequence;
    kept_.pop_front();
  });
}

Replay Journal::replay(std::uint64_t after) {
  const std::scoped_lock lock(mutex_);
  return {{std::ranges::upper_bound(kept_, after, {}, &Numbered::sequence), kept_.end()},
          after >= forgotten_};
}

void Journal::describe(Overview& overview) {
  const std::scoped_lock lock(mutex_);
  overview.history = conversation_.history;
  overview.sequence = sequence_;
}

void Journal::close(event::SessionEnd end) {
  {
    const std::scoped_lock lock(mutex_);
    // If this mark is lost, a resume merely skips some sequence numbers.
    if (std::exchange(stored_, false)) std::ignore = store_->append(SequenceMark{sequence_ + 1});
  }
  announce(end);
}

}  // namespace rein::agent
