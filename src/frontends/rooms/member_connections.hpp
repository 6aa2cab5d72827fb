#pragma once

#include <map>

#include "base/json.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {

/// The owner's end of every connection to a room. Performs handshakes, verifies identities and
/// holds the encrypted channels, so the callbacks see only JSON messages from authenticated keys.
/// No I/O.
class MemberConnections {
 public:
  using Connection = std::uint64_t;

  struct JoiningMember {
    std::string fingerprint;
    std::string name;
    std::function<bool(const std::string& secret)> holds;
  };

  struct MemberCallbacks {
    std::function<void(std::string_view frame)> to_relay;
    std::function<Result<>(const JoiningMember&)> admit;
    std::function<void(Connection, const std::string& fingerprint, json::View join)> entered;
    std::function<void(Connection, const std::string& fingerprint, json::View message)> heard;
    std::function<void()> left;
    std::function<void(const std::string& fingerprint)> tampered;
  };

  explicit MemberConnections(MemberCallbacks callbacks) : callbacks_(std::move(callbacks)) {}

  [[nodiscard]] std::string fingerprint() const { return short_digest(identity_.public_key()); }

  void receive(std::string_view frame);

  /// Call once per heartbeat. Pings the members, and drops connections that have gone silent or are
  /// still not admitted at their second heartbeat.
  void beat();

  /// Forgets all connections. Call it when the relay connection is lost.
  void forget_all();

  void send(Connection connection, const json::Object& message);
  void send_to(const std::string& fingerprint, const json::Object& message);
  void send_to_all(const json::Object& message);

  /// Sends `final_message` to the member and disconnects them. All other channels get new keys.
  void disconnect(const std::string& fingerprint, const json::Object& final_message);

  [[nodiscard]] bool is_present(const std::string& fingerprint) const;

 private:
  struct PeerState {
    OpenedChannel opened;
    std::string fingerprint;  ///< Empty until the member is admitted.
    int silences = 0;
  };

  void begin_handshake(Connection connection, std::string_view frame);
  void open(Connection connection, PeerState& peer, std::string_view frame);
  Result<std::string> check(const PeerState& peer, json::View join) const;
  void send_text(Connection connection, PeerState& peer, std::string_view text);
  void drop(Connection connection);

  const MemberCallbacks callbacks_;
  const KeyPair identity_;
  std::map<Connection, PeerState> peers_;
};

}  // namespace rein::rooms
