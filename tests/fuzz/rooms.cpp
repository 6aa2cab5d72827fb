// What a relay or a stranger can do to a room's frames. Chance finds no valid signature or tag, so
// the input directs true parties, and changes what they send.

#include <deque>
#include <set>

#include "base/encoding.hpp"
#include "frontends/rooms/member_connections.hpp"
#include "frontends/rooms/relay.hpp"
#include "fuzz.hpp"

namespace rein::fuzz {
namespace {

using namespace rooms;

/// The first byte of `change` is a place, and the others flip bits from there on.
std::string changed(std::string frame, std::string_view change) {
  for (std::size_t at = 1; at < change.size(); ++at) {
    char& byte = frame[(static_cast<unsigned char>(change[0]) + at) % frame.size()];
    byte = static_cast<char>(byte ^ change[at]);
  }
  return frame;
}

void channel_frames(std::string_view input) {
  constexpr std::size_t limit = 100;
  const std::string up(32, 'u');
  const std::string down(32, 'd');
  SecureChannel sender(up, down);
  SecureChannel receiver(down, up);
  std::deque<std::string_view> due;
  std::vector<std::string> frames;
  const auto deliver = [&](std::string_view frame) {
    std::string message;
    if (receiver.open(frame, limit, message) != SecureChannel::Outcome::message) return;
    require(!due.empty() && message == due.front() && message.size() <= limit,
            "only a start of what was sent comes out");
    due.pop_front();
  };
  for (const auto& [action, bytes] : steps_of(input)) {
    if (action == 's')
      for (std::string& frame : sender.seal(due.emplace_back(bytes)))
        frames.push_back(std::move(frame));
    else if (action == 'k')
      frames.push_back(sender.renew());
    else if (action >= '0' && action <= '9' && !frames.empty())
      deliver(changed(frames[(action - '0') % frames.size()], bytes));
    else
      deliver(bytes);
  }
}
const Target channel("channel", "frontends/rooms/secure_channel.cpp", channel_frames);

/// One member at a door, over a relay that the input controls.
class JoinedRoom {
 public:
  void take(char action, std::string_view bytes) {
    if (action == 'c')
      connection_ = bytes.size();
    else if (action == 'k')
      join_request(bytes, {});
    else if (action == 'w')
      join_request({}, bytes);
    else if (action == 'j')
      join(bytes);
    else if (action == 's')
      say(bytes);
    else if (action == 'b')
      handshakes_.beat();
    else if (action == 'e')
      handshakes_.disconnect(bytes.empty() ? short_digest(identity().public_key()) : "another", {});
    else
      handshakes_.receive(bytes);
  }

 private:
  static const KeyPair& identity() {
    static const KeyPair key;
    return key;
  }

  void send(const std::string& frame) {
    handshakes_.receive(envelope::of(envelope::data, connection_) + frame);
  }

  void join_request(std::string_view on_the_way, std::string_view on_the_way_back) {
    static const JoinRequest join_request;
    const std::string frame = changed(join_request.frame(), on_the_way);
    last_.clear();
    send(frame);
    if (last_.empty()) return;
    const std::string reply = changed(last_, on_the_way_back);
    auto opened = join_request.accept(reply, handshakes_.fingerprint());
    if (!opened) return;
    require(frame == join_request.frame() && reply == last_, "a handshake that was changed fails");
    opened_.insert_or_assign(connection_, std::move(*opened));
  }

  void join(std::string_view change) {
    const auto found = opened_.find(connection_);
    if (found == opened_.end()) return;
    const std::string key = identity().public_key();
    const std::string claim = member_claim(found->second.transcript, key);
    const std::string truth = key + identity().sign(claim) + hmac("secret", claim);
    const std::string told = changed(truth, change);
    const std::size_t proof = key.size() + KeyPair::signature_size;
    truthful_ = told == truth;
    say(json::dump(
        json::Object{{"identity", base64(told.substr(0, key.size()))},
                     {"signature", base64(told.substr(key.size(), KeyPair::signature_size))},
                     {"proof", base64(told.substr(proof))}}));
    truthful_ = false;
  }

  void say(std::string_view message) {
    if (const auto found = opened_.find(connection_); found != opened_.end())
      for (const std::string& frame : found->second.channel.seal(message)) send(frame);
  }

  MemberConnections::Connection connection_ = 0;
  std::map<MemberConnections::Connection, OpenedChannel> opened_;
  std::set<MemberConnections::Connection> inside_;
  std::string last_;  ///< What the door sent, without its envelope.
  bool truthful_ = false;
  MemberConnections handshakes_{
      {.to_relay =
           [this](std::string_view frame) {
             last_ = frame.substr(envelope::size);
             if (frame[0] == envelope::closed) inside_.erase(from_big_endian(frame.substr(1)));
           },
       .admit = [](const MemberConnections::JoiningMember& one) -> Result<> {
         if (one.holds("secret")) return {};
         return fail("no");
       },
       .entered =
           [this](MemberConnections::Connection connection, const std::string&, json::View) {
             require(truthful_, "only a true proof gets in");
             inside_.insert(connection);
           },
       .heard =
           [this](MemberConnections::Connection connection, const std::string&, json::View) {
             require(inside_.contains(connection), "only who is inside is heard");
           },
       .left = [] {},
       .tampered = [](const std::string&) {}}};
};

void door_frames(std::string_view input) {
  JoinedRoom visit;
  for (const auto& [action, bytes] : steps_of(input)) visit.take(action, bytes);
}
const Target door("door", "frontends/rooms/member_connections.cpp", door_frames);

}  // namespace
}  // namespace rein::fuzz
