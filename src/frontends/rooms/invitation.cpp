#include "frontends/rooms/invitation.hpp"

#include <qrencode.h>
#include <re2/re2.h>

#include <array>
#include <memory>

#include "base/text.hpp"

namespace rein::rooms {

std::string Invitation::link() const {
  return fmt::format("{}/#{}.{}.{}", relay.shown(), room, owner, secret);
}

Result<Invitation> Invitation::parse(std::string_view link) {
  Invitation read;
  std::string relay;
  const bool whole =
      RE2::FullMatch(trim(link), R"(<?([^#]+)#([\w-]{22})\.([\w-]{22})\.([\w-]{22})[>.]?)", &relay,
                     &read.room, &read.owner, &read.secret);
  const auto url = net::Url::parse(relay);
  if (!whole || !url)
    return misuse("that is no whole invitation",
                  "Give all of the link, in quotes, with what follows its #.");
  read.relay = *url;
  return read;
}

std::string qr_code(const std::string& text) {
  const std::unique_ptr<QRcode, void (*)(QRcode*)> code(
      QRcode_encodeString8bit(text.c_str(), 0, QR_ECLEVEL_L), QRcode_free);
  if (!code) return {};
  constexpr int margin = 2;
  const int width = code->width;
  const auto light = [&](int row, int column) {
    return row < 0 || column < 0 || row >= width || column >= width ||
           (code->data[(row * width) + column] & 1U) == 0;
  };
  constexpr std::array blocks{" ", "▀", "▄", "█"};
  std::string picture;
  for (int row = -margin; row < width + margin; row += 2) {
    for (int column = -margin; column < width + margin; ++column)
      picture += blocks.at((light(row, column) ? 1 : 0) + (light(row + 1, column) ? 2 : 0));
    picture += '\n';
  }
  return picture;
}

}  // namespace rein::rooms
