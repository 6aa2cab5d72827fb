#pragma once

#include <atomic>

#include "frontends/web/access_control.hpp"
#include "frontends/web/session_list.hpp"

/// `rein web`: one page, and the routes by which it is a client of every session. It keeps nothing
/// of theirs, so it can end and start again at any time. docs/web.md has the routes.
namespace rein::web {

class WebServer {
 public:
  /// It borrows `directory`. `access` is asked each time, since another rein may replace the token.
  /// A new session works in `folder`, unless the page names another.
  WebServer(const ipc::SessionDirectory& directory, std::function<Result<AccessControl>()> access,
            std::string folder)
      : directory_(directory),
        access_(std::move(access)),
        folder_(std::move(folder)),
        board_(directory) {}

  /// One connection. For any thread.
  void serve(const os::Fd& socket, const std::stop_token& stop);

 private:
  net::Served<> route(net::ServerConnection& visit, const std::stop_token& stop);
  net::Served<> open_stream(net::ServerConnection& visit, const net::IncomingRequest& asked,
                            const std::stop_token& stop);

  Result<json::Value> start(json::View wish, const std::stop_token& stop) const;
  Result<json::Value> command(const std::string& id, json::Object frame,
                              const std::stop_token& stop) const;

  const ipc::SessionDirectory& directory_;
  const std::function<Result<AccessControl>()> access_;
  const std::string folder_;
  SessionList board_;
  std::atomic<std::size_t> streams_ = 0;
};

}  // namespace rein::web
