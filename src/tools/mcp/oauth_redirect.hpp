#pragma once

#include <condition_variable>
#include <mutex>

#include "base/os/socket.hpp"
#include "tools/mcp/oauth_issuer.hpp"

namespace rein::mcp {

/// Opens `url` with $BROWSER, or else xdg-open. Does not wait, and ignores failures.
void open_in_browser(const std::string& url);

/// A server on the loopback interface that receives the redirect at the end of an OAuth sign-in.
class OAuthRedirect {
 public:
  /// Port 0 picks a free one.
  static Result<std::unique_ptr<OAuthRedirect>> listen(int port);
  OAuthRedirect(os::Fd listener, std::string url);

  [[nodiscard]] const std::string& url() const { return url_; }

  /// The OAuth `state` parameter. A redirect without this value is ignored.
  [[nodiscard]] const std::string& state() const { return state_; }

  /// Waits up to five minutes for the redirect, and returns its query parameters.
  Result<Form> await(const std::stop_token& stop);

 private:
  void serve(const os::Fd& browser, const std::stop_token& stop);

  const std::string url_;
  const std::string state_;
  std::mutex mutex_;
  std::condition_variable_any visited_;
  std::optional<Form> query_;
  os::Acceptor acceptor_;
};

}  // namespace rein::mcp
