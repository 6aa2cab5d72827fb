#include "frontends/rooms/rooms_plugin.hpp"

#include "base/blocking_queue.hpp"
#include "base/text.hpp"
#include "frontends/rooms/room.hpp"

namespace rein::rooms {
namespace {

/// One session's room, with a thread that takes the owner's commands in order, since opening a
/// room waits for its relay.
class RoomWorker {
 public:
  RoomWorker(SessionAccess session, std::shared_ptr<MemberLimits> limits,
             const RoomOptions& options)
      : session_(std::move(session)),
        member_limits_(std::move(limits)),
        options_(options),
        thread_(std::bind_front(&RoomWorker::serve, this)) {}

  RoomWorker(const RoomWorker&) = delete;
  RoomWorker& operator=(const RoomWorker&) = delete;
  ~RoomWorker() { jobs_.close(); }

  void take(SlashLine line, command::Request request) {
    jobs_.push({std::move(line), std::move(request)});
  }

 private:
  /// A job without a command name only signals that the room has closed.
  struct RoomRequest {
    SlashLine line;
    command::Request request;
  };

  void serve(const std::stop_token& stop) {
    while (const auto job = jobs_.pop()) {
      if (room_ && room_->is_closed()) room_.reset();
      if (job->line.name.empty()) continue;
      const Result<std::string> text = perform(job->line, stop);
      session_.respond(job->request, text ? Result<CommandResult>({ResultView::verbatim, *text})
                                          : std::unexpected(text.error()));
    }
    room_.reset();
  }

  Result<std::string> perform(const SlashLine& line, const std::stop_token& stop) {
    const auto& [name, rest] = line;
    if (!room_ && name == "share") REIN_TRY(open(REIN_TRY(ShareOptions::parse(rest)), stop));
    if (!room_) return fail("this session has no room", "/share opens one.");
    return room_->from_owner(name == "room" ? rest : fmt::format("/{} {}", name, rest));
  }

  Result<> open(const ShareOptions& sharing, const std::stop_token& stop) {
    if (options_.relay == "off") return misuse("rooms are off: the settings have `relay: off`");
    const std::string& address = sharing.relay.empty() ? options_.relay : sharing.relay;
    const auto relay = net::Url::parse(address);
    if (!address.empty() && (!relay || !relay->query.empty() || !relay->credentials.empty()))
      return misuse("the relay's address is not valid",
                    "Give one such as https://relay.example.com.");
    REIN_TRY(load_cryptography());
    ipc::SocketClient link(REIN_TRY(options_.registry.connect(session_.info.id)));
    room_ =
        REIN_TRY(Room::open({session_, std::move(link), member_limits_, [this] { take({}, {}); }},
                            relay, sharing, stop));
    return {};
  }

  const SessionAccess session_;
  const std::shared_ptr<MemberLimits> member_limits_;
  const RoomOptions& options_;
  BlockingQueue<RoomRequest> jobs_;
  std::unique_ptr<Room> room_;
  std::jthread thread_;
};

class RoomsPlugin final : public Plugin {
 public:
  explicit RoomsPlugin(RoomOptions options) : options_(std::move(options)) {}

  void join(const SessionAccess& access) override {
    access.listen([limits = member_limits_](const Numbered& next) { limits->see(next); });
    const std::scoped_lock lock(mutex_);
    session_ = access;
  }

  void leave() override {
    std::unique_lock lock(mutex_);
    session_.reset();
    const std::unique_ptr<RoomWorker> ending = std::move(worker_);
    lock.unlock();
  }

  std::shared_ptr<const Contributions> contributions(const std::stop_token& /*stop*/) override {
    return added_;
  }

  [[nodiscard]] std::vector<CommandInfo> commands() const override {
    return {{"share", "[FLAGS]", "Invite someone into this session's room"},
            {"room", "TEXT", "Send a message or a /command to the room"},
            {"grant", "NAME RIGHTS", "Let a member prompt, act, approve or drive"},
            {"revoke", "NAME [RIGHTS]", "Take a member's rights away"},
            {"kick", "NAME", "Remove a member"},
            {"panic", "", "Revoke all grants, and stop the agent and the shell"}};
  }

  Result<> invoke(const SlashLine& line, const command::Request& request) override {
    const std::vector<CommandInfo> own = commands();
    const auto found = std::ranges::find(own, line.name, &CommandInfo::name);
    if (found == own.end()) return Plugin::invoke(line, request);
    if (line.rest.empty()) REIN_TRY(found->check(line.rest));
    const std::scoped_lock lock(mutex_);
    if (!session_) return fail(session_has_ended);
    if (!worker_) worker_ = std::make_unique<RoomWorker>(*session_, member_limits_, options_);
    worker_->take(line, request);
    return {};
  }

 private:
  const RoomOptions options_;
  const std::shared_ptr<MemberLimits> member_limits_ = std::make_shared<MemberLimits>();
  const std::shared_ptr<const Contributions> added_ =
      std::make_shared<const Contributions>(Contributions{.guards = {member_limits_}});
  std::mutex mutex_;
  std::optional<SessionAccess> session_;
  std::unique_ptr<RoomWorker> worker_;
};

}  // namespace

std::shared_ptr<Plugin> make_plugin(RoomOptions options) {
  return std::make_shared<RoomsPlugin>(std::move(options));
}

}  // namespace rein::rooms
