#pragma once

#include <atomic>

#include "frontends/web/access_control.hpp"
#include "frontends/web/session_list.hpp"

/// `rein web`: serves one page, and the HTTP routes through which that page is a client of every
/// session. The server keeps no session state, so it can restart at any time. docs/web.md lists the
/// routes.
namespace rein::web {

class WebServer {
 public:
  /// `directory` must outlive the server. `access` is called for each request, since another rein
  /// process may replace the token. A new session runs in `folder`, unless the page names another.
  WebServer(const ipc::SessionDirectory& directory, std::function<Result<AccessControl>()> access,
            std::string folder)
      : directory_(directory),
        access_(std::move(access)),
        folder_(std::move(folder)),
        session_list_(directory) {}

  /// Serves one connection. Thread-safe.
  void serve(const os::Fd& socket, const std::stop_token& stop);

 private:
  net::Served<> route(net::ServerConnection& visit, const std::stop_token& stop);
  net::Served<> open_stream(net::ServerConnection& visit, const net::IncomingRequest& asked,
                            const std::stop_token& stop);

  Result<json::Value> start(json::View body, const std::stop_token& stop) const;
  Result<json::Value> command(const std::string& id, json::Object frame,
                              const std::stop_token& stop) const;

  const ipc::SessionDirectory& directory_;
  const std::function<Result<AccessControl>()> access_;
  const std::string folder_;
  SessionList session_list_;
  std::atomic<std::size_t> streams_ = 0;
};

}  // namespace rein::web
