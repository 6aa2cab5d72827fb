#pragma once

#include <memory>
#include <stop_token>

#include "base/net/url.hpp"
#include "base/result.hpp"

namespace rein::net {

/// A connection to a server, with TLS and a proxy as for a request, but with no protocol yet. It
/// never waits. For one thread at a time.
class TlsStream {
 public:
  static Result<std::unique_ptr<TlsStream>> open(const Url& url, const std::stop_token& stop);

  virtual ~TlsStream() = default;

  [[nodiscard]] virtual int fd() const = 0;

  /// These append what has come, and remove what has gone. They return false at the end.
  virtual bool read(std::string& into) = 0;
  virtual bool write(std::string& bytes) = 0;
};

}  // namespace rein::net
