#include "base/framing/websocket.hpp"

#include "base/encoding.hpp"
#include "base/hash.hpp"

namespace rein::framing::websocket {
namespace {

constexpr unsigned top_bit = 0x80;

void apply_mask(std::string& bytes, std::size_t from, std::string_view mask) {
  for (std::size_t at = from; !mask.empty() && at < bytes.size(); ++at)
    bytes[at] = static_cast<char>(bytes[at] ^ mask[(at - from) % 4]);
}

}  // namespace

std::string accept_key(std::string_view key) {
  return base64(
      Digest(Digest::Kind::sha1).add(key).add("258EAFA5-E914-47DA-95CA-C5AB0DC85B11").bytes());
}

void write(std::string& out, Opcode opcode, std::string_view payload, std::string_view mask) {
  const std::size_t size = payload.size();
  const std::size_t width = size < 126 ? 0 : size <= UINT16_MAX ? 2 : 8;
  out += static_cast<char>(top_bit | static_cast<unsigned>(opcode));
  out += static_cast<char>((mask.empty() ? 0 : top_bit) | (width == 0   ? size
                                                           : width == 2 ? 126
                                                                        : 127));
  out.append(big_endian(size, width)).append(mask).append(payload);
  apply_mask(out, out.size() - size, mask);
}

Result<> MessageReader::feed(std::string& bytes, const Take& take) {
  std::string_view rest = bytes;
  while (rest.size() >= 2) {
    const unsigned first = static_cast<unsigned char>(rest[0]);
    const unsigned second = static_cast<unsigned char>(rest[1]);
    const unsigned short_size = second & ~top_bit;
    const std::size_t width = short_size < 126 ? 0 : short_size == 126 ? 2 : 8;
    const bool masked = (second & top_bit) != 0;
    if (masked != (sender_ == Sender::client))
      return fail("a client must mask its frames, and a server must not");
    const std::size_t head = 2 + width + (masked ? 4 : 0);
    if (rest.size() < head) break;
    const std::uint64_t size = width == 0 ? short_size : from_big_endian(rest.substr(2, width));
    const auto opcode = static_cast<Opcode>(first & ~top_bit);
    const bool last = (first & top_bit) != 0;
    const bool control =
        opcode == Opcode::close || opcode == Opcode::ping || opcode == Opcode::pong;
    const bool begins = opcode == Opcode::text || opcode == Opcode::binary;
    if (!(control ? last : begun_ == Opcode::more ? begins : opcode == Opcode::more))
      return fail("a frame is of no known kind, or out of place");
    if (size > (control ? 125 : largest_ - message_.size()))
      return fail("a frame is past the limit");
    if (rest.size() - head < size) break;
    std::string payload(rest.substr(head, size));
    apply_mask(payload, 0, rest.substr(2 + width, head - 2 - width));
    rest.remove_prefix(head + size);
    if (control) {
      take(opcode, payload);
      continue;
    }
    if (begins) begun_ = opcode;
    message_ += payload;
    if (last) take(std::exchange(begun_, Opcode::more), std::exchange(message_, {}));
  }
  bytes.erase(0, bytes.size() - rest.size());
  return {};
}

}  // namespace rein::framing::websocket
