#pragma once

#include <functional>
#include <memory>

#include "base/limits.hpp"
#include "base/os/child_log.hpp"
#include "config/declarations.hpp"

/// The client of the Model Context Protocol. In this folder an error's message completes "the
/// server", and its cause says what became of the request:
///
/// - `blocked`: refused until someone signs in; it had no effect.
/// - `missing`: the server has forgotten the connection; it had no effect.
/// - `unreachable`: the connection is lost; it may have had its effect.
namespace rein::mcp {

class OAuthTokens;

constexpr std::size_t largest_message = 16 * limits::mib;
constexpr std::size_t flood_bytes = 128 * limits::mib;

constexpr const char* may_have_run =
    "The call may have had its effect, so check before you repeat it.";

/// Carries messages to one server and back. Safe to use from any thread.
class McpTransport {
 public:
  /// Called on any thread, until `close` has returned.
  struct Listener {
    std::function<void(std::string_view text)> received;
    std::function<void(Error why)> lost;
  };

  virtual ~McpTransport() = default;

  /// Sends it at most once. It may return only when the response has been received.
  virtual Result<> send(const json::Value& message, Deadline deadline,
                        const std::stop_token& stop) = 0;

  /// The two stages of the handshake's end.
  virtual void agreed_on(std::string_view /*revision*/) {}
  virtual void established() {}

  /// Ends all that it has started. Only a `healthy` server is given time for that.
  virtual void close(bool healthy) = 0;
};

/// Both borrow their references.
Result<std::unique_ptr<McpTransport>> start_process(const config::McpServer& server,
                                                    os::ChildLog& log,
                                                    McpTransport::Listener listener);
Result<std::unique_ptr<McpTransport>> reach_over_http(const config::McpServer& server,
                                                      OAuthTokens& authority,
                                                      McpTransport::Listener listener);

}  // namespace rein::mcp
