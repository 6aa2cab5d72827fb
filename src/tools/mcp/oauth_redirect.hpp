#pragma once

#include <condition_variable>
#include <mutex>

#include "base/os/socket.hpp"
#include "tools/mcp/oauth_issuer.hpp"

namespace rein::mcp {

/// With $BROWSER, else the desktop's own. Best effort, and it does not wait.
void open_in_browser(const std::string& url);

/// The page on this machine to which the browser comes back.
class OAuthRedirect {
 public:
  /// Port 0 picks a free one.
  static Result<std::unique_ptr<OAuthRedirect>> listen(int port);
  OAuthRedirect(os::Fd listener, std::string url);

  [[nodiscard]] const std::string& url() const { return url_; }

  /// Only a visit that brings this counts.
  [[nodiscard]] const std::string& state() const { return state_; }

  /// The visit's query.
  Result<Form> await(const std::stop_token& stop);

 private:
  void serve(const os::Fd& visitor, const std::stop_token& stop);

  const std::string url_;
  const std::string state_;
  std::mutex mutex_;
  std::condition_variable_any visited_;
  std::optional<Form> query_;
  os::Acceptor acceptor_;
};

}  // namespace rein::mcp
