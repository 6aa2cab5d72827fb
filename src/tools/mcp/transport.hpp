#pragma once

#include <functional>
#include <memory>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/child_log.hpp"
#include "config/declarations.hpp"

/// The client of the Model Context Protocol. In this folder an error's message completes "the
/// server", and its cause says what became of the request:
///
/// - `blocked`: refused until someone signs in; it had no effect.
/// - `missing`: the server has forgotten the connection; it had no effect.
/// - `usage`: the server wants it again, with current headers or revision; it had no effect.
/// - `unreachable`: the connection is lost; it may have had its effect.
namespace rein::mcp {

class OAuthTokens;

constexpr std::size_t largest_message = 16 * limits::mib;
constexpr std::size_t flood_bytes = 128 * limits::mib;

/// From this revision on there is no handshake, and each request names its revision in `_meta`.
constexpr std::string_view stateless_revision = "2026-07-28";
constexpr std::string_view revision_key = "io.modelcontextprotocol/protocolVersion";

constexpr const char* may_have_run =
    "The call may have had its effect, so check before you repeat it.";

/// Carries messages to one server and back. Thread-safe.
class McpTransport {
 public:
  /// Called on any thread, until `close` has returned.
  struct Listener {
    std::function<void(std::string_view text)> received;
    std::function<void(Error why)> lost;
  };

  virtual ~McpTransport() = default;

  /// Sends a message at most once. It may block until the response has been received.
  virtual Result<> send(const json::Value& message, Deadline deadline,
                        const std::stop_token& stop) = 0;

  /// Called during the handshake: once the revision is agreed, and once the handshake is complete.
  virtual void agreed_on(std::string_view /*revision*/) {}
  virtual void established() {}

  /// Whether each request has a connection of its own, so that a refused one does no harm.
  [[nodiscard]] virtual bool isolates_requests() const { return false; }

  /// Sees each tool that a stateless server lists. Fails if it cannot carry that tool's calls.
  virtual Result<> learn_tool(json::View /*tool*/) { return {}; }

  /// Ends everything that the transport started. Only a `healthy` server gets time to exit.
  virtual void close(bool healthy) = 0;
};

/// Both transports borrow the arguments that are passed by reference.
Result<std::unique_ptr<McpTransport>> start_process(const config::McpServer& server,
                                                    os::ChildLog& log,
                                                    McpTransport::Listener listener);
Result<std::unique_ptr<McpTransport>> reach_over_http(const config::McpServer& server,
                                                      OAuthTokens& tokens,
                                                      McpTransport::Listener listener);

}  // namespace rein::mcp
