#pragma once

#include <vector>

#include "base/limits.hpp"
#include "frontends/rooms/crypto.hpp"

namespace rein::rooms {

constexpr std::size_t largest_frame = 64 * limits::kib;
constexpr std::size_t largest_message = 8 * limits::mib;
constexpr std::size_t largest_file = 5 * limits::mib;

/// What one member and the owner say to each other over one connection. Nobody else has its keys,
/// so a frame that opens is the other side's. No I/O.
class SecureChannel {
 public:
  SecureChannel(std::string_view sending_key, std::string_view receiving_key)
      : sending_(sending_key), receiving_(receiving_key) {}

  /// The frames, to be sent in this order.
  std::vector<std::string> seal(std::string_view message);

  /// A frame that brings a new key for all that this side sends after it.
  std::string renew();

  enum class Outcome {
    message,
    part,
    renewed,
    altered,  ///< These two change nothing, and the channel goes on.
    repeated,
    broken,  ///< One is missing or out of order, or a message is too large. Only a new channel
             ///< helps.
  };

  static bool is_rejected(Outcome outcome) {
    return outcome == Outcome::altered || outcome == Outcome::repeated ||
           outcome == Outcome::broken;
  }

  /// With the outcome `message`, that is in `message`.
  Outcome open(std::string_view frame, std::size_t largest, std::string& message);

 private:
  std::string frame_of(char kind, std::string_view plain);

  Cipher sending_;
  Cipher receiving_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::string held_;
};

struct DecryptedMessage {
  SecureChannel channel;
  std::string transcript;  ///< Of the handshake. Signing it binds a claim to this one channel.
};

/// A member's side of the handshake.
class JoinRequest {
 public:
  [[nodiscard]] std::string frame() const;

  /// Nothing unless the reply is to this knock, and from the owner with that fingerprint.
  [[nodiscard]] std::optional<DecryptedMessage> accept(std::string_view reply,
                                                       std::string_view owner) const;

 private:
  KeyPair ephemeral_;
};

/// The owner's side. It sets `reply`, and gives nothing for a frame that is no knock.
std::optional<DecryptedMessage> answer_knock(std::string_view knock, const KeyPair& owner,
                                             std::string& reply);

/// What a member signs, and what the secret of an invitation vouches for.
std::string member_claim(std::string_view transcript, std::string_view identity);

}  // namespace rein::rooms
