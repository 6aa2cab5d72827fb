#include "session/ipc/session_directory.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/os/local_socket.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "session/ipc/session_summary.hpp"
#include "storage/session_file.hpp"

namespace rein::ipc {
namespace {

using namespace std::chrono_literals;

constexpr Duration listing_patience = 2s;
constexpr int most_tries = 6;

/// Fails with the cause `unreachable` if another process has the session. A process takes the
/// session's lock shortly before it opens its socket, and releases it shortly after closing that.
Result<> resume(const SessionDirectory& directory, const std::string& id,
                const std::stop_token& stop) {
  const std::string path = REIN_TRY(directory.catalog.find(id)).path;
  auto launch = LaunchRecord::load(path);
  if (!launch && launch.error().cause == Cause::missing) launch = directory.usual;
  const auto started = REIN_TRY(std::move(launch)).start({"--resume=" + id, "--as-before"}, stop);
  if (started) return {};
  if (!storage::is_running(path)) return std::unexpected(started.error());
  return fail(fmt::format("another rein has the session {}, and no socket for it in {}", id,
                          directory.registry.folder()),
              "Close the session in the other rein, or use the same XDG_RUNTIME_DIR.",
              Cause::unreachable);
}

}  // namespace

Result<std::string> SessionDirectory::find(std::string_view start) const {
  const std::string wanted = lower(trim(start));
  std::vector<std::string> running = registry.ids();
  std::erase_if(running,
                [&](const std::string& id) { return wanted.empty() || !id.starts_with(wanted); });
  if (running.size() == 1) return running.front();
  if (running.empty()) return REIN_TRY(catalog.find(start)).id;
  return misuse(fmt::format("{} sessions have an id that starts with `{}`", running.size(), start),
                "`rein ps` lists them.");
}

Result<SocketClient> SessionDirectory::connect(const std::string& id) const {
  auto socket = registry.connect(id);
  if (!socket && socket.error().cause == Cause::missing)
    return fail(fmt::format("the session {} is not running", excerpt(id, 64)),
                "`rein ps` lists those that are.", Cause::missing);
  return SocketClient(REIN_TRY(std::move(socket)));
}

Result<SessionDirectory::Answered> SessionDirectory::wake(const std::string& id, json::Object frame,
                                                          const std::stop_token& stop) const {
  frame.emplace("id", random_id(12));
  const auto attempt = [&]() -> Result<Answered> {
    auto found = connect(id);
    if (!found && found.error().cause == Cause::missing) {
      REIN_TRY(resume(*this, id, stop));
      found = connect(id);
    }
    SocketClient link = REIN_TRY(std::move(found));
    // Probe first, or a suspended session would run the command later.
    REIN_TRY(link.command({{"type", "usage"}}, stop));
    json::Value response = REIN_TRY(link.command(frame, stop));
    return Answered{std::move(link), std::move(response)};
  };
  for (int tries = 1;; ++tries) {
    auto answered = attempt();
    const Cause cause = answered ? Cause::other : answered.error().cause;
    if (tries == most_tries || (cause != Cause::unreachable && cause != Cause::missing))
      return answered;
    if (!sleep_for(50ms * (1 << tries), stop)) return cancelled();
  }
}

json::Object SessionDirectory::unresponsive(const std::string& id) const {
  const auto stored = catalog.find(id);
  const storage::SessionPreview seen =
      stored ? storage::preview_session(stored->path) : storage::SessionPreview();
  return {{"session_id", id},
          {"cwd", seen.cwd},
          {"state", "unresponsive"},
          {"title", seen.first_prompt},
          {"asks", json::Array()}};
}

json::Array SessionDirectory::summaries() const {
  // Send all queries before waiting for any, so that suspended sessions share one timeout.
  std::vector<std::pair<std::string, SocketClient>> asked;
  for (const std::string& id : registry.ids())
    if (auto link = connect(id); link && link->send({{"type", "watch"}}))
      asked.emplace_back(id, std::move(*link));
  const Deadline deadline = after(listing_patience);
  json::Array all;
  for (auto& [id, link] : asked) {
    Result<json::Value> frame;
    do frame = link.next(std::max(deadline, after(5ms)), {});
    while (frame && json::View(*frame)["type"].text() != "response");
    if (frame) all.emplace_back(summary_in(*frame));
    if (!frame && frame.error().cause == Cause::timed_out) all.emplace_back(unresponsive(id));
  }
  std::ranges::stable_sort(all, comes_first);
  return all;
}

Result<> SessionDirectory::stop(const std::string& id) const {
  SocketClient link = REIN_TRY(connect(id));
  const os::Fd process(
      static_cast<int>(syscall(SYS_pidfd_open, os::own_peer(link.socket()).value_or(0), 0)));
  const auto signal = [&](int number) {
    syscall(SYS_pidfd_send_signal, process.get(), number, nullptr, 0);
  };
  const auto exits_within = [&](Duration wait) {
    return os::Poller({}).wait(process.get(), POLLIN, after(wait)) == os::Poller::Outcome::ready;
  };
  const auto summary = link.command({{"type", "watch"}}, {}, after(reply_timeout / 2));
  if (summary && link.send({{"type", "shutdown"}})) {
    // Wait for the process only if it is detached: an editor's rein serves other sessions too.
    if (json::View(*summary)["detached"].is_true() && exits_within(6 * reply_timeout)) return {};
    Result<std::string> line;
    for (const Deadline deadline = after(6 * reply_timeout); line;)
      line = link.next_line(deadline, {});
    if (line.error().cause == Cause::unreachable) return {};
  }
  signal(SIGTERM);
  signal(SIGCONT);
  if (!exits_within(3s)) signal(SIGKILL);
  if (exits_within(reply_timeout)) return {};
  return fail(fmt::format("the session {} does not end", id));
}

}  // namespace rein::ipc
