#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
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
/// timeouts and cancellation. `connection_stateless.cpp` has what revision 2026-07-28 adds.
/// Thread-safe.
class McpConnection {
 public:
  /// Called on any thread, until `close` has returned.
  struct ConnectionListener {
    std::function<void(std::string_view method, json::View params)> notified;
    /// Called for a line that is not a JSON-RPC message. An error ends the connection.
    std::function<Result<>(std::string_view line, bool during_call)> noise;
    std::function<void()> lost;
    std::function<void(Error)> warn;
  };
  using Open = std::function<Result<std::unique_ptr<McpTransport>>(McpTransport::Listener)>;

  /// A request fails after `timeout` without progress, or after ten times that in total.
  McpConnection(ConnectionListener listener, json::Array roots, Duration timeout)
      : listener_(std::move(listener)), roots_(std::move(roots)), timeout_(timeout) {}

  /// Opens the transport, agrees on a revision, and returns the server's description of itself,
  /// with that revision as `protocolVersion`. Call `close` afterwards even if this fails.
  Result<json::Value> open(const Open& transport, const std::stop_token& stop);
  void close();

  Result<json::Value> request(std::string_view method, json::Object params, const Caller& caller,
                              const std::stop_token& stop);

  /// Whether the server speaks revision 2026-07-28. Known once `open` has returned.
  [[nodiscard]] bool stateless() const { return stateless_; }

  /// Returns the error that ended the connection, if any.
  [[nodiscard]] std::optional<Error> fault() const { return peer_.fault(); }

 private:
  /// The latest elicitation that the server has sent during a request.
  struct Elicitation {
    json::Value id;
    std::stop_source obsolete;
  };

  static json::Object capabilities();
  static json::Object client_info();
  Result<json::Value> initialize(const std::stop_token& stop);

  Result<json::Value> discover(Duration timeout, const std::stop_token& stop);
  static void add_request_metadata(json::Object& params);
  Result<json::Value> request_in_rounds(std::string_view method, json::Object params,
                                        const Caller& caller, const std::stop_token& stop);
  Result<json::Object> gather_input(json::View requests, const Caller& caller,
                                    std::set<std::string>& refused, const std::stop_token& stop);
  void drop_unusable_tools(json::Value& page);
  void subscribe(const json::Object& wanted, const std::stop_token& stop);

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
  std::atomic<bool> stateless_ = false;
  std::atomic<int> tool_calls_ = 0;  ///< How many `tools/call` requests are in progress.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::uint64_t, Elicitation> elicitations_;  ///< Keyed by the requests that accept them.
  std::deque<json::Object> posts_;  ///< The first stays queued until it has been sent.

  std::set<std::string> dropped_tools_;  ///< Those that the user has been told of.

  struct Traffic {
    Clock::time_point since;
    std::size_t messages = 0;
    std::size_t bytes = 0;
  };
  Traffic traffic_;  ///< Counted since the last response, over at most five seconds.

  std::jthread post_sender_;
  std::jthread subscriber_;
};

}  // namespace rein::mcp
