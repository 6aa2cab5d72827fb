#include "frontends/web/event_stream.hpp"

#include "base/text.hpp"
#include "session/ipc/event_history.hpp"

namespace rein::web {
namespace {

/// The page treats a longer silence as a lost connection.
constexpr Duration heartbeat = std::chrono::seconds(10);

class EventStream {
 public:
  EventStream(net::ServerConnection& visit, const ipc::SessionDirectory& directory,
              SessionList& sessions, StreamPosition place)
      : visit_(visit), directory_(directory), session_list_(sessions), place_(std::move(place)) {}

  void run(const std::stop_token& stop) {
    os::Poller poller(stop);
    find_session();
    while (flush()) {
      std::array fds{pollfd{visit_.fd(), POLLIN, 0}, pollfd{session_list_.fd(), POLLIN, 0},
                     pollfd{link_ ? link_->socket().get() : -1, POLLIN, 0}};
      const auto outcome = poller.wait(fds, written_ + heartbeat);
      if (outcome == os::Poller::Outcome::stopped || fds[0].revents != 0) return;
      if (outcome == os::Poller::Outcome::timed_out) put(R"({"type":"ping"})");
      if (fds[2].revents != 0 && !link_->take_lines(std::bind_front(&EventStream::hear, this))) {
        link_.reset();
        read_stored();
      }
      if (fds[1].revents != 0) show_sessions();
    }
  }

 private:
  void put(std::string_view frame) { out_.append("data: ").append(frame).append("\n\n"); }

  bool flush() {
    if (out_.empty()) return true;
    written_ = Clock::now();
    return place_.welcome() && visit_.write(std::exchange(out_, {}));
  }

  void put_event(std::string_view line) {
    const std::uint64_t sequence = storage::sequence_of(line);
    if (sequence <= place_.after) return;
    place_.after = sequence;
    put(line);
  }

  /// Skips events before the response to `follow`, since they do not continue from the page's
  /// position.
  void hear(const std::string& line) {
    if (following_) return put_event(line);
    following_ = json::View(json::parse(line).value_or(nullptr))["type"].text() == "response";
  }

  void find_session() {
    if (place_.session.empty() || link_) return;
    auto link = directory_.connect(place_.session);
    if (!link || !link->send({{"type", "follow"}, {"after", place_.after}})) return read_stored();
    link_ = std::move(*link);
    following_ = false;
  }

  void read_stored() {
    const auto stored = directory_.catalog.find(place_.session);
    const auto log = stored ? ipc::stored_events(stored->path) : std::unexpected(stored.error());
    for (bool more = log.has_value(); more;) {
      const std::uint64_t before = place_.after;
      const storage::EventLog::Page page = log->after(before, limits::mib);
      for (const std::string_view line : split_lines(page.lines)) put_event(line);
      more = flush() && page.more && place_.after > before;
    }
  }

  void show_sessions() {
    SessionList::Rows rows = session_list_.take();
    std::vector<std::string_view> changed;
    json::Array gone;
    for (const auto& [id, row] : rows) {
      if (const auto old = shown_.find(id);
          old != shown_.end() && (old->second == row || *old->second == *row))
        continue;
      changed.emplace_back(*row);
      if (id == place_.session) find_session();
    }
    for (const auto& [id, row] : shown_)
      if (!rows.contains(id)) gone.emplace_back(id);
    if (std::exchange(first_, false) || !changed.empty() || !gone.empty())
      put(fmt::format(R"({{"type":"sessions","changed":[{}],"gone":{}}})", join(changed, ","),
                      json::dump(gone)));
    shown_ = std::move(rows);
  }

  net::ServerConnection& visit_;
  const ipc::SessionDirectory& directory_;
  SessionList::Reader session_list_;
  StreamPosition place_;
  SessionList::Rows shown_;
  std::optional<ipc::SocketClient> link_;
  bool following_ = false;
  bool first_ = true;
  std::string out_;
  Clock::time_point written_ = Clock::now();
};

}  // namespace

void stream(net::ServerConnection& visit, const ipc::SessionDirectory& directory,
            SessionList& sessions, StreamPosition place, const std::stop_token& stop) {
  EventStream(visit, directory, sessions, std::move(place)).run(stop);
}

}  // namespace rein::web
