#include "base/os/helper_process.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/socket.hpp"
#include "base/os/spawn.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::os {

Result<std::unique_ptr<HelperProcess>> HelperProcess::start(const Program& program,
                                                            const Fd& extra) {
  auto [near, far] = REIN_TRY(socket_pair());
  std::unique_ptr<HelperProcess> child(new HelperProcess);
  child->errors_ = memory_file();
  std::vector fds{far.get(), far.get(), child->errors_.get()};
  if (extra) fds.push_back(extra.get());
  // With no marker, so that a sweep spares the helpers that it has for its own cleaning up.
  child->pid_ = REIN_TRY(spawn(program, fds, {}));
  child->patience_ = program.timeout.value_or(std::chrono::seconds(1));
  child->socket_ = std::move(near);
  child->alive_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, child->pid_.load(), 0)));
  return child;
}

bool HelperProcess::running() const {
  std::array fds{pollfd{alive_.get(), POLLIN, 0}, pollfd{socket_.get(), POLLRDHUP, 0}};
  return pid_ > 0 && poll(fds.data(), fds.size(), 0) == 0;
}

std::string HelperProcess::end() {
  if (const pid_t pid = pid_.exchange(-1); pid > 0) {
    shutdown(socket_.get(), SHUT_WR);
    if (Poller({}).wait(alive_.get(), POLLIN, after(patience_)) != Poller::Outcome::ready)
      signal_session(pid, SIGKILL);
    wait_for(pid);
    if (const auto reaper = Reaper::instance()) (*reaper)->leader_ended(pid);
  }
  std::string said(2000, '\0');
  said.resize(std::max<ssize_t>(pread(errors_.get(), said.data(), said.size(), 0), 0));
  return std::string(trim(said));
}

Result<std::unique_ptr<HelperProcess>> at_end(std::string_view script,
                                              std::vector<std::string> arguments) {
  arguments.insert(
      arguments.begin(),
      {"/bin/sh", "-c", fmt::format("read -r _ && exit; exec >/dev/null; {}", script), "sh"});
  return HelperProcess::start(
      {.argv = std::move(arguments), .timeout = std::chrono::minutes(1), .outlives = true});
}

Result<TemporaryFolder> TemporaryFolder::make(const std::string& name) {
  TemporaryFolder folder{fmt::format("{}/rein-{}", REIN_TRY(resolve("/tmp", "/")),
                                     name.empty() ? random_id(12) : name)};
  if (mkdir(folder.path.c_str(), private_folder) != 0)
    return system_error("create the folder", folder.path);
  // Go, for one, makes folders that even their owner cannot write.
  folder.remover = REIN_TRY(
      at_end(R"(PATH=$PATH:/usr/bin:/bin; rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; })",
             {folder.path}));
  return folder;
}

}  // namespace rein::os
