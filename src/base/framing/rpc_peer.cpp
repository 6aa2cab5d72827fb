#include "base/framing/rpc_peer.hpp"

#include <thread>

namespace rein::framing {

Result<json::Value> RpcPeer::Call::next(Deadline deadline, const std::stop_token& stop) {
  const auto spin_until = Clock::now() + peer_.spin_;
  while (peer_.last_delivered_ != id_ && Clock::now() < spin_until) std::this_thread::yield();
  std::unique_lock lock(peer_.mutex_);
  Pending& pending = peer_.pending_.at(id_);
  peer_.changed_.wait_until(lock, stop, deadline, [&] {
    return !pending.unread.empty() || pending.aborted || peer_.fault_;
  });
  if (!pending.unread.empty()) {
    json::Value message = std::move(pending.unread.front());
    pending.unread.pop_front();
    return message;
  }
  if (stop.stop_requested()) return cancelled();
  if (pending.aborted) return std::unexpected(*pending.aborted);
  // The fault's own cause may describe another request, and says nothing of this one's effect.
  if (peer_.fault_) return fail(peer_.fault_->message, {}, Cause::unreachable);
  return fail("did not answer in time", {}, Cause::timed_out);
}

void RpcPeer::Call::abort(Error why) {
  const std::scoped_lock lock(peer_.mutex_);
  peer_.pending_.at(id_).aborted = std::move(why);
  peer_.changed_.notify_all();
}

std::deque<json::Value> RpcPeer::Call::close() {
  const std::scoped_lock lock(peer_.mutex_);
  const auto closed = peer_.pending_.extract(id_);
  if (!closed) return {};
  return std::move(closed.mapped().unread);
}

std::uint64_t RpcPeer::expect(std::function<void(json::Value)> on_response) {
  const std::scoped_lock lock(mutex_);
  pending_[++last_id_].on_response = std::move(on_response);
  return last_id_;
}

bool RpcPeer::forget(std::uint64_t id) {
  const std::scoped_lock lock(mutex_);
  return pending_.erase(id) > 0;
}

bool RpcPeer::deliver(std::uint64_t id, json::Value message) {
  std::unique_lock lock(mutex_);
  const auto found = pending_.find(id);
  if (found == pending_.end()) return false;
  if (found->second.on_response) {
    const auto answered = pending_.extract(found);
    lock.unlock();
    answered.mapped().on_response(std::move(message));
    return true;
  }
  found->second.unread.push_back(std::move(message));
  lock.unlock();
  last_delivered_ = id;
  changed_.notify_all();
  return true;
}

bool RpcPeer::deliver_interim(std::uint64_t id, json::Value message) {
  constexpr std::size_t most_unread = 1000;
  std::unique_lock lock(mutex_);
  const auto found = pending_.find(id);
  if (found != pending_.end() && found->second.unread.size() >= most_unread) return true;
  lock.unlock();
  return deliver(id, std::move(message));
}

bool RpcPeer::disconnect(Error why) {
  const std::scoped_lock lock(mutex_);
  if (fault_) return false;
  fault_ = std::move(why);
  changed_.notify_all();
  return true;
}

std::optional<Error> RpcPeer::fault() const {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

}  // namespace rein::framing
