#pragma once

#include "base/net/url.hpp"
#include "base/result.hpp"

namespace rein::rooms {

/// All but the relay stands in the link's fragment, which a browser sends to nobody.
struct Invitation {
  net::Url relay;
  std::string room;   ///< Its address at the relay.
  std::string owner;  ///< The fingerprint of the owner's key.
  std::string secret;

  [[nodiscard]] std::string link() const;
  static Result<Invitation> parse(std::string_view link);
};

/// In half blocks, for a terminal.
std::string qr_code(const std::string& text);

}  // namespace rein::rooms
