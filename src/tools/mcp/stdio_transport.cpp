// A server that is a child of rein, with one message a line.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <thread>

#include "base/framing/line_splitter.hpp"
#include "base/os/child.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "tools/mcp/transport.hpp"

namespace rein::mcp {
namespace {

constexpr Duration grace = std::chrono::seconds(1);

class StdioTransport final : public McpTransport {
 public:
  StdioTransport(std::unique_ptr<os::Child> child, os::Fd errors, os::ChildLog& log,
                 Listener listener)
      : child_(std::move(child)),
        errors_(std::move(errors)),
        log_(log),
        listener_(std::move(listener)),
        reader_(std::bind_front(&StdioTransport::read_all, this)) {}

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
    framing::LineSplitter lines(largest_message);
    const auto take = [this](std::optional<std::string_view> line) {
      line ? listener_.received(*line)
           : listener_.lost({"sent a message past the limit of 16 MiB"});
    };
    os::Poller poller(stop);
    std::array<char, 64 * limits::kib> block{};
    while (true) {
      std::array fds{pollfd{child_->output.get(), POLLIN, 0}, pollfd{child_->exited(), POLLIN, 0},
                     pollfd{errors_.get(), POLLIN, 0}};
      if (poller.wait(fds, never) != os::Poller::Outcome::ready || stop.stop_requested()) return;
      if (fds[2].revents != 0) read_errors(block);
      const ssize_t size = read(child_->output.get(), block.data(), block.size());
      if (size == 0 || (size < 0 && fds[1].revents != 0)) break;
      if (size < 0) continue;
      lines.feed({block.data(), static_cast<std::size_t>(size)}, take);
      // Once it has spoken again, they do not explain its death.
      if (fds[2].revents == 0) last_errors_.clear();
      unanswered_errors_ = 0;
    }
    lines.finish(take);
    const std::optional<int> code = child_->end(after(grace));
    if (poller.wait(errors_.get(), POLLIN, Clock::now()) == os::Poller::Outcome::ready)
      read_errors(block);
    const std::string said = last_errors_.line();
    listener_.lost({(code ? fmt::format("exited with code {}", *code) : "closed its output") +
                    (said.empty() ? "" : " (" + said + ")")});
  }

  void read_errors(std::span<char> block) {
    const ssize_t size = read(errors_.get(), block.data(), block.size());
    if (size <= 0) return errors_.close();
    const std::string_view text(block.data(), static_cast<std::size_t>(size));
    log_.append(text);
    last_errors_.add(text);
    unanswered_errors_ += text.size();
    if (unanswered_errors_ > flood_bytes) listener_.lost({"floods its stderr"});
  }

  std::unique_ptr<os::Child> child_;
  os::Fd errors_;
  os::StderrTail last_errors_;
  std::size_t unanswered_errors_ = 0;
  os::ChildLog& log_;
  Listener listener_;
  std::mutex writing_;
  std::jthread reader_;
};

}  // namespace

Result<std::unique_ptr<McpTransport>> start_process(const config::McpServer& server,
                                                    os::ChildLog& log,
                                                    McpTransport::Listener listener) {
  if (!os::is_folder(server.cwd))
    return fail(fmt::format("has the `cwd` {}, which is no folder", server.cwd));
  Program program{.argv = server.args, .cwd = server.cwd};
  program.argv.insert(program.argv.begin(), server.command);
  for (const auto& [name, value] : server.env)
    program.env.push_back(fmt::format("{}={}", name, value));
  os::Pipe errors = REIN_TRY(os::make_pipe());
  auto child = os::Child::start(program, errors.write);
  if (!child) return fail("did not start: " + child.error().message);
  return std::make_unique<StdioTransport>(std::move(*child), std::move(errors.read), log,
                                          std::move(listener));
}

}  // namespace rein::mcp
