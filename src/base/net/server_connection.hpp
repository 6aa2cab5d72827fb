#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/os/fd.hpp"

namespace rein::net {

/// The head of a request to one of rein's own servers.
struct IncomingRequest {
  using Texts = std::map<std::string, std::string, std::less<>>;

  std::string method;
  std::string target;  ///< As it was sent, with its query.
  std::string path;    ///< The target without its query.
  Texts query;         ///< Decoded.

  /// Names and values as they were sent, in order.
  std::vector<std::pair<std::string, std::string>> headers;

  /// Parses a whole head, which ends with its blank line. Does no I/O.
  static std::optional<IncomingRequest> parse(std::string_view head);

  /// `name` is in lower case. Repeated headers are joined with "; ", so that a second Host or
  /// Origin matches nothing and cookies stay cookies. Empty if the header is absent.
  [[nodiscard]] std::string header(std::string_view name) const;

  /// A value from the query. Empty if it is absent.
  [[nodiscard]] std::string parameter(std::string_view name) const;
};

struct HttpError {
  int status = 400;
  std::string message;
};

template <class T = void>
using Served = std::expected<T, HttpError>;

inline std::unexpected<HttpError> refuse(int status, std::string message) {
  return std::unexpected(HttpError{status, std::move(message)});
}

/// The server's side of one HTTP/1.1 connection, which carries one request. Every read and write
/// has a time limit. It borrows the socket.
class ServerConnection {
 public:
  ServerConnection(const os::Fd& socket, const std::stop_token& stop)
      : socket_(socket), poller_(stop) {}

  Served<IncomingRequest> read_head();
  Served<std::string> read_body(const IncomingRequest& request, std::size_t limit);

  /// Sends a whole response and ends the connection. `headers` are lines that end in CRLF.
  void respond(int status, std::string_view headers, std::string_view body);

  /// Starts a response whose body `write` sends in pieces. Both return false once the client has
  /// disconnected.
  bool begin_stream(std::string_view headers);
  bool write(std::string_view bytes);

  /// Returns the bytes received after the head, for a caller that takes over the socket.
  std::string take_unread() { return std::exchange(unread_, {}); }

  /// Becomes readable when the client of a stream disconnects.
  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  const os::Fd& socket_;
  os::Poller poller_;
  std::string unread_;
};

}  // namespace rein::net
