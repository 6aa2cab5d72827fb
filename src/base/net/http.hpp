#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/net/url.hpp"
#include "base/os/fd.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

/// HTTP and URLs: a client over two transports, a request parser for rein's own servers, and TLS.
namespace rein::net {

struct HttpRequest {
  Url url;
  std::vector<std::string> headers;      ///< "Name: value"
  std::optional<std::string_view> json;  ///< A body makes it a POST. It is borrowed, not copied.
  bool follow_redirects = false;
  std::string_view content_type = "application/json";  ///< For a body that is something else.
  std::string_view method;                             ///< If it is neither GET nor POST.
  bool without_proxy = false;

  /// For plain HTTP to this machine: opens the connection in place of the usual one.
  std::function<Result<os::Fd>()> connect;
};

struct ResponseHead {
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  ///< Names in lower case.

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  [[nodiscard]] std::string_view header(std::string_view name) const;
};

/// Takes a response as it arrives.
class Receiver {
 public:
  virtual ~Receiver() = default;

  /// Returning false ends the transfer, which is then no error.
  virtual bool on_body(const ResponseHead& head, std::string_view bytes) = 0;

  /// Asked before each wait, so that it can move as data comes.
  [[nodiscard]] virtual Deadline deadline() const = 0;
};

/// Fails with the cause `unreachable` (no connection was made), `timed_out` or `cancelled`.
/// Any other cause is a connection that broke.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual Result<ResponseHead> send(const HttpRequest& request, Receiver& receiver,
                                    const std::stop_token& stop) = 0;
};

struct HttpResponse {
  ResponseHead head;
  std::string body;
};

/// Keeps its connections open between requests. For one thread at a time.
///
/// Plain HTTP to this machine needs no TLS, proxy or name look-up, so it goes over a socket of its
/// own. Everything else goes through libcurl, whose loading takes longer than all the rest of
/// rein's start.
class HttpClient {
 public:
  Result<ResponseHead> send(const HttpRequest& request, Receiver& receiver,
                            const std::stop_token& stop);

  /// For a small response that is wanted whole.
  Result<HttpResponse> fetch(const HttpRequest& request, Duration timeout,
                             const std::stop_token& stop);

 private:
  std::unique_ptr<Transport> loopback_;
  std::unique_ptr<Transport> curl_;
};

}  // namespace rein::net
