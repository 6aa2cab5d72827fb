#include "agent/journal.hpp"

namespace rein::agent {

Journal::Journal(std::unique_ptr<Store> store, Conversation conversation)
    : store_(std::move(store)),
      conversation_(std::move(conversation)),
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

Result<> Journal::record(const Entry& entry) {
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
  // The marks on the old branch no longer count for a resume.
  REIN_TRY(store_->branch(id, SequenceMark{std::max(reserved_, sequence_ + 1)}));
  then.call_ids.merge(conversation_.call_ids);
  conversation_ = std::move(then);
  return {};
}

Result<> Journal::sync() {
  const std::scoped_lock lock(mutex_);
  return store_->sync();
}

void Journal::announce(Event event) {
  const std::scoped_lock lock(mutex_);
  // A failure here must not silence the event that reports it; the next `record` fails the run.
  if (stored_) std::ignore = reserve_numbers();
  const Numbered numbered{++sequence_, std::move(event)};
  for (const auto& queue : queues_) queue->push(numbered);
}

std::shared_ptr<EventQueue> Journal::subscribe() {
  const std::scoped_lock lock(mutex_);
  return queues_.emplace_back(std::make_shared<EventQueue>());
}

void Journal::close() {
  {
    const std::scoped_lock lock(mutex_);
    // Without this mark a resume only skips some numbers.
    if (std::exchange(stored_, false)) std::ignore = store_->append(SequenceMark{sequence_ + 1});
  }
  announce(event::SessionEnd{});
}

}  // namespace rein::agent
