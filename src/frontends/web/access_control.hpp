#pragma once

#include "base/net/server_connection.hpp"
#include "base/net/url.hpp"

namespace rein::web {

/// Loads or creates the access token in the state folder, so that an open page survives a server
/// restart. `fresh` replaces the stored token.
Result<std::string> lasting_token(const std::string& state_folder, bool fresh);

/// Authenticates requests from the web page. No I/O.
///
/// The token is exchanged for a cookie and a key, and a request needs both. Scripts cannot read the
/// cookie, but the browser sends it to every port of this host, including a dev server that the
/// agent runs. The key stays in this one origin's storage.
class AccessControl {
 public:
  /// With `by_address`, any IP address is accepted as Host, since DNS rebinding cannot affect one.
  AccessControl(const std::string& token, std::vector<net::Url> origins, bool by_address);

  /// Checks the Host and Origin headers. Call it for every request.
  [[nodiscard]] net::Served<> check_place(const net::IncomingRequest& asked) const;
  [[nodiscard]] net::Served<> check_token(const net::IncomingRequest& asked) const;

  /// Returns a proof by which the page verifies the server before it sends the key.
  [[nodiscard]] std::string proof(std::string_view nonce) const;

  struct Pass {
    std::string set_cookie;  ///< A whole header line.
    std::string key;
  };
  [[nodiscard]] net::Served<Pass> exchange(const net::IncomingRequest& asked,
                                           std::string_view token) const;

 private:
  std::string token_;
  std::string cookie_;
  std::string key_;
  std::vector<net::Url> origins_;
  bool by_address_;
};

}  // namespace rein::web
