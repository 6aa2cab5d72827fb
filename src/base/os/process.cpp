#include "base/os/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/spawn.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::os {
namespace {

using namespace std::chrono_literals;

constexpr Duration last_output = 30ms;

/// A file in memory rather than a pipe, so that a program which reads nothing blocks nobody.
Result<Fd> input_of(const Program& program) {
  if (program.input.empty()) return open_file("/dev/null", O_RDONLY);
  Fd file(memfd_create("input", MFD_CLOEXEC));
  REIN_TRY(write_all(file.get(), program.input, "a program's input"));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Passes on one read, and closes `pipe` at its end. Returns what the sink said.
bool forward(Fd& pipe, const OutputSink& sink) {
  std::array<char, 64 * limits::kib> block;  // NOLINT(*-member-init): filled by read
  const ssize_t size = read(pipe.get(), block.data(), block.size());
  if (size > 0) return sink({block.data(), static_cast<std::size_t>(size)});
  if (size == 0 || errno != EINTR) pipe.close();
  return true;
}

/// Keeps reading what a command's background children print. Closing the pipe would kill a server
/// at its next log line.
void discard_output(Fd pipe) {
  struct Drain {
    std::atomic<bool> done = false;
    std::jthread thread;
  };
  static std::mutex mutex;
  static std::list<Drain> drains;
  const std::scoped_lock lock(mutex);
  drains.remove_if([](const Drain& drain) { return drain.done.load(); });
  Drain& drain = drains.emplace_back();
  drain.thread = std::jthread([&drain, pipe = std::move(pipe)](std::stop_token stop) mutable {
    Poller poller(std::move(stop));
    while (pipe && poller.wait(pipe.get(), POLLIN, never) == Poller::Outcome::ready)
      forward(pipe, [](std::string_view) { return true; });
    drain.done = true;
  });
}

/// A started program. Each descriptor is closed when it has nothing more to tell.
struct RunningCommand {
  struct Stream {
    Fd pipe;
    const OutputSink& sink;
  };
  Fd alive;
  std::array<Stream, 2> streams;

  /// Forwards output until the program has exited and, with `to_the_end`, its output has too.
  Exit::Kind follow(Poller& poller, Deadline deadline, bool to_the_end) {
    while (alive || (to_the_end && (streams[0].pipe || streams[1].pipe))) {
      std::array fds{pollfd{streams[0].pipe.get(), POLLIN, 0},
                     pollfd{streams[1].pipe.get(), POLLIN, 0}, pollfd{alive.get(), POLLIN, 0}};
      const auto outcome = poller.wait(fds, deadline);
      if (outcome == Poller::Outcome::timed_out) return Exit::Kind::timed_out;
      if (outcome == Poller::Outcome::stopped) return Exit::Kind::stopped;
      if (fds[2].revents != 0) alive.close();
      for (std::size_t i = 0; i < streams.size(); ++i)
        if (fds[i].revents != 0 && !forward(streams[i].pipe, streams[i].sink))
          return Exit::Kind::stopped;
    }
    return Exit::Kind::exited;
  }

  /// Takes what the pipes hold now, however long the sinks need for it.
  void take_buffered() {
    for (auto& [pipe, sink] : streams) {
      pollfd readable{pipe.get(), POLLIN, 0};
      for (int i = 0; i < 2 && pipe && poll(&readable, 1, 0) > 0; ++i) forward(pipe, sink);
    }
  }
};

}  // namespace

Result<Exit> run(const Program& program, const OutputSink& sink, const std::stop_token& stop,
                 const OutputSink& errors) {
  Reaper* reaper = REIN_TRY(Reaper::instance());
  Pipe out = REIN_TRY(make_pipe());
  Pipe err = REIN_TRY(errors ? make_pipe() : Pipe{});
  const Fd input = REIN_TRY(input_of(program));
  const std::array streams{input.get(), out.write.get(), (errors ? err : out).write.get()};
  const pid_t pid = REIN_TRY(spawn(program, streams, program.outlives ? "" : reaper->marker()));
  out.write.close();
  err.write.close();
  RunningCommand child{Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
                       {{{std::move(out.read), sink}, {std::move(err.read), errors}}}};
  if (!child.alive) {
    const auto error = system_error("watch", "the command (Linux 5.3 or later is needed)");
    kill(-pid, SIGKILL);
    wait_for(pid);
    reaper->leader_ended(pid);
    return error;
  }

  Poller poller(stop);
  Exit exit{child.follow(poller, program.timeout ? after(*program.timeout) : never,
                         program.until_output_ends)};
  if (exit.kind == Exit::Kind::exited) {
    child.take_buffered();
    child.follow(poller, after(last_output), true);
    // A shell that exits sends its jobs no hangup, and nobody could reach them afterwards.
    if (program.terminal >= 0 && !program.outlives) signal_session(pid, SIGKILL);
  } else {
    signal_session(pid, SIGTERM);
    if (exit.kind == Exit::Kind::timed_out) child.follow(poller, after(grace_after_timeout), true);
    Poller unstoppable({});
    child.follow(unstoppable, after(grace_after_stop), true);
    signal_session(pid, SIGKILL);
  }

  exit.code = wait_for(pid);
  reaper->leader_ended(pid);
  for (RunningCommand::Stream& stream : child.streams)
    if (stream.pipe) discard_output(std::move(stream.pipe));
  return exit;
}

Result<Captured> capture(const Program& program, std::size_t limit, const std::stop_token& stop) {
  const auto into = [limit](std::string& text) {
    return [&text, limit](std::string_view bytes) { return text.append(bytes).size() <= limit; };
  };
  Captured ran;
  ran.exit = REIN_TRY(run(program, into(ran.out), stop, into(ran.err)));
  return ran;
}

Result<std::string> output_of(const Program& program, const std::stop_token& stop) {
  Captured ran = REIN_TRY(capture(program, limits::captured, stop));
  const Exit exit = ran.exit;
  if (exit.ok()) return std::move(ran.out);
  if (stop.stop_requested()) return cancelled();
  const std::string& name = program.argv.front();
  if (exit.kind == Exit::Kind::stopped) return fail(name + " printed more than the limit of 1 GiB");
  if (exit.kind == Exit::Kind::timed_out)
    return fail(fmt::format("{} did not finish in {}", name, format_duration(*program.timeout)), {},
                Cause::timed_out);
  const std::string_view said = utf8::tail(trim(ran.err.empty() ? ran.out : ran.err), 600);
  return fail(said.empty() ? fmt::format("{} exited with {}", name, exit.code)
                           : fmt::format("{} failed: {}", name, excerpt(said, 600)));
}

}  // namespace rein::os
