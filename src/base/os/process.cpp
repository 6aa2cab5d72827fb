#include "base/os/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <list>
#include <mutex>
#include <thread>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/timeout_extension.hpp"
#include "base/text.hpp"

namespace rein::os {
namespace {

using namespace std::chrono_literals;

constexpr Duration last_output = 30ms;

/// Input is a file in memory rather than a pipe, so that writing it never blocks.
Result<Fd> input_of(const Program& program) {
  if (program.input.empty()) return open_file("/dev/null", O_RDONLY);
  Fd file = memory_file();
  REIN_TRY(write_all(file.get(), program.input, "a program's input"));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Reads once into `sink`, and closes `pipe` when it ends. Returns the sink's result.
bool forward(Fd& pipe, const OutputSink& sink) {
  bool wanted = true;
  if (!read_some(pipe.get(), [&](std::string_view bytes) { wanted = sink(bytes); })) pipe.close();
  return wanted;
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

/// Forwards a running command's output to its sinks. Each pipe is closed when it ends.
struct OutputForwarder {
  struct Stream {
    Fd pipe;
    const OutputSink& sink;
  };
  int exit_fd;  ///< Set to -1 once the program has exited.
  std::array<Stream, 2> streams;

  /// Forwards output until the program has exited. With `to_the_end`, also waits for the pipes to
  /// end.
  Exit::Kind follow(Poller& poller, Deadline deadline, bool to_the_end) {
    while (exit_fd >= 0 || (to_the_end && (streams[0].pipe || streams[1].pipe))) {
      std::array fds{pollfd{streams[0].pipe.get(), POLLIN, 0},
                     pollfd{streams[1].pipe.get(), POLLIN, 0}, pollfd{exit_fd, POLLIN, 0}};
      const auto outcome = poller.wait(fds, deadline);
      if (outcome == Poller::Outcome::timed_out) return Exit::Kind::timed_out;
      if (outcome == Poller::Outcome::stopped) return Exit::Kind::stopped;
      if (fds[2].revents != 0) exit_fd = -1;
      for (std::size_t i = 0; i < streams.size(); ++i)
        if (fds[i].revents != 0 && !forward(streams[i].pipe, streams[i].sink))
          return Exit::Kind::stopped;
    }
    return Exit::Kind::exited;
  }

  /// Forwards what the pipes hold now, however long the sinks take.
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
  return run_with_extension(program, [] { return Duration(0); }, sink, stop, errors);
}

Result<Exit> run_with_extension(const Program& program, const TimeoutExtension& extend,
                                const OutputSink& sink, const std::stop_token& stop,
                                const OutputSink& errors) {
  Pipe out = REIN_TRY(make_pipe());
  Pipe err = REIN_TRY(errors ? make_pipe() : Pipe{});
  const Fd input = REIN_TRY(input_of(program));
  std::array fds{input.get(), out.write.get(), (errors ? err : out).write.get()};
  if (program.terminal >= 0) {
    fds[0] = program.terminal;
    if (!errors) fds[1] = program.terminal;
    if (isatty(program.terminal) != 0) fds.fill(program.terminal);
  }
  using Marker = Subprocess::Marker;
  Subprocess child =
      REIN_TRY(Subprocess::start(program, fds, program.outlives ? Marker::none : Marker::shared));
  out.write.close();
  err.write.close();
  OutputForwarder output{child.exit_fd(),
                         {{{std::move(out.read), sink}, {std::move(err.read), errors}}}};

  Poller poller(stop);
  Exit exit{output.follow(poller, program.timeout ? after(*program.timeout) : never,
                          program.until_output_ends)};
  while (exit.kind == Exit::Kind::timed_out) {
    const Duration more = extend();
    if (more <= Duration(0)) break;
    exit.kind = output.follow(poller, after(more), program.until_output_ends);
  }
  if (exit.kind == Exit::Kind::exited) {
    output.take_buffered();
    output.follow(poller, after(last_output), true);
    // An exiting shell sends no SIGHUP to its jobs, and nothing else could reach them afterwards.
    if (program.terminal >= 0 && !program.outlives) child.signal(SIGKILL);
  } else {
    child.signal(SIGTERM);
    if (exit.kind == Exit::Kind::timed_out) output.follow(poller, after(grace_after_timeout), true);
    Poller unstoppable({});
    output.follow(unstoppable, after(grace_after_stop), true);
    child.signal(SIGKILL);
  }

  exit.code = child.wait();
  for (OutputForwarder::Stream& stream : output.streams)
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
  const std::string said = cut_start(trim(ran.err.empty() ? ran.out : ran.err), 600);
  return fail(said.empty() ? fmt::format("{} exited with {}", name, exit.code)
                           : fmt::format("{} failed: {}", name, excerpt(said, 600)));
}

}  // namespace rein::os
