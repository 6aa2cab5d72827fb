#include "base/net/server_connection.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/limits.hpp"
#include "base/net/url.hpp"
#include "base/os/socket.hpp"
#include "base/text.hpp"

namespace rein::net {
namespace {

using namespace std::chrono_literals;
namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;

constexpr std::size_t largest_head = 32 * limits::kib;
constexpr Duration head_timeout = 10s;
constexpr Duration body_timeout = 60s;

class HeadParser final : public http::basic_parser<true> {
 public:
  HeadParser() {
    header_limit(largest_head);
    body_limit(UINT64_MAX);
  }

  IncomingRequest request;

 private:
  void on_request_impl(http::verb, string_view method, string_view target, int,
                       error_code&) override {
    request.method = std::string_view(method);
    request.target = std::string_view(target);
    const std::size_t mark = request.target.find('?');
    request.path = request.target.substr(0, mark);
    if (mark == std::string::npos) return;
    const std::string query = replace_all(request.target.substr(mark + 1), "+", " ");
    for (const std::string_view pair : split(query, '&'))
      if (const std::size_t at = pair.find('='); at != std::string_view::npos)
        request.query[unescape(pair.substr(0, at))] = unescape(pair.substr(at + 1));
  }
  void on_field_impl(http::field, string_view name, string_view value, error_code&) override {
    request.headers.emplace_back(std::string_view(name), std::string_view(value));
  }
  void on_response_impl(int, string_view, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  std::size_t on_body_impl(string_view, error_code&) override { return 0; }
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  std::size_t on_chunk_body_impl(std::uint64_t, string_view, error_code&) override { return 0; }
  void on_finish_impl(error_code&) override {}
};

std::string head_of(int status, std::string_view headers) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nConnection: close\r\n{}", status,
      std::string_view(http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)))),
      headers);
}

}  // namespace

std::optional<IncomingRequest> IncomingRequest::parse(std::string_view head) {
  HeadParser parser;
  error_code error;
  const std::size_t used = parser.put(boost::asio::const_buffer(head.data(), head.size()), error);
  if (error || !parser.is_header_done() || used != head.size()) return std::nullopt;
  return std::move(parser.request);
}

std::string IncomingRequest::header(std::string_view name) const {
  std::string joined;
  for (const auto& [sent, value] : headers)
    if (lower(sent) == name) joined.append(joined.empty() ? "" : "; ").append(value);
  return joined;
}

std::string IncomingRequest::parameter(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

Served<IncomingRequest> ServerConnection::read_head() {
  const Deadline deadline = after(head_timeout);
  std::size_t end = 0;
  while ((end = unread_.find("\r\n\r\n")) == std::string::npos && unread_.size() < largest_head)
    if (!os::receive_more(socket_, unread_, poller_, deadline))
      return refuse(408, "no whole request came in time");
  if (end >= largest_head - 4) return refuse(431, "the headers are past the limit of 32 KiB");
  auto request = IncomingRequest::parse(std::string_view(unread_).substr(0, end + 4));
  if (!request) return refuse(400, "that is no HTTP request");
  unread_.erase(0, end + 4);
  return std::move(*request);
}

Served<std::string> ServerConnection::read_body(const IncomingRequest& request, std::size_t limit) {
  const std::int64_t length = parse_integer(request.header("content-length")).value_or(-1);
  if (length < 0) return refuse(411, "the request needs a Content-Length");
  const auto size = static_cast<std::size_t>(length);
  if (size >= limit)
    return refuse(413, fmt::format("the request is past the limit of {} KiB", limit / limits::kib));
  for (const Deadline deadline = after(body_timeout); unread_.size() < size;)
    if (!os::receive_more(socket_, unread_, poller_, deadline))
      return refuse(408, "no whole request came in time");
  return unread_.substr(0, size);
}

void ServerConnection::respond(int status, std::string_view headers, std::string_view body) {
  write(fmt::format("{}Content-Length: {}\r\n\r\n{}", head_of(status, headers), body.size(), body));
  // Closing with unread input would reset the connection, and the client could lose the response.
  shutdown(socket_.get(), SHUT_WR);
  for (const Deadline deadline = after(1s); os::receive_more(socket_, unread_, poller_, deadline);)
    unread_.clear();
}

bool ServerConnection::begin_stream(std::string_view headers) {
  return write(head_of(200, headers) + "\r\n");
}

bool ServerConnection::write(std::string_view bytes) {
  return os::send_all(socket_, bytes, poller_, after(body_timeout));
}

}  // namespace rein::net
