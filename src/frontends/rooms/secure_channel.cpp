#include "frontends/rooms/secure_channel.hpp"

#include <utility>

#include "base/encoding.hpp"

namespace rein::rooms {
namespace {

constexpr char knock_kind = 'H';
constexpr char reply_kind = 'W';
constexpr char last_kind = 'D';
constexpr char part_kind = 'M';
constexpr char key_kind = 'K';

constexpr std::size_t key_size = 32;
constexpr std::size_t header_size = 9;
constexpr std::size_t largest_part = 60 * limits::kib;
constexpr std::size_t point = KeyPair::public_size;

std::string owner_claim(std::string_view transcript) {
  return std::string("rein room 1 owner").append(transcript);
}

std::optional<OpenedChannel> derive(const KeyPair& own, std::string_view theirs,
                                    std::string transcript, bool is_owner) {
  const auto secret = own.agree(theirs);
  if (!secret) return std::nullopt;
  const std::string keys = hkdf(*secret, transcript, "rein room 1 keys", 2 * key_size);
  const std::string up = keys.substr(0, key_size);
  const std::string down = keys.substr(key_size);
  return OpenedChannel{is_owner ? SecureChannel(down, up) : SecureChannel(up, down),
                       std::move(transcript)};
}

}  // namespace

std::string SecureChannel::frame_of(char kind, std::string_view plain) {
  const std::string header = kind + big_endian(++sent_, header_size - 1);
  return header + sending_.seal(sent_, header, plain);
}

std::vector<std::string> SecureChannel::seal(std::string_view message) {
  std::vector<std::string> frames;
  for (; message.size() > largest_part; message.remove_prefix(largest_part))
    frames.push_back(frame_of(part_kind, message.substr(0, largest_part)));
  frames.push_back(frame_of(last_kind, message));
  return frames;
}

std::string SecureChannel::renew() {
  const std::string key = random_bytes(key_size);
  std::string frame = frame_of(key_kind, key);
  sending_ = Cipher(key);
  return frame;
}

SecureChannel::Outcome SecureChannel::open(std::string_view frame, std::size_t largest,
                                           std::string& message) {
  if (frame.size() < header_size) return Outcome::altered;
  const std::uint64_t counter = from_big_endian(frame.substr(1, header_size - 1));
  const auto plain =
      receiving_.open(counter, frame.substr(0, header_size), frame.substr(header_size));
  if (!plain) return Outcome::altered;
  if (counter <= received_) return Outcome::repeated;
  const bool renews = frame[0] == key_kind;
  if (counter != received_ + 1 ||
      (renews ? plain->size() != key_size : held_.size() + plain->size() > largest))
    return Outcome::broken;
  received_ = counter;
  if (renews) {
    receiving_ = Cipher(*plain);
    return Outcome::renewed;
  }
  held_ += *plain;
  if (frame[0] == part_kind) return Outcome::part;
  message = std::exchange(held_, {});
  return Outcome::message;
}

std::string JoinRequest::frame() const { return knock_kind + ephemeral_.public_key(); }

std::optional<OpenedChannel> JoinRequest::accept(std::string_view reply,
                                                 std::string_view owner) const {
  if (reply.size() != 1 + (2 * point) + KeyPair::signature_size || reply[0] != reply_kind)
    return std::nullopt;
  const std::string_view identity = reply.substr(1 + point, point);
  std::string transcript = ephemeral_.public_key().append(reply.substr(1, 2 * point));
  if (short_digest(identity) != owner ||
      !verify(identity, owner_claim(transcript), reply.substr(1 + (2 * point))))
    return std::nullopt;
  return derive(ephemeral_, reply.substr(1, point), std::move(transcript), false);
}

std::optional<OpenedChannel> answer_join_request(std::string_view join_request,
                                                 const KeyPair& owner, std::string& reply) {
  if (join_request.size() != 1 + point || join_request[0] != knock_kind) return std::nullopt;
  const KeyPair ephemeral;
  const std::string keys = ephemeral.public_key() + owner.public_key();
  std::string transcript = std::string(join_request.substr(1)) + keys;
  reply = reply_kind + keys + owner.sign(owner_claim(transcript));
  return derive(ephemeral, join_request.substr(1), std::move(transcript), true);
}

std::string member_claim(std::string_view transcript, std::string_view identity) {
  return std::string("rein room 1 member").append(transcript).append(identity);
}

}  // namespace rein::rooms
