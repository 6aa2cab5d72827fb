#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/net/url.hpp"
#include "base/os/fd.hpp"
#include "base/program.hpp"

/// A model server on loopback that sessions share. A detached supervisor (see supervisor.hpp) owns
/// it, and ends it once no session has held it for a while.
namespace rein::local {

/// How to start a server if none is running.
struct ServerLaunch {
  std::string model;     ///< The name shown to the user.
  std::string identity;  ///< Launches with the same identity share a server.
  Program program;
  int port = 0;
  std::string key;
  std::string health;  ///< The route that answers once the server is ready.
  Duration start_timeout{};
  Duration keep_loaded{};
};

/// A session's lease on a server. The server stays up for at least as long as this object lives.
class ServerLease {
 public:
  /// Joins the running server or starts one, and returns once it is ready. If it dies first, the
  /// error quotes the end of its log.
  static Result<std::unique_ptr<ServerLease>> hold(const ServerLaunch& launch,
                                                   const std::string& cache,
                                                   const std::stop_token& stop);

  [[nodiscard]] bool running() const;

  /// Returns the end of the server's output if the server exited by itself.
  [[nodiscard]] std::string log_tail() const;

  net::Url address;
  std::string key;

 private:
  os::Fd supervisor_;
};

/// Ends every server, even one that a session holds, and returns the names of their models.
std::vector<std::string> unload_all(const std::string& cache);

/// Waits for an exclusive lock on the file `path`, which lasts as long as the result.
Result<os::Fd> wait_for_lock(const std::string& path, const std::stop_token& stop);

}  // namespace rein::local
