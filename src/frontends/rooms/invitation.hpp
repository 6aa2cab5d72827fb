#pragma once

#include "base/net/url.hpp"
#include "base/result.hpp"

namespace rein::rooms {

/// An invitation link. Everything except the relay is in the URL fragment, which browsers never
/// send.
struct Invitation {
  net::Url relay;
  std::string room;   ///< The room's address at the relay.
  std::string owner;  ///< The fingerprint of the owner's key.
  std::string secret;

  [[nodiscard]] std::string link() const;
  static Result<Invitation> parse(std::string_view link);
};

/// Renders a QR code in half-block characters, for a terminal.
std::string qr_code(const std::string& text);

}  // namespace rein::rooms
