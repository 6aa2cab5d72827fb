#include "workspace/remote/remote_connection.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "base/limits.hpp"
#include "base/os/process.hpp"
#include "base/os/socket.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "workspace/remote/reply_reader.hpp"

namespace rein::remote {
namespace {

using namespace std::chrono_literals;

constexpr int status_missing = 44;

std::unexpected<Error> lost(std::string_view text) {
  return fail(fmt::format("the connection to the workspace was lost{}{}",
                          trim(text).empty() ? "" : ": ", excerpt(trim(text), 400)),
              "The next call connects again. Check what happened before you repeat this one.",
              Cause::unreachable);
}

Result<std::string> outcome(int status, std::string text) {
  if (status == 0) return text;
  text.erase(0, text.rfind('\0') + 1);
  const std::string_view tail =
      trim(std::string_view(text).substr(text.size() - std::min<std::size_t>(text.size(), 300)));
  return fail(excerpt(tail, 300), {}, status == status_missing ? Cause::missing : Cause::other);
}

}  // namespace

RemoteConnection::RemoteConnection(std::shared_ptr<const RemoteMachine> machine)
    : machine_(std::move(machine)), nonce_(random_id(12)) {}

Argv RemoteConnection::command(const std::string& nonce, const Argv& operation,
                               RemoteMachine::Use use) const {
  return machine_->reach(Argv{"sh", "-c", remote_script, "sh", nonce} + operation, use);
}

Result<std::shared_ptr<RemoteConnection>> RemoteConnection::open(
    std::shared_ptr<const RemoteMachine> machine, const std::string& session,
    const std::stop_token& stop) {
  std::shared_ptr<RemoteConnection> link(new RemoteConnection(std::move(machine)));
  const Argv argv = link->command(link->nonce_, {"serve", session, link->machine_->traits().folder},
                                  RemoteMachine::Use::control);
  link->control_shell_ = REIN_TRY(os::HelperProcess::start({.argv = argv, .timeout = 3s}));
  const auto greeting = link->next_answer(stop, 60s);
  if (stop.stop_requested()) return cancelled();
  if (!greeting)
    return fail(
        fmt::format("cannot reach the workspace through {}: {}", argv.front(),
                    replace_all(greeting.error().message, lost("").error().message + ": ", "")),
        "It needs a POSIX shell, and no password to be typed.", Cause::unreachable);
  const auto parts = split(*greeting, '\0');
  link->root_ = parts.front();
  link->temporary_ = parts.back();
  return link;
}

Result<std::string> RemoteConnection::next_answer(const std::stop_token& stop, Duration timeout) {
  os::Poller poller(stop);
  RemoteReplyReader reader(nonce_);
  std::string text;
  const Deadline deadline = after(timeout);
  for (std::string bytes; !reader.status(); bytes.clear()) {
    if (text.size() > 64 * limits::mib ||
        !os::receive_more(control_shell_->socket(), bytes, poller, deadline)) {
      lost_ = true;
      return lost(control_shell_->end());
    }
    text += reader.feed(bytes);
  }
  return outcome(*reader.status(), std::move(text));
}

void RemoteConnection::tell(std::string_view operation, std::string_view argument) {
  os::Poller poller({});
  os::send_all(control_shell_->socket(), fmt::format("{} {}\n", operation, octal_escapes(argument)),
               poller, after(30s));
}

Result<std::string> RemoteConnection::ask(std::string_view operation, std::string_view argument) {
  if (argument.contains('\0')) return fail("a path cannot hold a NUL byte");
  const std::scoped_lock lock(mutex_);
  tell(operation, argument);
  return next_answer({}, 30s);
}

Result<std::string> RemoteConnection::call(const Argv& operation, const std::stop_token& stop,
                                           std::string input) {
  const std::string nonce = random_id(12);
  RemoteReplyReader reader(nonce);
  std::string text;
  std::string errors;
  const auto take = [&](std::string_view bytes) {
    return text.append(reader.feed(bytes)).size() <= limits::captured;
  };
  const Exit exit = REIN_TRY(os::run({.argv = command(nonce, operation, RemoteMachine::Use::call),
                                      .timeout = 15min,
                                      .input = std::move(input)},
                                     take, stop, keep_errors(errors)));
  if (stop.stop_requested()) return cancelled();
  if (exit.kind == Exit::Kind::stopped) return fail("it is larger than the limit of 1 GiB");
  return reader.status() ? outcome(*reader.status(), std::move(text)) : lost(errors);
}

Result<Exit> RemoteConnection::run(const Program& program, const OutputSink& sink,
                                   const std::stop_token& stop) {
  const std::string id = random_id(12);
  const Argv job =
      Argv{program.cwd.empty() ? root_ : program.cwd} + program.env + Argv{"--"} + program.argv;
  const Argv names{temporary_ + "/" + nonce_, id};
  if (program.terminal >= 0 && isatty(program.terminal) != 0) {
    const Argv operation = program.outlives ? Argv{"execute"} : Argv{"interactive"} + names;
    auto exit = os::run({.argv = command(id, operation + job, RemoteMachine::Use::terminal),
                         .terminal = program.terminal},
                        sink, stop);
    // No reply is awaited: the shell has exited, whatever happens to its jobs.
    const std::scoped_lock lock(mutex_);
    tell("hang_up", id);
    return exit;
  }

  // A socket is the client's stdin. Stdout is copied to it from between the reply's marks, which
  // keeps a login's messages out of the stream.
  const os::Fd socket(program.terminal < 0 ? -1 : fcntl(program.terminal, F_DUPFD_CLOEXEC, 0));
  const OutputSink to_socket = [&](std::string_view bytes) {
    os::Poller poller(stop);
    return os::send_all(socket, bytes, poller);
  };
  const auto relay = std::make_shared<CommandRelay>(
      Program{.argv = command(id, Argv{socket ? "stream" : "run"} + names + job,
                              RemoteMachine::Use::call),
              .input = program.input,
              .terminal = program.terminal},
      id, socket ? to_socket : sink);
  {
    const std::scoped_lock lock(relays_mutex_);
    std::erase_if(relays_, [](const auto& one) { return one->ends_within(0s); });
    relays_.push_back(relay);
  }

  Exit exit;
  const auto until =
      program.until_output_ends ? CommandRelay::Until::client_ends : CommandRelay::Until::answered;
  const bool over = relay->follow(stop, program.timeout.value_or(24h * 365), until, true);
  if (!over || relay->refused()) {
    const bool timed_out = !relay->refused() && !stop.stop_requested();
    exit.kind = timed_out ? Exit::Kind::timed_out : Exit::Kind::stopped;
    std::ignore = ask("terminate", id);
    relay->follow(timed_out ? stop : std::stop_token(),
                  timed_out ? os::grace_after_timeout : os::grace_after_stop,
                  CommandRelay::Until::client_ends);
    std::ignore = ask("end", id);
  } else if (socket) {
    // Kills the program's children as on the host. The client then exits, with all of the stderr.
    std::ignore = ask("end", id);
    relay->follow(stop, os::grace_after_timeout, CommandRelay::Until::client_ends);
  }
  const CommandRelay::CommandEnd result = REIN_TRY(relay->detach());
  if (socket) sink(result.errors);
  if (!result.status && exit.kind == Exit::Kind::exited) {
    // If the control shell is alive and the client reports no error, the command killed its
    // wrapper.
    if (!ask("end", id) || !trim(result.errors).empty() || result.client_code == 255)
      return lost(result.errors);
  }
  exit.code = result.status.value_or(128 + SIGKILL);
  return exit;
}

void RemoteConnection::end() {
  lost_ = true;
  const std::scoped_lock lock(mutex_, relays_mutex_);
  // The caller may be a sink, and an engine may wait for a client whose output is not read.
  for (const auto& one : relays_) one->drop_output();
  control_shell_->end();
  // Let the clients exit by themselves. If one is killed, the engine cleans up much more slowly.
  const Clock::time_point start = Clock::now();
  for (const auto& one : std::exchange(relays_, {})) one->ends_within(1s - since(start));
}

}  // namespace rein::remote
