#include "frontends/rooms/rooms_plugin.hpp"

#include "api/call_arguments.hpp"
#include "base/blocking_queue.hpp"
#include "base/text.hpp"
#include "frontends/rooms/room.hpp"

namespace rein::rooms {
namespace {

/// One session's room, with a thread that takes the owner's commands in order, since opening a
/// room waits for its relay.
class Steward {
 public:
  Steward(SessionAccess session, std::shared_ptr<MemberLimits> leash, const RoomOptions& options)
      : session_(std::move(session)),
        member_limits_(std::move(leash)),
        options_(options),
        thread_(std::bind_front(&Steward::serve, this)) {}

  Steward(const Steward&) = delete;
  Steward& operator=(const Steward&) = delete;
  ~Steward() { requests_.close(); }

  void take(command::Request request) { requests_.push(std::move(request)); }

 private:
  void serve(const std::stop_token& stop) {
    while (auto request = requests_.pop()) {
      if (room_ && room_->is_closed()) room_.reset();
      if (request->text.empty()) continue;
      const Result<std::string> said = perform(request->text, stop);
      session_.announce(
          event::Response{std::move(*request), said ? Error() : said.error(), said.value_or("")});
    }
    room_.reset();
  }

  Result<std::string> perform(std::string_view line, const std::stop_token& stop) {
    const auto [name, rest] = split_command(line);
    if (!room_ && name == "share") REIN_TRY(open(REIN_TRY(ShareOptions::parse(rest)), stop));
    if (!room_) return fail("this session has no room", "/share opens one.");
    return room_->from_owner(name == "room" ? rest : trim(line));
  }

  Result<> open(const ShareOptions& wishes, const std::stop_token& stop) {
    if (options_.relay == "off") return misuse("rooms are off: the settings have `relay: off`");
    const std::string& address = wishes.relay.empty() ? options_.relay : wishes.relay;
    const auto relay = net::Url::parse(address);
    if (!address.empty() && (!relay || !relay->query.empty() || !relay->credentials.empty()))
      return misuse("the relay's address is not valid",
                    "Give one such as https://relay.example.com.");
    REIN_TRY(load_cryptography());
    ipc::SocketClient link(REIN_TRY(options_.registry.connect(session_.info.id)));
    room_ = REIN_TRY(Room::open({session_, std::move(link), member_limits_, [this] { take({}); }},
                                relay, wishes, stop));
    return {};
  }

  const SessionAccess session_;
  const std::shared_ptr<MemberLimits> member_limits_;
  const RoomOptions& options_;
  rein::BlockingQueue<command::Request>
      requests_;  ///< One with no text only says that the room has closed.
  std::unique_ptr<Room> room_;
  std::jthread thread_;
};

class Sharing final : public MoreExtensions {
 public:
  Sharing(std::shared_ptr<Extensions> others, RoomOptions options)
      : MoreExtensions(std::move(others)), options_(std::move(options)) {}

  void join(const SessionAccess& access) override {
    access.listen([leash = member_limits_](const Numbered& next) { leash->see(next); });
    others_->join(access);
    const std::scoped_lock lock(mutex_);
    session_ = access;
  }

  void leave() override {
    std::unique_lock lock(mutex_);
    session_.reset();
    std::unique_ptr<Steward> steward = std::move(steward_);
    lock.unlock();
    steward.reset();
    others_->leave();
  }

  std::shared_ptr<const Roster> roster(const std::stop_token& stop) override {
    const auto theirs = others_->roster(stop);
    const std::scoped_lock lock(mutex_);
    if (std::exchange(theirs_, theirs) == theirs) return roster_;
    auto both = std::make_shared<Roster>(*theirs);
    both->guards.push_back(member_limits_);
    return roster_ = std::move(both);
  }

  Result<> invoke(const command::Request& request) override {
    // An extension that had such a command before rein did keeps it.
    auto theirs = others_->invoke(request);
    if (theirs || theirs.error().cause != Cause::missing ||
        !is_room_command(split_command(request.text).name))
      return theirs;
    const std::scoped_lock lock(mutex_);
    if (!session_) return fail(session_has_ended);
    if (!steward_) steward_ = std::make_unique<Steward>(*session_, member_limits_, options_);
    steward_->take(request);
    return {};
  }

 private:
  const RoomOptions options_;
  const std::shared_ptr<MemberLimits> member_limits_ = std::make_shared<MemberLimits>();
  std::mutex mutex_;
  std::optional<SessionAccess> session_;
  std::shared_ptr<const Roster> theirs_;
  std::shared_ptr<const Roster> roster_;
  std::unique_ptr<Steward> steward_;
};

}  // namespace

std::shared_ptr<Extensions> with_rooms(std::shared_ptr<Extensions> others, RoomOptions options) {
  return std::make_shared<Sharing>(std::move(others), std::move(options));
}

}  // namespace rein::rooms
