#include "frontends/rooms/room.hpp"

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace rein::rooms {
namespace {

using json::View;

constexpr std::size_t most_backlog = limits::mib;
constexpr std::size_t remembered_requests = 256;

std::int64_t now_in_milliseconds() { return unix_milliseconds(std::chrono::system_clock::now()); }

}  // namespace

Result<std::unique_ptr<Room>> Room::open(RoomParts parts, std::optional<net::Url> relay,
                                         const ShareOptions& sharing, const std::stop_token& stop) {
  REIN_TRY(parts.link.command({{"type", "follow"}, {"hold", true}}, stop));
  REIN_TRY(parts.link.send({{"type", "replay"}, {"last", 0}}, stop));
  std::unique_ptr<Room> room(new Room(std::move(parts)));
  REIN_TRY(room->connect(std::move(relay), stop));
  const std::scoped_lock lock(room->mutex_);
  // If there is no shell, each invitation reports that.
  std::ignore = room->open_shell(sharing.bare_terminal);
  room->publish();
  return room;
}

Room::Room(RoomParts parts)
    : session_(std::move(parts.session)),
      link_(std::move(parts.link)),
      member_limits_(std::move(parts.member_limits)),
      on_closed_(std::move(parts.closed)),
      handshakes_(member_callbacks()) {
  saver_ = std::jthread([this] { save_accepted(); });
  reader_ = std::jthread([this] { read_session(); });
}

Room::~Room() {
  std::unique_lock lock(mutex_);
  close("The session has ended, and its room with it.");
  const std::unique_ptr<SharedShell> shell = std::move(shell_);
  lock.unlock();
  accepted_.close();
  saver_ = {};
  reader_ = {};
  if (relay_connection_) relay_connection_->stop();
  // Give the relay time to deliver the closing message to the members.
  if (own_relay_) own_relay_->await_empty(after(std::chrono::milliseconds(300)));
}

bool Room::is_closed() {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

void Room::close(const std::string& why) {
  if (std::exchange(closed_, true)) return;
  handshakes_.send_to_all({{"type", "end"}, {"text", why}});
  handshakes_.forget_all();
  member_limits_->allow({}, 0);
  link_.hang_up();
  on_closed_();
}

Result<> Room::connect(std::optional<net::Url> relay, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!relay) {
    os::Fd listener = REIN_TRY(os::listen_on_loopback(0));
    relay = net::Url{.host = "127.0.0.1", .port = os::port_of(listener)};
    own_relay_ = std::make_unique<Relay>(std::move(listener), 1);
  }
  const std::string token = base64url(random_bytes(32));
  place_ = {*relay, short_digest(token), handshakes_.fingerprint()};
  relay_connection_ = std::make_unique<RelayConnection>(
      *relay / "/v1/host", fmt::format("X-Rein-Token: {}\r\n", token), uplink_listener());
  relay_connection_->start();
  if (!changed_.wait(lock, stop, [&] { return first_contact_.has_value(); })) return cancelled();
  return *first_contact_;
}

RelayListener Room::uplink_listener() {
  const auto contact = [this](Result<> outcome) {
    const std::scoped_lock lock(mutex_);
    handshakes_.forget_all();
    const bool was_online = std::exchange(online_, outcome.has_value());
    if (!first_contact_)
      first_contact_ = std::move(outcome);
    else if (was_online != online_ && *first_contact_ && !closed_)
      session_.announce(online_ ? event::Notice{Level::info, "room: the relay is back"}
                                : event::Notice{Level::warn, fmt::format("room: {}; trying again",
                                                                         outcome.error().message)});
    changed_.notify_all();
  };
  return {.connected = [contact] { contact({}); },
          .received =
              [this](std::string_view frame) {
                const std::scoped_lock lock(mutex_);
                if (!closed_) handshakes_.receive(frame);
              },
          .beat =
              [this] {
                const std::scoped_lock lock(mutex_);
                handshakes_.beat();
              },
          .lost = [contact](const Error& why) { contact(std::unexpected(why)); }};
}

MemberConnections::MemberCallbacks Room::member_callbacks() {
  return {.to_relay = [this](std::string_view frame) { relay_connection_->send(frame); },
          .admit = [this](const MemberConnections::JoiningMember& one) -> Result<> {
            const Member* known = members_.with(one.fingerprint);
            const Rights before = known != nullptr ? known->rights : Rights();
            members_.reserve(state_.model);
            const Member& member = *REIN_TRY(members_.admit(one.fingerprint, one.name, one.holds,
                                                            std::chrono::system_clock::now()));
            if (known == nullptr || member.rights != before)
              note(fmt::format("{} has joined{}{}", member.signature(),
                               member.rights.empty() ? "" : ", with the rights: ",
                               join(names_of(member.rights), ", ")));
            return {};
          },
          .entered = std::bind_front(&Room::enter, this),
          .heard = std::bind_front(&Room::hear, this),
          .left = [this] { publish(); },
          .tampered =
              [this](const std::string& fingerprint) {
                if (Clock::now() < next_warning_) return;
                next_warning_ = after(std::chrono::seconds(10));
                note(fmt::format(
                         "a frame from {} was altered, repeated or out of order, and was rejected",
                         members_.with(fingerprint)->name),
                     Level::warn);
              }};
}

void Room::enter(MemberConnections::Connection connection, const std::string& fingerprint,
                 View join) {
  const std::uint64_t after = join["after"].count();
  const bool complete = (backlog_.empty() ? last_item_ : backlog_.front().number - 1) <= after;
  handshakes_.send(
      connection,
      {{"type", "welcome"}, {"name", members_.with(fingerprint)->name}, {"complete", complete}});
  for (const BacklogEntry& item : backlog_)
    if (item.number > after) handshakes_.send(connection, item.message);
  if (shell_) handshakes_.send(connection, shell_->whole());
  publish();
}

void Room::hear(MemberConnections::Connection connection, const std::string& fingerprint,
                View message) {
  Member& member = *members_.with(fingerprint);
  const std::string_view type = message["type"].text();
  if (type == "keys" && shell_ && member.may(Right::drive)) {
    typists_.insert(fingerprint);
    return shell_->type(from_base64(message["data"].text()).value_or(""));
  }
  if (!is_among(type, "line answer file")) return;
  // A request that is resent after a lost connection is executed only once.
  const std::string id = excerpt(message["id"].text(), 64);
  const std::deque<Done>& earlier = done_[fingerprint];
  const auto found = std::ranges::find(earlier, id, &Done::id);
  const bool again = found != earlier.end();
  const bool too_fast = !again && !member.may(Right::owner) && !member.speak(Clock::now());
  const CommandReply said =
      again              ? found->said
      : too_fast         ? fail("that is too much at once", "Wait a moment.")
      : type == "line"   ? perform(member, message["text"].text(), was_sent_before_panic(message))
      : type == "answer" ? answer(member, message)
                         : offer(member, message);
  if (!again) {
    // Look it up again, since the member may have just removed themselves.
    std::deque<Done>& done = done_[fingerprint];
    done.emplace_back(id, said);
    if (done.size() > remembered_requests) done.pop_front();
  }
  handshakes_.send(connection, {{"type", "done"},
                                {"id", id},
                                {said ? "text" : "error", said ? *said : said.error().text()}});
}

Result<std::string> Room::from_owner(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  return perform(owner_, line);
}

void Room::post(json::Object message) {
  message["number"] = ++last_item_;
  message["time"] = now_in_milliseconds();
  handshakes_.send_to_all(message);
  const std::size_t size = json::dump(message).size();
  backlog_bytes_ += backlog_.emplace_back(last_item_, std::move(message), size).size;
  for (; backlog_bytes_ > most_backlog; backlog_.pop_front())
    backlog_bytes_ -= backlog_.front().size;
}

void Room::say(const Member& member, std::string_view text) {
  post({{"type", "chat"}, {"from", member.name}, {"text", text}});
  if (&member != &owner_)
    session_.announce(event::Notice{
        Level::info, fmt::format("‹{}› {}", member.name, replace_all(text, "\n", "\n  "))});
}

void Room::note(const std::string& text, Level level) {
  post({{"type", "note"}, {"text", text}});
  session_.announce(event::Notice{level, "room: " + text});
}

void Room::publish() {
  if (closed_) return;
  std::set<std::string> actors{owner_.signature()};
  json::Array members{
      json::Object{{"name", owner_.name}, {"rights", json::Array{"owner"}}, {"present", true}}};
  for (const Member& one : members_.members()) {
    if (one.may(Right::act)) actors.insert(one.signature());
    members.emplace_back(json::Object{{"name", one.name},
                                      {"fingerprint", one.fingerprint},
                                      {"rights", json::strings(names_of(one.rights))},
                                      {"present", handshakes_.is_present(one.fingerprint)}});
  }
  member_limits_->allow(agent_on_ ? std::move(actors) : std::set<std::string>(), budget_);
  handshakes_.send_to_all(
      {{"type", "roster"},
       {"members", std::move(members)},
       {"agent", json::Object{{"name", state_.model}, {"on", agent_on_}, {"busy", state_.busy}}},
       {"asks", json::Array(asks_.begin(), asks_.end())},
       {"panics", panics_}});
}

/// Cancels the prompts, turn and keystrokes of members who have lost the right to them. This is the
/// only place that does so.
void Room::enforce_rights(const std::string& by) {
  publish();
  const auto is_void = [this](const Turn& turn) {
    const Member* asker = asker_of(turn);
    return !agent_on_ || asker == nullptr || !asker->may(turn.acts ? Right::act : Right::prompt);
  };
  if (const std::size_t dropped = std::erase_if(waiting_, is_void); dropped > 0)
    note(fmt::format("that drops {} that waited", plural(dropped, "prompt")));
  if (turn_ && is_void(*turn_)) cancel_turn(by);
  const auto may_drive = [this](const std::string& fingerprint) {
    const Member* member = members_.with(fingerprint);
    return member != nullptr && member->may(Right::drive);
  };
  if (std::ranges::all_of(typists_, may_drive)) return;
  typists_.clear();
  shell_->forget_keys();
}

void Room::save_accepted() {
  while (auto offer = accepted_.pop()) {
    const Result<std::string> path = save(*offer, *session_.workspace);
    const std::scoped_lock lock(mutex_);
    if (path) {
      note(fmt::format("{}'s file is saved as {}", offer->from, session_.workspace->shown(*path)));
      continue;
    }
    note(fmt::format("{}'s file is not saved, and waits as number {}: {}", offer->from,
                     offer->number, path.error().text()),
         Level::warn);
    offers_.put_back(std::move(*offer));
  }
}

Result<> Room::open_shell(bool even_bare) {
  if (shell_) return {};
  if (!even_bare && !session_.workspace->is_enforced())
    return fail("No terminal is shared, because this session has no full sandbox",
                "--no-sandbox-terminal shares one with all your rights.");
  shell_ = REIN_TRY(SharedShell::open(*session_.workspace, [this] {
    const std::scoped_lock lock(mutex_);
    if (shell_) handshakes_.send_to_all(shell_->changes());
  }));
  return {};
}

}  // namespace rein::rooms
