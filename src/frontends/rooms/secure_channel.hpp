#pragma once

#include <vector>

#include "base/limits.hpp"
#include "frontends/rooms/crypto.hpp"

/// Rooms share a session with other people through a relay that cannot read the traffic. The
/// session's process is the room's owner, and each member has an end-to-end encrypted channel to
/// it. This folder holds the relay, the owner's side, the shared shell and `rein join`.
/// docs/room-protocol.md describes the protocol.
namespace rein::rooms {

constexpr std::size_t largest_frame = 64 * limits::kib;
constexpr std::size_t largest_message = 8 * limits::mib;
constexpr std::size_t largest_file = 5 * limits::mib;

/// The encrypted channel between one member and the owner over one connection. Nobody else has its
/// keys, so a frame that decrypts came from the other side. No I/O.
class SecureChannel {
 public:
  SecureChannel(std::string_view sending_key, std::string_view receiving_key)
      : sending_(sending_key), receiving_(receiving_key) {}

  /// Encrypts `message` into frames, which must be sent in order.
  std::vector<std::string> seal(std::string_view message);

  /// Switches to a new sending key, and returns the frame that announces it.
  std::string renew();

  enum class Outcome {
    message,
    part,
    renewed,
    altered,  ///< After `altered` or `repeated`, the frame is ignored and the channel stays usable.
    repeated,
    /// A frame is missing or out of order, or a message is too large. A new channel is needed.
    broken,
  };

  static bool is_rejected(Outcome outcome) {
    return outcome == Outcome::altered || outcome == Outcome::repeated ||
           outcome == Outcome::broken;
  }

  /// Decrypts a frame. Sets `message` if the outcome is `Outcome::message`.
  Outcome open(std::string_view frame, std::size_t largest, std::string& message);

 private:
  std::string frame_of(char kind, std::string_view plain);

  Cipher sending_;
  Cipher receiving_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::string held_;
};

struct OpenedChannel {
  SecureChannel channel;
  std::string transcript;  ///< The handshake transcript. Signing it binds a claim to this channel.
};

/// A member's side of the handshake.
class JoinRequest {
 public:
  [[nodiscard]] std::string frame() const;

  /// Returns nullopt unless `reply` answers this request and is signed by the owner whose
  /// fingerprint is `owner`.
  [[nodiscard]] std::optional<OpenedChannel> accept(std::string_view reply,
                                                    std::string_view owner) const;

 private:
  KeyPair ephemeral_;
};

/// The owner's side of the handshake. Sets `reply`, or returns nullopt if `join_request` is not a
/// valid join request.
std::optional<OpenedChannel> answer_join_request(std::string_view join_request,
                                                 const KeyPair& owner, std::string& reply);

/// The text that a member signs, and authenticates with the invitation's secret.
std::string member_claim(std::string_view transcript, std::string_view identity);

}  // namespace rein::rooms
