#pragma once

#include "base/net/server_connection.hpp"
#include "base/net/url.hpp"

namespace rein::web {

/// The one in the state folder, so that a page outlives its server. A `fresh` one replaces that.
Result<std::string> lasting_token(const std::string& state_folder, bool fresh);

/// Who may use the page. No I/O.
///
/// The token buys a cookie and a key, and a request needs both. Scripts cannot read the cookie. But
/// a browser sends it to every port of this host, the agent's own dev server included, while the
/// key stays in the storage of this one origin.
class AccessControl {
 public:
  /// With `by_address` a Host may be any address, since no foreign name server can rebind one.
  AccessControl(const std::string& token, std::vector<net::Url> origins, bool by_address);

  /// For every request: its Host and Origin.
  [[nodiscard]] net::Served<> check_place(const net::IncomingRequest& asked) const;
  [[nodiscard]] net::Served<> check_person(const net::IncomingRequest& asked) const;

  /// By which a page knows its own server, before it sends the key.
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
