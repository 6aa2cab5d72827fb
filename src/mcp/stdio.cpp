// A server that is a child of rein, with one message a line.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <thread>

#include "mcp/transport.hpp"
#include "os/child.hpp"
#include "wire/lines.hpp"

namespace rein::mcp {
namespace {

constexpr Duration grace = std::chrono::seconds(1);

class Process final : public Transport {
 public:
  Process(std::unique_ptr<os::Child> child, const os::Log& log, Listener listener)
      : child_(std::move(child)),
        log_(log),
        listener_(std::move(listener)),
        reader_(std::bind_front(&Process::read_all, this)) {}

  Result<> send(const json::Value& message, Deadline deadline,
                const std::stop_token& stop) override {
    const std::string line = json::dump(message) + '\n';
    const std::scoped_lock lock(writing_);
    os::Poller poller(stop);
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t size = write(child_->input.get(), rest.data(), rest.size());
      if (size >= 0) rest.remove_prefix(static_cast<std::size_t>(size));
      if (size >= 0 || errno == EINTR) continue;
      if (errno != EAGAIN) return {};  // It is dying, and the reader will know why.
      // Whatever came after half a line would be garbled.
      if (poller.wait(child_->input.get(), POLLOUT, deadline) != os::Poller::Outcome::ready)
        return fail("has stopped reading", {}, Cause::unreachable);
    }
    return {};
  }

  void close(bool healthy) override {
    reader_ = {};
    {
      const std::scoped_lock lock(writing_);
      child_->input.close();
    }
    child_->end(healthy ? after(grace) : Clock::now());
  }

 private:
  void read_all(const std::stop_token& stop) {
    wire::LineSplitter lines(largest_message);
    const auto take = [this](std::optional<std::string_view> line) {
      line ? listener_.received(*line)
           : listener_.lost({"sent a message past the limit of 16 MiB"});
    };
    os::Poller poller(stop);
    std::array<char, 64 * limits::kib> block{};
    while (true) {
      std::array fds{pollfd{child_->output.get(), POLLIN, 0}, pollfd{child_->exited(), POLLIN, 0}};
      if (poller.wait(fds, never) != os::Poller::Outcome::ready || stop.stop_requested()) return;
      const ssize_t size = read(child_->output.get(), block.data(), block.size());
      if (size > 0)
        lines.feed({block.data(), static_cast<std::size_t>(size)}, take);
      else if (size == 0 || fds[1].revents != 0)
        break;
    }
    lines.finish(take);
    const std::optional<int> code = child_->end(after(grace));
    const std::string said = log_.last_words();
    listener_.lost({(code ? fmt::format("exited with code {}", *code) : "closed its output") +
                    (said.empty() ? "" : " (" + said + ")")});
  }

  std::unique_ptr<os::Child> child_;
  const os::Log& log_;
  Listener listener_;
  std::mutex writing_;
  std::jthread reader_;
};

}  // namespace

Result<std::unique_ptr<Transport>> start_process(const config::McpServer& server,
                                                 const os::Log& log, Transport::Listener listener) {
  Program program{.argv = server.args, .cwd = server.cwd};
  program.argv.insert(program.argv.begin(), server.command);
  for (const auto& [name, value] : server.env)
    program.env.push_back(fmt::format("{}={}", name, value));
  auto child = os::Child::start(program, log.file());
  if (!child) return fail("did not start: " + child.error().message);
  return std::make_unique<Process>(std::move(*child), log, std::move(listener));
}

}  // namespace rein::mcp
