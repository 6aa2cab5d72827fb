#include "session/ipc/prompt_deduplicator.hpp"

#include "base/hash.hpp"

namespace rein::ipc {
namespace {

std::string key_of(std::string_view command_id, std::string_view text) {
  return sha256(sha256(command_id).append(text));
}

}  // namespace

void PromptDeduplicator::see(const Numbered& next) {
  std::visit(Match{[&](const event::UserPromptSubmit& one) {
                     if (!one.command_id.empty())
                       (one.queued ? queued_ : taken_)[key_of(one.command_id, one.text)] =
                           next.sequence;
                   },
                   [&](const event::PromptTaken& one) {
                     taken_.insert(queued_.extract(key_of(one.command_id, one.text)));
                   },
                   [&](const event::PromptWithdrawn& one) {
                     queued_.erase(key_of(one.prompt.command_id, one.prompt.text));
                   },
                   [&](const event::TurnStart&) { run_.merge(std::exchange(taken_, {})); },
                   [&](const event::RunEnd&) { taken_.clear(); },
                   [&](const event::SessionStart&) { queued_ = taken_ = {}; }, [](const auto&) {}},
             next.event);
}

std::optional<std::uint64_t> PromptDeduplicator::find(std::string_view command_id,
                                                      std::string_view text) const {
  const std::string key = key_of(command_id, text);
  for (const Numbers* some : {&queued_, &taken_, &run_})
    if (const auto found = some->find(key); found != some->end()) return found->second;
  return std::nullopt;
}

}  // namespace rein::ipc
