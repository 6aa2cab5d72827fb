#include "models/local/supervisor.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/net/http.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/local_socket.hpp"
#include "base/os/process.hpp"
#include "base/os/socket.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::local {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> texts(json::View list) {
  std::vector<std::string> all;
  for (const json::View item : list.items()) all.push_back(item.string());
  return all;
}

class Supervisor {
 public:
  Supervisor(json::View launch, os::Fd listener, os::Pipe ended)
      : launch_(launch), listener_(std::move(listener)), ended_(std::move(ended)) {
    thread_ = std::jthread([this](const std::stop_token& stop) { run_server(stop); });
  }

  void serve() {
    while (step()) continue;
    if (greeting_.empty()) greet({{"error", "the model was unloaded before it was ready"}});
    // Remove the socket first, so that no client connects to a server that is exiting.
    std::ignore = os::remove_all(launch_["socket"].string());
    thread_ = {};
    os::Reaper::instance().value()->finish();
  }

 private:
  void run_server(const std::stop_token& stop) {
    const auto keep_end = [this](std::string_view bytes) {
      const std::scoped_lock lock(mutex_);
      log_ = cut_start(log_.append(bytes), 800);
      return true;
    };
    const auto exit =
        os::run({.argv = texts(launch_["argv"]), .env = texts(launch_["env"])}, keep_end, stop);
    keep_end(exit ? fmt::format("\n(exit status {})", exit->code) : exit.error().message);
    ended_.write.close();
  }

  std::string log() {
    const std::scoped_lock lock(mutex_);
    return utf8::repair(trim(log_));
  }

  void greet(json::Object greeting) {
    greeting["model"] = launch_["model"].text();
    greeting_ = json::dump(greeting) + "\n";
    accept_clients(true);
    for (const os::Fd& client : clients_) os::send_all(client, greeting_, poller_, after(1s));
  }

  /// Polls the health route, since the servers do not announce readiness. Returns whether to
  /// continue.
  bool ask_if_ready() {
    const net::Url address{.host = "127.0.0.1", .port = static_cast<int>(launch_["port"].count())};
    const Duration start_timeout(launch_["patience"].count());
    if (const auto response =
            net::HttpClient().fetch({.url = address / launch_["health"].text()}, 2s, {});
        response && response->head.ok())
      greet({{"port", address.port}, {"key", launch_["key"].text()}});
    if (!greeting_.empty() || since(started_) < start_timeout) return true;
    greet({{"error", fmt::format("{} was not ready within {}", launch_["argv"].first().text(),
                                 format_duration(start_timeout))},
           {"hint", "Try a smaller --model, or raise `firstTokenTimeout`."}});
    return false;
  }

  void report_end() {
    if (greeting_.empty())
      return greet(
          {{"error",
            fmt::format("{} ended while starting:\n{}", launch_["argv"].first().text(), log())},
           {"hint", "Try a smaller --model or `contextWindow`, or a newer build of the server."}});
    for (const os::Fd& client : clients_) os::send_all(client, log(), poller_, after(1s));
  }

  void accept_clients(bool silently) {
    while (os::Fd client = os::accept_from(listener_))
      if (os::own_peer(client) && (silently || os::send_all(client, greeting_, poller_, after(1s))))
        clients_.push_back(std::move(client));
  }

  /// Waits for one event, and returns whether to go on.
  bool step() {
    std::vector<pollfd> fds;
    fds.reserve(clients_.size() + 2);
    for (const os::Fd& client : clients_) fds.push_back({client.get(), POLLIN, 0});
    fds.push_back({listener_.get(), POLLIN, 0});
    fds.push_back({ended_.read.get(), POLLIN, 0});
    const bool loading = greeting_.empty();
    const Duration keep_loaded(launch_["keep_loaded"].count());
    const Deadline deadline = loading ? after(50ms) : clients_.empty() ? after(keep_loaded) : never;
    if (poller_.wait(fds, deadline) != os::Poller::Outcome::ready) return loading && ask_if_ready();
    if (fds.back().revents != 0) {
      report_end();
      return false;
    }
    for (std::size_t i = clients_.size(); i-- > 0;) {
      if (fds[i].revents == 0) continue;
      char order = 0;
      std::ignore = read(clients_[i].get(), &order, 1);
      if (order == unload_order || (order == unload_if_idle_order && clients_.size() == 1))
        return false;
      clients_.erase(clients_.begin() + static_cast<long>(i));
    }
    accept_clients(loading);
    return true;
  }

  json::View launch_;
  os::Fd listener_;
  os::Pipe ended_;  ///< Its writing end is closed when the server has ended.
  os::Poller poller_{{}};
  Clock::time_point started_ = Clock::now();
  std::string greeting_;  ///< Empty while the server loads.
  std::vector<os::Fd> clients_;
  std::mutex mutex_;
  std::string log_;
  std::jthread thread_;
};

}  // namespace

std::string encode_launch(const ServerLaunch& launch, const std::string& socket_path) {
  return json::dump(json::Object{{"model", launch.model},
                                 {"argv", json::strings(launch.program.argv)},
                                 {"env", json::strings(launch.program.env)},
                                 {"port", launch.port},
                                 {"key", launch.key},
                                 {"health", launch.health},
                                 {"patience", launch.start_timeout.count()},
                                 {"keep_loaded", launch.keep_loaded.count()},
                                 {"socket", socket_path}});
}

void supervise_model_server() {
  if (fork() != 0) return;  // The session waits for this parent, so it is left with no zombie.
  prctl(PR_SET_NAME, "rein-model");
  const auto launch = json::parse(os::read_all(STDIN_FILENO, limits::mib, "stdin").value_or(""));
  auto ended = os::make_pipe();
  if (launch && ended && os::Reaper::instance())
    Supervisor(*launch, os::Fd(STDERR_FILENO + 1), std::move(*ended)).serve();
}

}  // namespace rein::local
