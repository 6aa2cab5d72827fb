#include "base/os/helper_process.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/os/files.hpp"
#include "base/os/socket.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::os {

Result<std::unique_ptr<HelperProcess>> HelperProcess::start(const Program& program,
                                                            const Fd& extra) {
  auto [ours, theirs] = REIN_TRY(socket_pair());
  Fd errors = memory_file();
  std::vector fds{theirs.get(), theirs.get(), errors.get()};
  if (extra) fds.push_back(extra.get());
  // A helper gets no marker, so that the reaper spares the processes that it starts to clean up.
  Subprocess process = REIN_TRY(Subprocess::start(program, fds, Subprocess::Marker::none));
  std::unique_ptr<HelperProcess> child(new HelperProcess(std::move(process)));
  child->grace_ = program.timeout.value_or(std::chrono::seconds(1));
  child->socket_ = std::move(ours);
  child->errors_ = std::move(errors);
  return child;
}

bool HelperProcess::running() const {
  std::array fds{pollfd{process_.exit_fd(), POLLIN, 0}, pollfd{socket_.get(), POLLRDHUP, 0}};
  return !ended_ && poll(fds.data(), fds.size(), 0) == 0;
}

std::string HelperProcess::end() {
  if (!ended_.exchange(true)) {
    shutdown(socket_.get(), SHUT_WR);
    if (!process_.exits_by(after(grace_))) process_.signal(SIGKILL);
    process_.wait();
  }
  std::string text(2000, '\0');
  text.resize(std::max<ssize_t>(pread(errors_.get(), text.data(), text.size(), 0), 0));
  return std::string(trim(text));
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
  // Some tools, such as Go, create folders that even their owner cannot write to.
  folder.remover = REIN_TRY(
      at_end(R"(PATH=$PATH:/usr/bin:/bin; rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; })",
             {folder.path}));
  return folder;
}

}  // namespace rein::os
