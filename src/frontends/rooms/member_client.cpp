#include "frontends/rooms/member_client.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"

namespace rein::rooms {

using json::View;

/// Well below the number of request ids that the owner remembers, so that a resent request is never
/// executed twice.
constexpr std::size_t most_in_flight = 32;
constexpr int most_first_tries = 3;
constexpr std::size_t most_mail = 2 * limits::mib;

Result<KeyPair> lasting_identity(const std::string& state_folder) {
  const std::string path = state_folder + "/identity.json";
  if (os::exists(path)) {
    const json::Value value =
        json::parse(REIN_TRY(os::read_file(path, limits::mib))).value_or(nullptr);
    auto key = KeyPair::from_der(from_base64(View(value)["key"].text()).value_or(""));
    if (key && View(value)["version"].count() == 1) return key;
    return misuse(fmt::format("{} is damaged, or of a newer rein", path),
                  "Remove it to join as someone new.");
  }
  KeyPair key;
  REIN_TRY(os::save_record(path, json::Object{{"version", 1}, {"key", base64(key.der())}}));
  return key;
}

MemberClient::MemberClient(Invitation invitation, KeyPair identity, std::string name,
                           std::function<void()> arrived)
    : invitation_(std::move(invitation)),
      identity_(std::move(identity)),
      name_(std::move(name)),
      arrived_(std::move(arrived)),
      relay_connection_(
          invitation_.relay / ("/v1/rooms/" + invitation_.room), {},
          {.connected =
               [this] {
                 const std::scoped_lock lock(mutex_);
                 silences_ = 0;
                 if (!ended_) relay_connection_.send(knock_.emplace().frame());
               },
           .received =
               [this](std::string_view frame) {
                 std::unique_lock lock(mutex_);
                 emptied_.wait(lock, [&] { return ended_ || received_ < most_mail; });
                 received_ = mail_.empty() ? 0 : received_ + frame.size();
                 if (!ended_) channel_ ? receive(frame) : handshake(frame);
               },
           .beat =
               [this] {
                 const std::scoped_lock lock(mutex_);
                 // Count the owner's silences here: the relay's pongs do not show that the owner is
                 // alive.
                 if (++silences_ <= (inside_ ? most_silences : 1)) return;
                 lose({"the room's owner does not answer", "Their machine may be asleep."});
                 relay_connection_.drop();
               },
           .lost =
               [this](const Error& why) {
                 const std::scoped_lock lock(mutex_);
                 // The relay knew the room, so the link is right and a retry may succeed.
                 if (knock_ && !ever_inside_ && ++first_tries_ < most_first_tries)
                   return channel_.reset();
                 lose(why);
               }}) {
  relay_connection_.start();
}

MemberClient::~MemberClient() {
  std::unique_lock lock(mutex_);
  ended_ = true;
  emptied_.notify_one();
  lock.unlock();
  relay_connection_.stop();
}

std::vector<json::Value> MemberClient::take_messages() {
  const std::scoped_lock lock(mutex_);
  received_ = 0;
  emptied_.notify_one();
  return std::exchange(mail_, {});
}

void MemberClient::deliver(json::Value message) {
  mail_.push_back(std::move(message));
  arrived_();
}

void MemberClient::handshake(std::string_view reply) {
  auto opened = knock_->accept(reply, invitation_.owner);
  if (!opened) {
    lose({"whoever answered is not the owner that the invitation names",
          "Check the link; if it is whole, the relay has tampered."});
    return relay_connection_.drop();
  }
  channel_ = std::move(opened->channel);
  const std::string claim = member_claim(opened->transcript, identity_.public_key());
  send({{"type", "join"},
        {"name", name_},
        {"identity", base64(identity_.public_key())},
        {"signature", base64(identity_.sign(claim))},
        {"proof", base64(hmac(invitation_.secret, claim))},
        {"after", last_item_}});
}

void MemberClient::receive(std::string_view frame) {
  using Outcome = SecureChannel::Outcome;
  std::string text;
  const Outcome outcome = channel_->open(frame, largest_message, text);
  if (SecureChannel::is_rejected(outcome))
    deliver(json::Object{{"type", "tampered"}});
  else
    silences_ = 0;
  if (outcome == Outcome::message) take(json::parse(text).value_or(nullptr));
  if (outcome == Outcome::renewed) relay_connection_.send(channel_->renew());
  if (outcome == Outcome::altered)
    send({{"type", "ping"}});  // The reply reveals whether a frame was lost.
  if (outcome == Outcome::broken) relay_connection_.drop();
}

void MemberClient::take(json::Value message) {
  const View view(message);
  const std::string_view type = view["type"].text();
  if (type == "ping") return send({{"type", "pong"}});
  if (type == "pong") return;
  if (type == "welcome") {
    inside_ = ever_inside_ = true;
    in_flight_ = 0;
    std::ranges::stable_partition(unanswered_, &UnansweredRequest::urgent);
  }
  if (type == "roster") caught_up_ = true;  // The first roster marks the end of the backlog.
  ended_ = type == "end";
  last_item_ = view["number"].count(last_item_);
  // The owner answers in order.
  if (type == "done") {
    if (in_flight_ == 0 || unanswered_.front().id != view["id"].text()) return;
    message.get_object()["id"] = std::move(unanswered_.front().callers_id);
    unanswered_.pop_front();
    --in_flight_;
  }
  send_requests();
  deliver(std::move(message));
}

/// Reports a lost connection. If the member was never admitted, gives up, since a wrong link is
/// then more likely than a network problem.
void MemberClient::lose(const Error& why) {
  const bool was_inside = std::exchange(inside_, false);
  channel_.reset();
  if (ended_ || (ever_inside_ && !was_inside)) return;
  ended_ = !ever_inside_;
  deliver(json::Object{{"type", ended_ ? "end" : "lost"}, {"error", why.text()}});
}

void MemberClient::send_text(std::string_view text) {
  for (const std::string& frame : channel_->seal(text)) relay_connection_.send(frame);
}

void MemberClient::send_requests() {
  while (inside_ && in_flight_ < std::min(unanswered_.size(), most_in_flight))
    send_text(unanswered_[in_flight_++].text);
}

Result<> MemberClient::request(json::Object message, bool urgent) {
  UnansweredRequest request{.id = random_id(16), .urgent = urgent};
  request.callers_id = message.emplace("id", request.id).first->value();
  message["id"] = request.id;
  request.text = json::dump(message);
  if (request.text.size() > largest_message) return fail("that is past the limit of 8 MiB");
  const std::scoped_lock lock(mutex_);
  unanswered_.push_back(std::move(request));
  send_requests();
  return {};
}

void MemberClient::type(std::string_view keys) {
  const std::scoped_lock lock(mutex_);
  if (inside_) send({{"type", "keys"}, {"data", base64(keys)}});
}

bool MemberClient::is_idle() {
  const std::scoped_lock lock(mutex_);
  return caught_up_ && unanswered_.empty();
}

bool MemberClient::is_inside() {
  const std::scoped_lock lock(mutex_);
  return inside_;
}

}  // namespace rein::rooms
