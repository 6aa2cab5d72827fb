#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "base/json.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

/// Wire formats without I/O: lines, server-sent events, WebSocket frames and JSON-RPC messages, and
/// the matching of responses to requests.
namespace rein::framing {

/// Tracks the requests that await a response from one peer. It knows no wire format: the owner
/// sends each request with the id that it gets here, and passes incoming messages to `deliver`.
/// Ids count up from 1. Error messages have no subject, so the owner can name the peer before them.
/// Thread-safe.
class RpcPeer {
 public:
  /// A request that a thread waits for. It receives messages until it is closed or destroyed.
  class Call {
   public:
    Call(Call&& other) noexcept : peer_(other.peer_), id_(std::exchange(other.id_, 0)) {}
    ~Call() { close(); }

    [[nodiscard]] std::uint64_t id() const { return id_; }

    /// Waits for the next message. Fails with the cause `cancelled`, `timed_out`, or `unreachable`
    /// if the peer is gone. A message that has already arrived takes precedence over all three.
    Result<json::Value> next(Deadline deadline, const std::stop_token& stop);

    /// Makes `next` fail with `why`, for a request that could not be sent.
    void abort(Error why);

    /// Stops receiving, and returns the unread messages. `next` must not be called afterwards.
    std::deque<json::Value> close();

   private:
    friend RpcPeer;
    Call(RpcPeer& peer, std::uint64_t id) : peer_(peer), id_(id) {}

    RpcPeer& peer_;
    std::uint64_t id_;
  };

  /// `Call::next` spins for `spin` before it sleeps, which pays off if the peer usually answers
  /// faster than a thread can sleep and wake.
  explicit RpcPeer(std::chrono::microseconds spin = {}) : spin_(spin) {}

  Call begin_call() { return {*this, expect(nullptr)}; }

  /// Registers a request that no thread waits for, and returns its id. `deliver` calls
  /// `on_response` at most once, with no lock held.
  std::uint64_t expect(std::function<void(json::Value)> on_response);

  /// Drops a request made by `expect`. Returns false if it has already been answered.
  bool forget(std::uint64_t id);

  /// Passes a message to the request `id`. Returns false if there is no such request.
  bool deliver(std::uint64_t id, json::Value message);

  /// Like `deliver`, but drops the message if the call has many unread ones. Use it for progress.
  bool deliver_interim(std::uint64_t id, json::Value message);

  /// Records that the peer is gone, which fails all present and future calls. Returns false, and
  /// keeps the first reason, if that was already known.
  bool disconnect(Error why);
  [[nodiscard]] std::optional<Error> fault() const;

 private:
  struct Pending {
    std::function<void(json::Value)> on_response;
    std::deque<json::Value> unread;
    std::optional<Error> aborted;
  };

  const std::chrono::microseconds spin_;
  std::atomic<std::uint64_t> last_delivered_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Pending> pending_;
  std::optional<Error> fault_;
};

}  // namespace rein::framing
