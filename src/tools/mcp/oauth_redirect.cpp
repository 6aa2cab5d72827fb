#include "tools/mcp/oauth_redirect.hpp"

#include <re2/re2.h>

#include "base/limits.hpp"
#include "base/os/process.hpp"
#include "base/random_id.hpp"

namespace rein::mcp {

using namespace std::chrono_literals;

void open_in_browser(const std::string& url) {
  std::ignore = os::output_of(
      {.argv = {"sh", "-c", R"(${BROWSER:-xdg-open} "$1" >/dev/null 2>&1 &)", "sh", url},
       .outlives = true},
      {});
}

Result<std::unique_ptr<OAuthRedirect>> OAuthRedirect::listen(int port) {
  auto listener = os::listen_on_loopback(port);
  if (!listener) return fail("cannot be signed in to: " + listener.error().message);
  // A fixed port was registered by hand, and people write `localhost` there.
  std::string url = fmt::format("http://{}:{}/callback", port == 0 ? "127.0.0.1" : "localhost",
                                os::port_of(*listener));
  return std::make_unique<OAuthRedirect>(std::move(*listener), std::move(url));
}

OAuthRedirect::OAuthRedirect(os::Fd listener, std::string url)
    : url_(std::move(url)),
      state_(random_id(32)),
      acceptor_(std::move(listener), std::bind_front(&OAuthRedirect::serve, this)) {}

void OAuthRedirect::serve(const os::Fd& visitor, const std::stop_token& stop) {
  os::Poller poller(stop);
  const Deadline deadline = after(10s);
  std::string head;
  while (!head.contains("\r\n\r\n"))
    if (head.size() > 64 * limits::kib || !os::receive_more(visitor, head, poller, deadline))
      return;
  std::string query;
  RE2::PartialMatch(head, R"(^GET /callback\?(\S*))", &query);
  Form form = decode_form(query);
  const bool ours = form["state"] == state_;
  os::send_all(
      visitor,
      fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{}\n",
                  ours ? "200 OK" : "404 Not Found",
                  ours ? "rein has the answer. You can close this page." : "Not found."),
      poller, deadline);
  const std::scoped_lock lock(mutex_);
  if (ours && !query_) query_ = std::move(form);
  visited_.notify_all();
}

Result<Form> OAuthRedirect::await(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  visited_.wait_for(lock, stop, 5min, [&] { return query_.has_value(); });
  if (query_) return *query_;
  return stop.stop_requested() ? cancelled() : fail("was not signed in to within five minutes");
}

}  // namespace rein::mcp
