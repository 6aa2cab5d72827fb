// The stdio transport: the server is a child process, and each line is one message.

#include <mutex>
#include <thread>

#include "base/os/files.hpp"
#include "base/os/stdio_child.hpp"
#include "tools/mcp/transport.hpp"

namespace rein::mcp {
namespace {

constexpr Duration grace = std::chrono::seconds(1);

class StdioTransport final : public McpTransport {
 public:
  StdioTransport(std::unique_ptr<os::StdioChild> child, Listener listener)
      : child_(std::move(child)),
        listener_(std::move(listener)),
        reader_(std::bind_front(&StdioTransport::read_all, this)) {}

  Result<> send(const json::Value& message, Deadline deadline,
                const std::stop_token& stop) override {
    const std::string line = json::dump(message) + '\n';
    const std::scoped_lock lock(writing_);
    os::Poller poller(stop);
    for (std::string_view rest = line; !rest.empty();) {
      const auto written = child_->write_some(rest);
      if (!written) return {};  // The server is exiting, and the reader will report why.
      rest.remove_prefix(*written);
      // Giving up leaves half a line in the pipe, so the connection cannot be used again.
      if (*written == 0 &&
          poller.wait(child_->input_fd(), POLLOUT, deadline) != os::Poller::Outcome::ready)
        return fail("has stopped reading", {}, Cause::unreachable);
    }
    return {};
  }

  void close(bool healthy) override {
    reader_ = {};
    {
      const std::scoped_lock lock(writing_);
      child_->close_input();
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
    while (child_->pump(poller, never, lines, take))
      if (child_->stderr_since_output() > flood_bytes) listener_.lost({"floods its stderr"});
    if (!stop.stop_requested())
      listener_.lost({child_->end(after(grace)).value_or("closed its output")});
  }

  std::unique_ptr<os::StdioChild> child_;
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
  auto child = os::StdioChild::start(program, log);
  if (!child) return fail("did not start: " + child.error().message);
  return std::make_unique<StdioTransport>(std::move(*child), std::move(listener));
}

}  // namespace rein::mcp
