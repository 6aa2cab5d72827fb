#pragma once

#include <condition_variable>
#include <deque>

#include "base/json.hpp"
#include "frontends/rooms/invitation.hpp"
#include "frontends/rooms/relay_connection.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {

/// Loads the key by which room owners recognise this user, and creates it on first use.
Result<KeyPair> lasting_identity(const std::string& state_folder);

/// A member's side of a room, across reconnections. Thread-safe.
class MemberClient {
 public:
  /// `arrived` is called on another thread when `mail` has new messages. It must not call this
  /// object.
  MemberClient(Invitation invitation, KeyPair identity, std::string name,
               std::function<void()> arrived);

  MemberClient(const MemberClient&) = delete;
  MemberClient& operator=(const MemberClient&) = delete;
  ~MemberClient();

  /// Returns the new messages: each of the owner's exactly once, plus the locally generated `lost`
  /// and `tampered`. Nothing follows an `end`. Reading from the relay pauses while too many are
  /// waiting.
  std::vector<json::Value> take_messages();

  /// Sends a request, and resends it after reconnecting until the owner replies `done`. The reply
  /// carries the request's `id`, if it has one. After a reconnect, `urgent` requests go first.
  Result<> request(json::Object message, bool urgent = false);

  /// Keys that cannot be sent now are dropped, since later they might reach a different program.
  void type(std::string_view keys);

  /// Whether the backlog has arrived and every request is done.
  bool is_idle();

  bool is_inside();

 private:
  struct UnansweredRequest {
    std::string id;  ///< The id used on the wire, which must never repeat.
    json::Value callers_id;
    std::string text;
    bool urgent = false;
  };
  /// The following functions need `mutex_` held.
  void receive(std::string_view frame);
  void handshake(std::string_view reply);
  void take(json::Value message);
  void deliver(json::Value message);
  void send(const json::Object& message) { send_text(json::dump(message)); }
  void send_text(std::string_view text);
  void send_requests();
  void lose(const Error& why);

  const Invitation invitation_;
  const KeyPair identity_;
  const std::string name_;
  const std::function<void()> arrived_;
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::vector<json::Value> mail_;
  std::size_t received_ = 0;  ///< Bytes received since `mail_` was last empty.
  std::optional<JoinRequest> knock_;
  std::optional<SecureChannel> channel_;
  std::deque<UnansweredRequest> unanswered_;
  std::size_t in_flight_ = 0;  ///< How many of `unanswered_` were sent on this connection.
  int first_tries_ = 0;
  std::uint64_t last_item_ = 0;
  int silences_ = 0;
  bool inside_ = false;
  bool ever_inside_ = false;
  bool caught_up_ = false;
  bool ended_ = false;
  RelayConnection relay_connection_;
};

}  // namespace rein::rooms
