#include "base/net/tls_stream.hpp"

#include "base/net/transports.hpp"
#include "base/os/socket.hpp"

namespace rein::net {
namespace {

class Plain final : public TlsStream {
 public:
  explicit Plain(os::Fd socket) : socket_(std::move(socket)) { os::send_at_once(socket_); }

  [[nodiscard]] int fd() const override { return socket_.get(); }

  bool read(std::string& into) override {
    return os::read_some(socket_.get(), [&](std::string_view bytes) { into += bytes; });
  }

  bool write(std::string& bytes) override { return os::send_some(socket_, bytes); }

 private:
  os::Fd socket_;
};

}  // namespace

Result<std::unique_ptr<TlsStream>> TlsStream::open(const Url& url, const std::stop_token& stop) {
  if (url.secure || !url.is_loopback()) return open_through_curl(url, stop);
  auto socket = os::connect_to(REIN_TRY(os::look_up(url.host, url.port, stop)), stop);
  if (!socket) return unreachable(url, "nothing listens there");
  return std::make_unique<Plain>(std::move(*socket));
}

}  // namespace rein::net
