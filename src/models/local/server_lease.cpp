#include "models/local/server_lease.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/local_socket.hpp"
#include "base/os/socket.hpp"
#include "base/os/subprocess.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "models/local/supervisor.hpp"

namespace rein::local {
namespace {

using namespace std::chrono_literals;

std::string servers_in(const std::string& cache) { return cache + "/servers"; }

/// Reads one line of JSON. Returns null if the supervisor disconnects first.
json::Value read_line(const os::Fd& socket, const std::stop_token& stop) {
  os::Poller poller(stop);
  std::string line;
  while (!line.ends_with('\n'))
    if (!os::receive_more(socket, line, poller)) return nullptr;
  return json::parse(line).value_or(nullptr);
}

/// Sends `order` to every supervisor. Returns the models of the servers that ended.
std::vector<std::string> send_to_all(const std::string& folder, char order) {
  std::vector<std::string> ended;
  const auto handle = os::open_file(folder, O_PATH | O_DIRECTORY);
  for (const std::string& name : os::names_in(folder)) {
    const auto socket =
        handle && name.ends_with(".sock") ? os::connect_in(*handle, name) : fail("");
    if (!socket) continue;
    os::Poller poller({});
    std::string said;
    if (!os::send_all(*socket, {&order, 1}, poller)) continue;
    while (os::receive_more(*socket, said, poller, after(30s))) continue;
    if (const auto greeting = json::parse(split(said, '\n')[0]))
      ended.push_back(json::View(*greeting)["model"].string());
  }
  return ended;
}

Result<os::Fd> connect_or_start(const ServerLaunch& launch, const std::string& folder,
                                const std::stop_token& stop) {
  REIN_TRY(os::make_folders(folder, os::private_folder));
  const os::Fd lock = REIN_TRY(wait_for_lock(folder + "/lock", stop));
  const os::Fd handle = REIN_TRY(os::open_file(folder, O_PATH | O_DIRECTORY));
  const std::string name = fingerprint(launch.identity) + ".sock";
  if (auto running = os::connect_in(handle, name)) return running;

  // Two models may not fit in memory together.
  send_to_all(folder, unload_if_idle_order);
  const std::string path = fmt::format("{}/{}", folder, name);
  REIN_TRY(os::remove_all(path));
  const os::Fd listener = REIN_TRY(os::listen_in(handle, name));
  os::Fd connection = REIN_TRY(os::connect_in(handle, name));
  // The launch goes through stdin, since other users could read the key on a command line.
  const os::Fd orders = os::memory_file();
  REIN_TRY(os::write_all(orders.get(), encode_launch(launch, path), "a server's launch"));
  lseek(orders.get(), 0, SEEK_SET);
  const os::Fd nowhere = REIN_TRY(os::open_file("/dev/null", O_WRONLY));
  const std::array fds{orders.get(), nowhere.get(), nowhere.get(), listener.get()};
  const Program supervisor{
      .argv = {"/proc/self/exe", std::string(supervisor_flag)}, .cwd = "/", .outlives = true};
  REIN_TRY(os::Subprocess::start(supervisor, fds, os::Subprocess::Marker::none)).wait();
  return connection;
}

}  // namespace

Result<os::Fd> wait_for_lock(const std::string& path, const std::stop_token& stop) {
  os::Fd file = REIN_TRY(os::open_file(path, O_WRONLY | O_CREAT));
  // Polls, because a blocking wait for a lock cannot be interrupted by a stop token.
  while (!os::try_lock(file))
    if (!sleep_for(20ms, stop)) return cancelled();
  return file;
}

Result<std::unique_ptr<ServerLease>> ServerLease::hold(const ServerLaunch& launch,
                                                       const std::string& cache,
                                                       const std::stop_token& stop) {
  // The first attempt may reach a supervisor that is exiting.
  for (int tries = 0; tries < 2; ++tries) {
    auto server = std::make_unique<ServerLease>();
    server->supervisor_ = REIN_TRY(connect_or_start(launch, servers_in(cache), stop));
    const json::Value value = read_line(server->supervisor_, stop);
    if (stop.stop_requested()) return cancelled();
    const json::View greeting(value);
    if (!greeting) continue;
    if (greeting["error"]) return fail(greeting["error"].string(), greeting["hint"].string());
    server->address = {.host = "127.0.0.1", .port = static_cast<int>(greeting["port"].count())};
    server->key = greeting["key"].string();
    return server;
  }
  return fail("the model server's supervisor exited during start-up", "Run the command again.");
}

bool ServerLease::running() const {
  pollfd ended{supervisor_.get(), POLLIN, 0};
  return poll(&ended, 1, 0) == 0;
}

std::string ServerLease::log_tail() const {
  os::Poller poller({});
  std::string said;
  while (os::receive_more(supervisor_, said, poller, after(2s))) continue;
  return said;
}

std::vector<std::string> unload_all(const std::string& cache) {
  return send_to_all(servers_in(cache), unload_order);
}

}  // namespace rein::local
