#pragma once

#include <condition_variable>
#include <deque>

#include "base/json.hpp"
#include "frontends/rooms/invitation.hpp"
#include "frontends/rooms/relay_connection.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {

/// The key by which owners know this user again. It is made on first use.
Result<KeyPair> lasting_identity(const std::string& state_folder);

/// A member's side of a room, through all its connections. Safe to use from any thread.
class MemberClient {
 public:
  /// `arrived` is called on another thread when there is mail. It must not call this object.
  MemberClient(Invitation invitation, KeyPair identity, std::string name,
               std::function<void()> arrived);

  MemberClient(const MemberClient&) = delete;
  MemberClient& operator=(const MemberClient&) = delete;
  ~MemberClient();

  /// Each of the owner's messages once, and two of its own: `lost` and `tampered`. After an `end`
  /// nothing more comes. While much waits here, nothing is read from the relay.
  std::vector<json::Value> mail();

  /// It is sent again until the owner says that it is done. That `done` has its `id`, if it has
  /// one. On a new connection the `urgent` ones go first.
  Result<> request(json::Object message, bool urgent = false);

  /// Keys that cannot be sent now are dropped: later they might meet another program.
  void type(std::string_view keys);

  /// Whether the backlog has come, and every request is done.
  bool is_idle();

  bool is_inside();

 private:
  struct Request {
    std::string id;  ///< On the wire, where it must never repeat.
    json::Value callers_id;
    std::string text;
    bool urgent = false;
  };
  /// These need the mutex.
  void receive(std::string_view frame);
  void shake_hands(std::string_view reply);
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
  std::size_t received_ = 0;  ///< The bytes that came since the mail was last empty.
  std::optional<JoinRequest> knock_;
  std::optional<SecureChannel> channel_;
  std::deque<Request> unanswered_;
  std::size_t in_flight_ = 0;  ///< So many of those have been sent on this connection.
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
