#include "frontends/rooms/handshake.hpp"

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

void Handshakes::receive(std::string_view frame) {
  if (frame.size() < envelope::size) return;
  const Connection connection = from_big_endian(frame.substr(1, envelope::size - 1));
  const auto found = visitors_.find(connection);
  if (frame[0] != envelope::data) return found == visitors_.end() ? void() : drop(connection);
  frame.remove_prefix(envelope::size);
  found == visitors_.end() ? knock(connection, frame) : open(connection, found->second, frame);
}

void Handshakes::knock(Connection connection, std::string_view frame) {
  std::string reply;
  // The relay limits connections too, but is not trusted to do so.
  auto opened = visitors_.size() < 2 * Relay::most_members ? answer_knock(frame, identity_, reply)
                                                           : std::nullopt;
  if (!opened) return drop(connection);
  visitors_.emplace(connection, Visitor{std::move(*opened)});
  listener_.to_relay(envelope::of(envelope::data, connection) + reply);
}

void Handshakes::open(Connection connection, Visitor& visitor, std::string_view frame) {
  std::string text;
  const std::string who = visitor.fingerprint;
  const Outcome outcome =
      visitor.opened.channel.open(frame, who.empty() ? largest_join : largest_message, text);
  if (SecureChannel::is_rejected(outcome) && !who.empty()) listener_.tampered(who);
  if (outcome == Outcome::broken || (outcome == Outcome::altered && who.empty()))
    return drop(connection);
  // If the altered frame replaced a real one, the reply to this ping reveals the gap.
  if (outcome == Outcome::altered) send_text(connection, visitor, ping);
  if (!SecureChannel::is_rejected(outcome) && !who.empty()) visitor.silences = 0;
  if (outcome != Outcome::message) return;
  const json::Value message = json::parse(text).value_or(nullptr);
  if (!who.empty()) {
    if (View(message)["type"].text() == "ping") return send(connection, {{"type", "pong"}});
    return listener_.heard(connection, who, message);
  }
  const auto admitted = check(visitor, message);
  if (!admitted) {
    send(connection, {{"type", "end"}, {"error", admitted.error().text()}});
    return drop(connection);
  }
  listener_.entered(connection, visitor.fingerprint = *admitted, message);
}

Result<std::string> Handshakes::check(const Visitor& visitor, View join) const {
  const std::string identity = bytes_in(join["identity"]);
  const std::string claim = member_claim(visitor.opened.transcript, identity);
  if (!verify(identity, claim, bytes_in(join["signature"]))) return fail("the signature is wrong");
  const auto holds = [&, proof = bytes_in(join["proof"])](const std::string& secret) {
    return same_secret(hmac(secret, claim), proof);
  };
  std::string fingerprint = short_digest(identity);
  REIN_TRY(listener_.admit({fingerprint, join["name"].string(), holds}));
  return fingerprint;
}

void Handshakes::beat() {
  std::vector<Connection> silent;
  for (auto& [connection, visitor] : visitors_) {
    if (++visitor.silences > (visitor.fingerprint.empty() ? 1 : most_silences))
      silent.push_back(connection);
    else if (!visitor.fingerprint.empty())
      send_text(connection, visitor, ping);
  }
  for (const Connection connection : silent) drop(connection);
}

void Handshakes::drop(Connection connection) {
  const auto gone = visitors_.extract(connection);
  listener_.to_relay(envelope::of(envelope::closed, connection));
  if (gone && !gone.mapped().fingerprint.empty()) listener_.left();
}

void Handshakes::forget_all() { visitors_.clear(); }

void Handshakes::send_text(Connection connection, Visitor& visitor, std::string_view text) {
  for (const std::string& frame : visitor.opened.channel.seal(text))
    listener_.to_relay(envelope::of(envelope::data, connection) + frame);
}

void Handshakes::send(Connection connection, const json::Object& message) {
  if (const auto found = visitors_.find(connection); found != visitors_.end())
    send_text(connection, found->second, json::dump(message));
}

void Handshakes::send_to_all(const json::Object& message) {
  const std::string text = json::dump(message);
  for (auto& [connection, visitor] : visitors_)
    if (!visitor.fingerprint.empty()) send_text(connection, visitor, text);
}

void Handshakes::send_to(const std::string& fingerprint, const json::Object& message) {
  const std::string text = json::dump(message);
  for (auto& [connection, visitor] : visitors_)
    if (visitor.fingerprint == fingerprint) send_text(connection, visitor, text);
}

void Handshakes::expel(const std::string& fingerprint, const json::Object& last_words) {
  std::vector<Connection> theirs;
  for (auto& [connection, visitor] : visitors_) {
    if (visitor.fingerprint == fingerprint)
      theirs.push_back(connection);
    else if (!visitor.fingerprint.empty())
      listener_.to_relay(envelope::of(envelope::data, connection) + visitor.opened.channel.renew());
  }
  for (const Connection connection : theirs) {
    send(connection, last_words);
    drop(connection);
  }
}

bool Handshakes::is_present(const std::string& fingerprint) const {
  return std::ranges::any_of(
      visitors_, [&](const auto& one) { return one.second.fingerprint == fingerprint; });
}

}  // namespace rein::rooms
