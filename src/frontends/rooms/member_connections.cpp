#include "frontends/rooms/member_connections.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "frontends/rooms/relay.hpp"
#include "frontends/rooms/relay_connection.hpp"

namespace rein::rooms {
namespace {

using json::View;
using Outcome = SecureChannel::Outcome;

constexpr std::size_t largest_join = 4 * limits::kib;
constexpr std::string_view ping = R"({"type":"ping"})";

std::string bytes_in(View field) { return from_base64(field.text()).value_or(""); }

}  // namespace

void MemberConnections::receive(std::string_view frame) {
  if (frame.size() < envelope::size) return;
  const Connection connection = from_big_endian(frame.substr(1, envelope::size - 1));
  const auto found = peers_.find(connection);
  if (frame[0] != envelope::data) return found == peers_.end() ? void() : drop(connection);
  frame.remove_prefix(envelope::size);
  found == peers_.end() ? begin_handshake(connection, frame)
                        : open(connection, found->second, frame);
}

void MemberConnections::begin_handshake(Connection connection, std::string_view frame) {
  std::string reply;
  // The relay limits connections too, but is not trusted to do so.
  auto opened = peers_.size() < 2 * Relay::most_members
                    ? answer_join_request(frame, identity_, reply)
                    : std::nullopt;
  if (!opened) return drop(connection);
  peers_.emplace(connection, PeerState{std::move(*opened)});
  callbacks_.to_relay(envelope::of(envelope::data, connection) + reply);
}

void MemberConnections::open(Connection connection, PeerState& peer, std::string_view frame) {
  std::string text;
  const std::string who = peer.fingerprint;
  const Outcome outcome =
      peer.opened.channel.open(frame, who.empty() ? largest_join : largest_message, text);
  if (SecureChannel::is_rejected(outcome) && !who.empty()) callbacks_.tampered(who);
  if (outcome == Outcome::broken || (outcome == Outcome::altered && who.empty()))
    return drop(connection);
  // If the altered frame replaced a real one, the reply to this ping reveals the gap.
  if (outcome == Outcome::altered) send_text(connection, peer, ping);
  if (!SecureChannel::is_rejected(outcome) && !who.empty()) peer.silences = 0;
  if (outcome != Outcome::message) return;
  const json::Value message = json::parse(text).value_or(nullptr);
  if (!who.empty()) {
    if (View(message)["type"].text() == "ping") return send(connection, {{"type", "pong"}});
    return callbacks_.heard(connection, who, message);
  }
  const auto admitted = check(peer, message);
  if (!admitted) {
    send(connection, {{"type", "end"}, {"error", admitted.error().text()}});
    return drop(connection);
  }
  callbacks_.entered(connection, peer.fingerprint = *admitted, message);
}

Result<std::string> MemberConnections::check(const PeerState& peer, View join) const {
  const std::string identity = bytes_in(join["identity"]);
  const std::string claim = member_claim(peer.opened.transcript, identity);
  if (!verify(identity, claim, bytes_in(join["signature"]))) return fail("the signature is wrong");
  const auto holds = [&, proof = bytes_in(join["proof"])](const std::string& secret) {
    return same_secret(hmac(secret, claim), proof);
  };
  std::string fingerprint = short_digest(identity);
  REIN_TRY(callbacks_.admit({fingerprint, join["name"].string(), holds}));
  return fingerprint;
}

void MemberConnections::beat() {
  std::vector<Connection> silent;
  for (auto& [connection, peer] : peers_) {
    if (++peer.silences > (peer.fingerprint.empty() ? 1 : most_silences))
      silent.push_back(connection);
    else if (!peer.fingerprint.empty())
      send_text(connection, peer, ping);
  }
  for (const Connection connection : silent) drop(connection);
}

void MemberConnections::drop(Connection connection) {
  const auto gone = peers_.extract(connection);
  callbacks_.to_relay(envelope::of(envelope::closed, connection));
  if (gone && !gone.mapped().fingerprint.empty()) callbacks_.left();
}

void MemberConnections::forget_all() { peers_.clear(); }

void MemberConnections::send_text(Connection connection, PeerState& peer, std::string_view text) {
  for (const std::string& frame : peer.opened.channel.seal(text))
    callbacks_.to_relay(envelope::of(envelope::data, connection) + frame);
}

void MemberConnections::send(Connection connection, const json::Object& message) {
  if (const auto found = peers_.find(connection); found != peers_.end())
    send_text(connection, found->second, json::dump(message));
}

void MemberConnections::send_to_all(const json::Object& message) {
  const std::string text = json::dump(message);
  for (auto& [connection, peer] : peers_)
    if (!peer.fingerprint.empty()) send_text(connection, peer, text);
}

void MemberConnections::send_to(const std::string& fingerprint, const json::Object& message) {
  const std::string text = json::dump(message);
  for (auto& [connection, peer] : peers_)
    if (peer.fingerprint == fingerprint) send_text(connection, peer, text);
}

void MemberConnections::disconnect(const std::string& fingerprint,
                                   const json::Object& final_message) {
  std::vector<Connection> theirs;
  for (auto& [connection, peer] : peers_) {
    if (peer.fingerprint == fingerprint)
      theirs.push_back(connection);
    else if (!peer.fingerprint.empty())
      callbacks_.to_relay(envelope::of(envelope::data, connection) + peer.opened.channel.renew());
  }
  for (const Connection connection : theirs) {
    send(connection, final_message);
    drop(connection);
  }
}

bool MemberConnections::is_present(const std::string& fingerprint) const {
  return std::ranges::any_of(
      peers_, [&](const auto& one) { return one.second.fingerprint == fingerprint; });
}

}  // namespace rein::rooms
