// The part of ModelBinding that moves to another model while the session's own is down.

#include <algorithm>
#include <utility>

#include "agent/model_binding.hpp"

namespace rein::agent {

void ModelBinding::list_candidates(const std::vector<std::string>& fallback) {
  current_ = 0;
  candidates_.clear();
  candidates_.push_back({name_});
  for (const std::string& name : fallback)
    if (std::ranges::count(candidates_, name, &Candidate::name) == 0) candidates_.push_back({name});
}

Result<> ModelBinding::connect_or_fall_back(const std::stop_token& stop) {
  Result<> changed = change(std::string(name_), stop);
  if (changed || !parts_.setup.fallback) return changed;
  if (const Cause cause = changed.error().cause;
      cause != Cause::unreachable && cause != Cause::timed_out)
    return changed;
  list_candidates(parts_.setup.fallback(name_));
  for (std::size_t index = 1; index < candidates_.size(); ++index) {
    if (!fall_back_to(index, changed.error(), stop)) continue;
    candidates_.front() = {name_};  // A client that was made from earlier settings goes.
    outdated_ = false;
    return {};
  }
  candidates_.resize(1);
  return changed;
}

Result<> ModelBinding::use(std::size_t index, const std::stop_token& stop) {
  if (index == current_) return {};
  Candidate& next = candidates_[index];
  if (!next.client) next = REIN_TRY(connect(next.name, stop));
  compactor_.reset();
  Candidate& last = candidates_[std::exchange(current_, index)];
  last.harness = std::exchange(harness_, std::move(next.harness));
  last.client = std::exchange(client_, std::move(next.client));
  client_->set_patient(false);
  reset_system_prompt();
  return {};
}

bool ModelBinding::fall_back_to(std::size_t index, const Error& why, const std::stop_token& stop) {
  const std::string name =
      index == 0 ? "the session's own model" : fmt::format("`{}`", candidates_[index].name);
  const Result<> moved = use(index, stop);
  if (moved)
    parts_.journal.notice(
        Level::warn, fmt::format("{}. Moving to {}: {} on {}.", why.message, name,
                                 client_->info().choice.model, client_->info().choice.provider));
  else if (!stop.stop_requested())
    parts_.journal.notice(Level::warn,
                          fmt::format("{} cannot take over: {}", name, moved.error().text()));
  return moved.has_value();
}

ModelResult<Reply> ModelBinding::with_fallback(const std::function<ModelResult<Reply>()>& ask,
                                               const std::stop_token& stop) {
  ModelResult<Reply> reply = ask();
  if (candidates_.size() < 2) return reply;
  const std::string closing = fitted_for_.second;
  std::optional<std::size_t> busy;
  const auto is_down = [&] {
    if (!reply && reply.error().busy && !busy) busy = current_;
    return !reply && reply.error().down;
  };
  const std::size_t first = current_;
  for (std::size_t ahead = 1; ahead < candidates_.size() && is_down(); ++ahead) {
    if (!fall_back_to((first + ahead) % candidates_.size(), reply.error().error, stop)) continue;
    fit_to_model(closing, stop);
    reply = ask();
  }
  if (!is_down()) return reply;
  if (stop.stop_requested()) return std::unexpected(ModelError{.error = cancelled().error()});
  if (!busy || (*busy != current_ && !fall_back_to(*busy, reply.error().error, stop))) return reply;
  fit_to_model(closing, stop);
  client_->set_patient(true);
  reply = ask();
  client_->set_patient(false);
  return reply;
}

}  // namespace rein::agent
