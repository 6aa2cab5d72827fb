#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "base/framing/rpc_peer.hpp"
#include "tools/mcp/transport.hpp"

namespace rein::mcp {

/// Optional callbacks, which run on the requesting thread while it waits.
struct Caller {
  std::function<void(std::string_view)> progress;
  /// The token is stopped when the answer is no longer needed.
  std::function<json::Object(json::View params, const std::stop_token&)> elicit;
};

/// The JSON-RPC session with one run of one server. It handles requests in both directions,
/// timeouts and cancellation. Thread-safe.
class McpConnection {
 public:
  /// Called on any thread, until `close` has returned.
  struct ConnectionListener {
    std::function<void(std::string_view method, json::View params)> notified;
    /// Called for a line that is not a JSON-RPC message. An error ends the connection.
    std::function<Result<>(std::string_view line, bool during_call)> noise;
    std::function<void()> lost;
  };
  using Open = std::function<Result<std::unique_ptr<McpTransport>>(McpTransport::Listener)>;

  /// A request fails after `timeout` without progress, or after ten times that in total.
  McpConnection(ConnectionListener listener, json::Array roots, Duration timeout)
      : listener_(std::move(listener)), roots_(std::move(roots)), timeout_(timeout) {}

  /// Opens the transport, performs the handshake and returns the result of `initialize`. Call
  /// `close` afterwards even if this fails.
  Result<json::Value> open(const Open& transport, const std::stop_token& stop);
  void close();

  Result<json::Value> request(std::string_view method, json::Object params, const Caller& caller,
                              const std::stop_token& stop);

  /// Returns the error that ended the connection, if any.
  [[nodiscard]] std::optional<Error> fault() const { return peer_.fault(); }

 private:
  /// The latest elicitation that the server has sent during a request.
  struct Elicitation {
    json::Value id;
    std::stop_source obsolete;
  };

  Result<json::Value> exchange(std::string_view method, json::Object params, const Caller& caller,
                               Duration timeout, const std::stop_token& stop);
  Result<json::Value> await(framing::RpcPeer::Call& call, const Caller& caller, Duration timeout,
                            const std::stop_token& stop);
  void receive(std::string_view text);
  void dispatch(json::Value message);
  void serve(json::Value request);
  void cancel_elicitations(const std::function<bool(std::uint64_t, const Elicitation&)>& matches);
  void lose(Error why);

  /// Queues a message that needs no response. It never blocks.
  void post(json::Object message);
  void send_posts(const std::stop_token& stop);

  const ConnectionListener listener_;
  const json::Array roots_;
  const Duration timeout_;
  std::unique_ptr<McpTransport> transport_;

  framing::RpcPeer peer_;
  std::atomic<int> tool_calls_ = 0;  ///< How many `tools/call` requests are in progress.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::uint64_t, Elicitation> elicitations_;  ///< Keyed by the requests that accept them.
  std::deque<json::Object> posts_;  ///< The first stays queued until it has been sent.

  struct Traffic {
    Clock::time_point since;
    std::size_t messages = 0;
    std::size_t bytes = 0;
  };
  Traffic traffic_;  ///< Counted since the last response, over at most five seconds.

  std::jthread post_sender_;
};

}  // namespace rein::mcp
