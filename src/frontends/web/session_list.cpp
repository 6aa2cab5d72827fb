#include "frontends/web/session_list.hpp"

#include "base/os/local_socket.hpp"
#include "base/text.hpp"
#include "session/ipc/session_summary.hpp"

namespace rein::web {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_stopped = 200;

std::shared_ptr<const std::string> row_of(const json::Object& summary) {
  return std::make_shared<const std::string>(json::dump(summary));
}

}  // namespace

SessionList::SessionList(const ipc::SessionDirectory& directory)
    : directory_(directory), thread_(std::bind_front(&SessionList::run, this)) {}

SessionList::Reader::Reader(SessionList& sessions) : session_list_(sessions) {
  const std::scoped_lock lock(session_list_.mutex_);
  session_list_.readers_.insert(&changed_);
  session_list_.wanted_.set(Clock::now());
}

SessionList::Reader::~Reader() {
  const std::scoped_lock lock(session_list_.mutex_);
  session_list_.readers_.erase(&changed_);
}

SessionList::Rows SessionList::Reader::take() {
  const std::scoped_lock lock(session_list_.mutex_);
  changed_.set(never);
  return session_list_.rows_;
}

void SessionList::run(const std::stop_token& stop) {
  os::Poller poller(stop);
  const os::Fd folder = os::watch_folder(directory_.registry.folder());
  for (bool look = true; !stop.stop_requested();) {
    if (look) {
      // Fall back to polling if the user has run out of inotify watches.
      wanted_.set(folder ? never : after(2s));
      os::read_some(folder.get(), [](std::string_view) {});
      find_running();
      list_stopped();
    }
    const Deadline next_overdue = mark_overdue();
    publish();
    std::vector fds{pollfd{folder.get(), POLLIN, 0}, pollfd{wanted_.fd(), POLLIN, 0}};
    for (const auto& [id, one] : running_) fds.push_back({one.link.socket().get(), POLLIN, 0});
    poller.wait(fds, next_overdue);
    const std::size_t before = running_.size();
    hear(std::span(fds).subspan(2));
    look = fds[0].revents != 0 || fds[1].revents != 0 || running_.size() < before;
  }
}

void SessionList::find_running() {
  for (const std::string& id : directory_.registry.ids())
    if (!running_.contains(id))
      if (auto link = directory_.connect(id); link && link->send({{"type", "watch"}}))
        running_.emplace(id, Watched{std::move(*link), after(2s)});
}

void SessionList::list_stopped() {
  std::map<std::string, storage::SessionPreview> known = std::exchange(previews_, {});
  stopped_.clear();
  for (const storage::ListedSession& one : directory_.catalog.all()) {
    if (stopped_.size() == most_stopped) break;
    const auto watched = running_.find(one.id);
    if (watched != running_.end() && watched->second.row) continue;
    const storage::SessionPreview& seen = previews_[one.id] =
        known[one.id].first_prompt.empty() ? storage::preview_session(one.path) : known[one.id];
    stopped_[one.id] = row_of({{"session_id", one.id},
                               {"cwd", seen.cwd},
                               {"state", "stopped"},
                               {"title", excerpt(seen.first_prompt, 200)},
                               {"updated", unix_milliseconds(one.updated)},
                               {"asks", json::Array()}});
  }
}

void SessionList::hear(std::span<const pollfd> fds) {
  auto one = running_.begin();
  for (const pollfd& polled : fds) {
    Watched& watched = one->second;
    const bool open = polled.revents == 0 || watched.link.take_lines([&](const std::string& line) {
      const json::Value frame = json::parse(line).value_or(nullptr);
      if (!is_among(json::View(frame)["type"].text(), "response summary")) return;
      watched.row = row_of(ipc::summary_in(frame));
      watched.overdue = never;
    });
    one = open ? std::next(one) : running_.erase(one);
  }
}

Deadline SessionList::mark_overdue() {
  Deadline next = never;
  for (auto& [id, one] : running_) {
    if (Clock::now() >= one.overdue) {
      one.row = row_of(directory_.unresponsive(id));
      one.overdue = never;
    }
    next = std::min(next, one.overdue);
  }
  return next;
}

void SessionList::publish() {
  Rows rows = stopped_;
  for (const auto& [id, one] : running_)
    if (one.row) rows[id] = one.row;
  const std::scoped_lock lock(mutex_);
  rows_ = std::move(rows);
  for (const os::TimerFd* reader : readers_) reader->set(Clock::now());
}

}  // namespace rein::web
