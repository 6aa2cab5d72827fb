#pragma once

#include <map>

#include "base/json.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {

/// The owner's end of every connection to a room: handshakes, channels and proofs of identity. What
/// passes it is JSON from a known key. No I/O.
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

  /// Call once for each heartbeat. Those who have not got in since the last but one are dropped.
  void beat();

  /// The relay has gone, and all connections with it.
  void forget_all();

  void send(Connection connection, const json::Object& message);
  void send_to_all(const json::Object& message);

  /// With those `last_words`. Everyone else gets new keys.
  void expel(const std::string& fingerprint, const json::Object& last_words);

  [[nodiscard]] bool is_present(const std::string& fingerprint) const;

 private:
  struct Visitor {
    DecryptedMessage opened;
    std::string fingerprint;  ///< Empty until they are in.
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
