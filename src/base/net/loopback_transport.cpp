// HTTP/1.1 to a server on this machine: a socket, and Boost.Beast's parser.

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <limits>
#include <system_error>

#include "base/limits.hpp"
#include "base/net/transports.hpp"
#include "base/os/fd.hpp"

namespace rein::net {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;

std::string reason(int code) { return std::generic_category().message(code); }

class ResponseParser final : public http::basic_parser<false> {
 public:
  explicit ResponseParser(Receiver& receiver) : receiver_(receiver) {
    eager(true);
    header_limit(64 * limits::kib);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  /// Consumes what it can of `bytes`.
  error_code feed(std::string& bytes) {
    error_code error;
    std::string_view rest = bytes;
    while (!error && !rest.empty() && !finished())
      rest.remove_prefix(put(boost::asio::const_buffer(rest.data(), rest.size()), error));
    bytes.erase(0, bytes.size() - rest.size());
    return error == http::error::need_more ? error_code() : error;
  }

  [[nodiscard]] bool finished() const { return is_done() || declined_; }
  ResponseHead take_head() { return std::move(head_); }

 private:
  void on_response_impl(int status, string_view, int, error_code&) override {
    head_.status = status;
  }
  void on_field_impl(http::field, string_view name, string_view value, error_code&) override {
    add_header(head_, name, value);
  }
  std::size_t on_body_impl(string_view bytes, error_code&) override {
    declined_ = declined_ || !receiver_.on_body(head_, bytes);
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, string_view bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_request_impl(http::verb, string_view, string_view, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  Receiver& receiver_;
  ResponseHead head_;
  bool declined_ = false;
};

std::string request_head(const HttpRequest& request) {
  const Url& url = request.url;
  const std::string_view usual = request.json ? "POST" : "GET";
  std::string head =
      fmt::format("{} {}{} HTTP/1.1\r\nHost: {}\r\nUser-Agent: {}\r\n",
                  request.method.empty() ? usual : request.method,
                  url.path.empty() ? "/" : url.path, url.query, url.authority(), user_agent);
  for (const std::string& header : request.headers) head.append(header).append("\r\n");
  if (!head.contains("\nAccept:")) head += "Accept: */*\r\n";
  if (request.json)
    head += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", request.content_type,
                        request.json->size());
  return head + "\r\n";
}

/// One request and its response.
class Exchange {
 public:
  Exchange(const HttpRequest& request, Receiver& receiver, const std::stop_token& stop)
      : request_(request), receiver_(receiver), poller_(stop) {}

  Result<os::Fd> connect() {
    if (request_.connect) return request_.connect();
    const Url& url = request_.url;
    if (url.host != "localhost") return connect_to(url.host.c_str());
    auto v4 = connect_to("127.0.0.1");
    if (v4) return v4;
    auto v6 = connect_to("::1");
    return v6 ? std::move(v6) : std::move(v4);
  }

  /// Leaves `socket` open only if it can carry another request.
  Result<ResponseHead> run(os::Fd& socket) {
    os::Fd used = std::move(socket);
    // A server that refuses a request early stops reading it, and its answer says why.
    if (auto sent = write(used); !sent && sent.error().cause != Cause::other)
      return std::unexpected(sent.error());
    ResponseParser parser(receiver_);
    REIN_TRY(read(used, parser));
    if (parser.is_done() && parser.keep_alive()) socket = std::move(used);
    return parser.take_head();
  }

  [[nodiscard]] bool heard_anything() const { return heard_; }

 private:
  Result<> wait(const os::Fd& socket, short events) {
    const auto outcome = poller_.wait(socket.get(), events, receiver_.deadline());
    if (outcome == os::Poller::Outcome::stopped) return cancelled();
    if (outcome == os::Poller::Outcome::timed_out) return timed_out(request_.url);
    return {};
  }

  Result<os::Fd> connect_to(const char* host) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int code =
            getaddrinfo(host, std::to_string(request_.url.port).c_str(), &hints, &found))
      return unreachable(request_.url, gai_strerror(code));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
    os::Fd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    int code = ::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (code == EINPROGRESS) {
      REIN_TRY(wait(socket, POLLOUT));
      socklen_t size = sizeof code;
      getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &code, &size);
    }
    if (code != 0) return unreachable(request_.url, reason(code));
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
  }

  Result<> write(const os::Fd& socket) {
    const std::string head = request_head(request_);
    std::array<std::string_view, 2> parts{head, request_.json.value_or("")};
    while (!parts[0].empty() || !parts[1].empty()) {
      std::array vectors{iovec{const_cast<char*>(parts[0].data()), parts[0].size()},
                         iovec{const_cast<char*>(parts[1].data()), parts[1].size()}};
      const msghdr message{.msg_iov = vectors.data(), .msg_iovlen = vectors.size()};
      const ssize_t sent = sendmsg(socket.get(), &message, MSG_NOSIGNAL);
      if (sent < 0) {
        if (errno != EAGAIN && errno != EINTR) return broken(request_.url, reason(errno));
        REIN_TRY(wait(socket, POLLOUT));
        continue;
      }
      const std::size_t of_head = std::min(static_cast<std::size_t>(sent), parts[0].size());
      parts[0].remove_prefix(of_head);
      parts[1].remove_prefix(static_cast<std::size_t>(sent) - of_head);
    }
    return {};
  }

  Result<> read(const os::Fd& socket, ResponseParser& parser) {
    std::string unparsed;
    std::array<char, 64 * limits::kib> block;  // NOLINT(*-member-init): filled by recv
    while (!parser.finished()) {
      REIN_TRY(wait(socket, POLLIN));
      const ssize_t size = recv(socket.get(), block.data(), block.size(), 0);
      if (size < 0 && (errno == EAGAIN || errno == EINTR)) continue;
      if (size < 0) return broken(request_.url, reason(errno));
      if (size == 0) return end_of_file(parser);
      heard_ = true;
      unparsed.append(block.data(), static_cast<std::size_t>(size));
      if (const error_code error = parser.feed(unparsed); error || unparsed.size() > limits::mib)
        return unreachable(request_.url, "it does not speak plain HTTP");
    }
    return {};
  }

  Result<> end_of_file(ResponseParser& parser) const {
    error_code error;
    if (parser.got_some()) parser.put_eof(error);
    if (error || !parser.got_some()) return broken(request_.url, "the server closed it");
    return {};
  }

  const HttpRequest& request_;
  Receiver& receiver_;
  os::Poller poller_;
  bool heard_ = false;
};

class LoopbackTransport final : public Transport {
 public:
  Result<ResponseHead> send(const HttpRequest& request, Receiver& receiver,
                            const std::stop_token& stop) override {
    Exchange exchange(request, receiver, stop);
    if (socket_ && peer_ == request.url.authority()) {
      // The server may have closed the connection while it was idle.
      auto head = exchange.run(socket_);
      if (head || head.error().cause != Cause::other || exchange.heard_anything()) return head;
    }
    socket_ = REIN_TRY(exchange.connect());
    peer_ = request.url.authority();
    return exchange.run(socket_);
  }

 private:
  os::Fd socket_;
  std::string peer_;
};

}  // namespace

std::unique_ptr<Transport> make_loopback_transport() {
  return std::make_unique<LoopbackTransport>();
}

}  // namespace rein::net
