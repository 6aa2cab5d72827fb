#include "tools/mcp/oauth_redirect.hpp"

#include "base/net/server_connection.hpp"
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
  // A fixed port belongs to a redirect URL that the user registered, usually with `localhost`.
  std::string url = fmt::format("http://{}:{}/callback", port == 0 ? "127.0.0.1" : "localhost",
                                os::port_of(*listener));
  return std::make_unique<OAuthRedirect>(std::move(*listener), std::move(url));
}

OAuthRedirect::OAuthRedirect(os::Fd listener, std::string url)
    : url_(std::move(url)),
      state_(random_id(32)),
      acceptor_(std::move(listener), std::bind_front(&OAuthRedirect::serve, this)) {}

void OAuthRedirect::serve(const os::Fd& browser, const std::stop_token& stop) {
  constexpr std::string_view plain_text = "Content-Type: text/plain\r\n";
  net::ServerConnection connection(browser, stop);
  const auto request = connection.read_head();
  if (!request) return connection.respond(request.error().status, plain_text, "Bad request.\n");
  if (request->method != "GET" || request->path != "/callback" ||
      request->parameter("state") != state_)
    return connection.respond(404, plain_text, "Not found.\n");
  connection.respond(200, plain_text, "rein has the answer. You can close this page.\n");
  const std::scoped_lock lock(mutex_);
  if (!query_) query_.emplace(request->query.begin(), request->query.end());
  visited_.notify_all();
}

Result<Form> OAuthRedirect::await(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  visited_.wait_for(lock, stop, 5min, [&] { return query_.has_value(); });
  if (query_) return *query_;
  return stop.stop_requested() ? cancelled() : fail("was not signed in to within five minutes");
}

}  // namespace rein::mcp
