#pragma once

#include <map>

#include "base/json.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {

/// The owner's end of every connection to a room. Performs handshakes, verifies identities and
/// holds the encrypted channels, so the listener sees only JSON messages from authenticated keys.
/// No I/O.
class Handshakes {
 public:
  using Connection = std::uint64_t;

  struct Applicant {
    std::string fingerprint;
    std::string name;
    std::function<bool(const std::string& secret)> holds;
  };

  struct Listener {
    std::function<void(std::string_view frame)> to_relay;
    std::function<Result<>(const Applicant&)> admit;
    std::function<void(Connection, const std::string& fingerprint, json::View join)> entered;
    std::function<void(Connection, const std::string& fingerprint, json::View message)> heard;
    std::function<void()> left;
    std::function<void(const std::string& fingerprint)> tampered;
  };

  explicit Handshakes(Listener listener) : listener_(std::move(listener)) {}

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

  /// Sends `last_words` to the member and disconnects them. All other channels get new keys.
  void expel(const std::string& fingerprint, const json::Object& last_words);

  [[nodiscard]] bool is_present(const std::string& fingerprint) const;

 private:
  struct Visitor {
    DecryptedMessage opened;
    std::string fingerprint;  ///< Empty until the member is admitted.
    int silences = 0;
  };

  void knock(Connection connection, std::string_view frame);
  void open(Connection connection, Visitor& visitor, std::string_view frame);
  Result<std::string> check(const Visitor& visitor, json::View join) const;
  void send_text(Connection connection, Visitor& visitor, std::string_view text);
  void drop(Connection connection);

  const Listener listener_;
  const KeyPair identity_;
  std::map<Connection, Visitor> visitors_;
};

}  // namespace rein::rooms
