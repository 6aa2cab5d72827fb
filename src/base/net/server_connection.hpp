#pragma once

#include <map>

#include "base/os/fd.hpp"

namespace rein::net {

/// The head of a request to one of rein's own servers.
struct IncomingRequest {
  using Texts = std::map<std::string, std::string, std::less<>>;

  std::string method;
  std::string path;
  Texts query;
  Texts headers;  ///< Names in lower case.

  /// These two give nothing for one that is absent.
  [[nodiscard]] std::string header(std::string_view name) const;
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
  Served<std::string> read_body(const IncomingRequest& asked, std::size_t limit);

  /// `headers` are whole lines. After it, the connection is of no more use.
  void respond(int status, std::string_view headers, std::string_view body);

  /// For a response whose body is then written piece by piece. False once the client has gone.
  bool begin_stream(std::string_view headers);
  bool write(std::string_view bytes);

  /// What has come after the head, for a connection that goes on in another protocol.
  std::string take_unread() { return std::exchange(unread_, {}); }

  /// Readable when the client of a stream has gone.
  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  const os::Fd& socket_;
  os::Poller poller_;
  std::string unread_;
};

}  // namespace rein::net
