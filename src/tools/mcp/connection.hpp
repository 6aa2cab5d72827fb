#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "tools/mcp/transport.hpp"

namespace rein::mcp {

/// What comes back to the thread that makes a request, while it waits. Both may be empty.
struct Caller {
  std::function<void(std::string_view)> progress;
  /// Its stop comes when the answer is of no more use.
  std::function<json::Object(json::View params, const std::stop_token&)> elicit;
};

/// JSON-RPC with one life of one server: requests both ways, time limits and cancelling. Safe to
/// use from any thread.
class McpConnection {
 public:
  /// Called on any thread, until `close` has returned.
  struct Listener {
    std::function<void(std::string_view method, json::View params)> notified;
    /// For a line that is no message. An error ends the connection.
    std::function<Result<>(std::string_view line, bool amid_call)> noise;
    std::function<void()> lost;
  };
  using Open = std::function<Result<std::unique_ptr<McpTransport>>(McpTransport::Listener)>;

  /// A request fails after so much `patience` without progress, or ten times that with it.
  McpConnection(Listener listener, json::Array roots, Duration patience)
      : listener_(std::move(listener)), roots_(std::move(roots)), patience_(patience) {}

  /// Opens the transport and shakes hands. Gives the result of `initialize`. Call `close` after it,
  /// however it ends.
  Result<json::Value> open(const Open& transport, const std::stop_token& stop);
  void close();

  Result<json::Value> request(std::string_view method, json::Object params, const Caller& caller,
                              const std::stop_token& stop);

  /// Why it is of no more use.
  [[nodiscard]] std::optional<Error> fault() const;

 private:
  struct Pending {
    bool is_call = false;
    bool elicits = false;
    std::deque<json::Value> arrived;  ///< Its progress, the server's questions, and its response.
    std::optional<Error> unsent;
    std::stop_source question;  ///< The latest that has arrived.
    json::Value question_id;
  };

  Result<json::Value> exchange(std::string_view method, json::Object params, const Caller& caller,
                               Duration patience, const std::stop_token& stop);
  Result<json::Value> await(Pending& pending, const Caller& caller, Duration patience,
                            const std::stop_token& stop);
  void receive(std::string_view text);
  void dispatch(json::Value message);
  void serve(json::Value request);
  bool hand_to(json::View id, json::Value message);
  void withdraw(json::View question_id);
  void lose(Error why);

  /// For what needs no answer. It never waits.
  void post(json::Object message);
  void carry_posts(const std::stop_token& stop);

  const Listener listener_;
  const json::Array roots_;
  const Duration patience_;
  std::unique_ptr<McpTransport> transport_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Pending> pending_;
  std::deque<json::Object> posts_;  ///< The first stays until it is sent.
  std::optional<Error> fault_;

  struct Traffic {
    Clock::time_point since;
    std::size_t messages = 0;
    std::size_t bytes = 0;
  };
  Traffic traffic_;  ///< Since the last response, and for five seconds at most.

  std::jthread courier_;
};

}  // namespace rein::mcp
