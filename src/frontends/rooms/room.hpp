#pragma once

#include <condition_variable>
#include <deque>

#include "api/interceptor.hpp"
#include "base/blocking_queue.hpp"
#include "frontends/rooms/chat_history.hpp"
#include "frontends/rooms/file_offers.hpp"
#include "frontends/rooms/invitation.hpp"
#include "frontends/rooms/member_connections.hpp"
#include "frontends/rooms/member_limits.hpp"
#include "frontends/rooms/member_list.hpp"
#include "frontends/rooms/relay.hpp"
#include "frontends/rooms/relay_connection.hpp"
#include "frontends/rooms/shared_shell.hpp"
#include "session/ipc/socket_client.hpp"

namespace rein::rooms {

/// The flags of `/share`.
struct ShareOptions {
  std::string relay;
  Rights rights;
  std::size_t uses = 1;
  Duration expires = std::chrono::hours(1);
  bool bare_terminal = false;

  static Result<ShareOptions> parse(std::string_view flags);
};

struct RoomParts {
  SessionAccess session;
  ipc::SocketClient link;
  std::shared_ptr<MemberLimits> member_limits;
  std::function<void()> closed;  ///< Must not block or call the room.
};

/// The owner's side of a room, which enforces every right. It is an ordinary client of its
/// session's socket. `room.cpp` has the threads and the messages to members, `room_session.cpp` the
/// exchange with the session, and `room_commands.cpp` the members' commands. Thread-safe.
class Room {
 public:
  /// Without `relay`, starts one on this machine. Returns once the relay has accepted the room.
  static Result<std::unique_ptr<Room>> open(RoomParts parts, std::optional<net::Url> relay,
                                            const ShareOptions& sharing,
                                            const std::stop_token& stop);

  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room();

  /// Runs a line from the session's own terminal, and returns the text to show there.
  Result<std::string> from_owner(std::string_view line);

  /// True after `/close`; the room can then be destroyed.
  bool is_closed();

 private:
  using CommandReply = Result<std::string>;

  struct BacklogEntry {
    std::uint64_t number = 0;
    json::Object message;
    std::size_t size = 0;
  };
  /// A member's question or task.
  struct Turn {
    std::string fingerprint;
    bool acts = false;
    std::string text;
    std::string id;  ///< The id of its command, once that is sent.
    bool begun = false;
    bool cancelled = false;
  };
  struct Done {
    std::string id;
    CommandReply said;
  };

  explicit Room(RoomParts parts);
  Result<> connect(std::optional<net::Url> relay, const std::stop_token& stop);
  RelayListener uplink_listener();
  MemberConnections::MemberCallbacks member_callbacks();
  void read_session();
  void save_accepted();

  /// The caller of any function below must hold `mutex_`.
  void enter(MemberConnections::Connection connection, const std::string& fingerprint,
             json::View join);
  void hear(MemberConnections::Connection connection, const std::string& fingerprint,
            json::View message);
  void post(json::Object message);
  void say(const Member& member, std::string_view text);
  void note(const std::string& text, Level level = Level::info);
  void publish();
  void enforce_rights(const std::string& by);
  void close(const std::string& why);

  void take_event(json::View frame);
  void take_response(json::View frame);
  std::string tell_session(const std::string& by, json::Object frame);
  CommandReply run_session_command(const Member& member, std::string_view line);
  bool report_command(json::View response);
  void send_next_turn();
  Member* asker_of(const Turn& turn);
  void cancel_turn(const std::string& by);
  void stop_agent(const Member& member);
  [[nodiscard]] bool has_turn(const Member& member) const {
    return turn_ && turn_->fingerprint == member.fingerprint;
  }
  CommandReply ask_agent(Member& member, std::string_view text);
  CommandReply answer(const Member& member, json::View message);
  CommandReply cancel(Member& member, std::string_view rest);
  CommandReply control_agent(Member& member, std::string_view rest);

  /// Whether the message was sent before its sender learned of the latest panic.
  [[nodiscard]] bool was_sent_before_panic(json::View message) const {
    return message["panics"].count(panics_) < panics_;
  }
  static CommandReply panic_rejection();

  CommandReply perform(Member& member, std::string_view line, bool before_panic = false);
  CommandReply help(Member& member, std::string_view rest);
  CommandReply who(Member& member, std::string_view rest);
  CommandReply share(Member& member, std::string_view rest);
  CommandReply grant(Member& member, std::string_view rest);
  CommandReply revoke(Member& member, std::string_view rest);
  CommandReply kick(Member& member, std::string_view rest);
  CommandReply panic(Member& member, std::string_view rest);
  CommandReply set_budget(Member& member, std::string_view rest);
  CommandReply set_size(Member& member, std::string_view rest);
  CommandReply end(Member& member, std::string_view rest);
  CommandReply offer(const Member& member, json::View message);
  CommandReply accept(Member& member, std::string_view rest);
  CommandReply decline(Member& member, std::string_view rest);
  Result<> open_shell(bool even_bare);

  struct MemberCommand;
  static std::span<const MemberCommand> commands();

  const SessionAccess session_;
  ipc::SocketClient link_;
  const std::shared_ptr<MemberLimits> member_limits_;
  const std::function<void()> on_closed_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Result<>> first_contact_;
  bool online_ = false;
  bool closed_ = false;
  Invitation place_;  ///< The room's invitation, without a secret.
  MemberConnections handshakes_;
  Member owner_{.name = "owner", .rights = {Right::owner}};
  MemberList members_;
  Chat chat_;
  std::deque<BacklogEntry> backlog_;
  std::size_t backlog_bytes_ = 0;
  std::uint64_t last_item_ = 0;
  std::map<std::string, std::deque<Done>> done_;  ///< Each member's latest requests.
  FileOffers offers_;
  /// The fingerprints of members whose keys may be buffered in the shell.
  std::set<std::string> typists_;
  Deadline next_warning_;
  std::size_t panics_ = 0;

  event::State state_;
  bool agent_on_ = true;
  std::size_t budget_ = 25;
  std::vector<json::Object> asks_;
  /// Turns wait here and not in the session, so that a right revoked meanwhile still takes effect.
  std::deque<Turn> waiting_;
  std::optional<Turn> turn_;
  /// The sender of each slash command that awaits the session's response, by the command's id.
  std::map<std::string, std::string> command_senders_;
  /// Queued in the session, which looks idle between two prompts.
  std::size_t queued_prompts_ = 0;
  bool running_ = false;

  std::unique_ptr<Relay> own_relay_;
  std::unique_ptr<RelayConnection> relay_connection_;
  std::unique_ptr<SharedShell> shell_;
  rein::BlockingQueue<FileOffer> accepted_;
  /// Saves files, so that a slow remote workspace cannot delay the panic key.
  std::jthread saver_;
  std::jthread reader_;
};

}  // namespace rein::rooms
