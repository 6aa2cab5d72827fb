#include "frontends/rooms/shared_shell.hpp"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#include <csignal>

#include "api/call_arguments.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/term/ansi_text.hpp"
#include "base/text.hpp"

namespace rein::rooms {
namespace {

constexpr Duration frame_time = std::chrono::milliseconds(30);
constexpr Duration time_to_obey = std::chrono::seconds(1);
constexpr std::size_t most_unwritten = limits::mib;
constexpr std::size_t longest_input_line = 4096;
constexpr std::string_view usual_screen = "\x1b[?1049l\x1b[?25h\r\n";
constexpr std::string_view agent_colours = ";1;36";

}  // namespace

Result<std::unique_ptr<SharedShell>> SharedShell::open(Workspace& workspace,
                                                       std::function<void()> changed) {
  std::array<int, 2> ends{};
  if (openpty(ends.data(), &ends[1], nullptr, nullptr, nullptr) != 0)
    return os::system_error("open", "a terminal");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return std::unique_ptr<SharedShell>(
      new SharedShell(workspace, os::Fd(ends[0]), os::Fd(ends[1]), std::move(changed)));
}

SharedShell::SharedShell(Workspace& workspace, os::Fd master, os::Fd slave,
                         std::function<void()> changed)
    : workspace_(workspace),
      master_(std::move(master)),
      slave_(std::move(slave)),
      changed_(std::move(changed)) {
  resize({});
  runner_ = std::jthread(std::bind_front(&SharedShell::run_shell, this));
  reader_ = std::jthread(std::bind_front(&SharedShell::read_all, this));
}

void SharedShell::run_shell(const std::stop_token& stop) {
  // Keep the owner's start-up files and history out of the shared shell.
  Program program{.argv = {workspace_.shell(), "-i"},
                  .env = {"TERM=xterm-256color", "HISTFILE=/dev/null", "PS1=$ "},
                  .terminal = slave_.get()};
  if (os::env("LANG").empty()) program.env.emplace_back("LANG=C.UTF-8");
  if (program.argv[0] == "bash") program.argv.insert(program.argv.begin() + 1, "--norc");
  const auto exit = workspace_.run(program, [](std::string_view) { return true; }, stop);
  const std::scoped_lock lock(mutex_);
  drop_typed_ahead();
  // Read the shell's remaining output first, or it would scroll the notice away.
  for (std::size_t read = 0, before = 1; read != before && read < limits::mib;) {
    before = read;
    os::read_some(master_.get(), [&](std::string_view bytes) {
      read += bytes.size();
      std::ignore = screen_.feed(bytes);
    });
  }
  std::ignore = screen_.feed(usual_screen);
  screen_.insert(exit ? "[The shell has ended. A key starts another.]" : exit.error().text(),
                 agent_colours);
  paint_.set(Clock::now());
  running_ = false;
}

void SharedShell::read_all(const std::stop_token& stop) {
  os::Poller poller(stop);
  Deadline due = never;
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    put({});
    std::array fds{
        pollfd{master_.get(), static_cast<short>(POLLIN | (unwritten_.empty() ? 0 : POLLOUT)), 0},
        pollfd{paint_.fd(), POLLIN, 0}, pollfd{patience_.fd(), POLLIN, 0}};
    lock.unlock();
    poller.wait(fds, due);
    lock.lock();
    const bool wrote = (fds[0].revents & ~POLLOUT) != 0;
    if (fds[2].revents != 0) kill_stubborn_job();
    if (fds[1].revents != 0) paint_.set(never);
    if (wrote || fds[1].revents != 0) due = std::min(due, after(frame_time));
    if (wrote) {
      os::read_some(master_.get(), [this](std::string_view bytes) { put(screen_.feed(bytes)); });
      if (std::exchange(typed_, false)) due = Clock::now();
    }
    lock.unlock();
    if (Clock::now() < due) continue;
    due = never;
    changed_();
  }
}

/// Writes to the shell's input. If the program is not reading, bytes past the buffer limit are
/// lost.
void SharedShell::put(std::string_view bytes) {
  unwritten_ += bytes.substr(0, most_unwritten - unwritten_.size());
  if (unwritten_.empty()) return;
  const ssize_t written = write(master_.get(), unwritten_.data(), unwritten_.size());
  unwritten_.erase(0, static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  if (!bytes.empty() && !unwritten_.empty())
    paint_.set(Clock::now());  // Wake the reader thread to write the rest.
}

void SharedShell::drop_typed_ahead() {
  unwritten_.clear();
  tcflush(slave_.get(), TCIFLUSH);
}

void SharedShell::kill_stubborn_job() {
  patience_.set(never);
  const pid_t group = tcgetpgrp(master_.get());
  if (group <= 1 || group != interrupted_ || group == tcgetsid(master_.get())) return;
  std::ignore = screen_.feed(usual_screen);
  killpg(group, SIGKILL);
}

void SharedShell::type(std::string_view keys) {
  const std::scoped_lock lock(mutex_);
  typed_ = true;
  if (keys == "\x03" && !unwritten_.empty()) drop_typed_ahead();
  if (keys.size() > most_unwritten - unwritten_.size()) {
    screen_.insert("[Keys were dropped: at most 1 MiB can wait to be read.]", agent_colours);
    return paint_.set(Clock::now());
  }
  if (running_.exchange(true)) return put(screen_.keys(keys));
  runner_ = std::jthread(std::bind_front(&SharedShell::run_shell, this));
}

void SharedShell::forget_keys() {
  const std::scoped_lock lock(mutex_);
  drop_typed_ahead();
  if (workspace_.is_remote()) put("\x03");
}

void SharedShell::interrupt() {
  const std::scoped_lock lock(mutex_);
  interrupted_ = tcgetpgrp(master_.get());
  patience_.set(after(time_to_obey));
  drop_typed_ahead();
  put("\x03");
}

void SharedShell::resize(SharedScreen::ScreenSize size) {
  const std::scoped_lock lock(mutex_);
  screen_.resize(size);
  const winsize window{static_cast<unsigned short>(size.rows),
                       static_cast<unsigned short>(size.columns), 0, 0};
  ioctl(master_.get(), TIOCSWINSZ, &window);
  paint_.set(Clock::now());
}

void SharedShell::show_output(RunningCommand& command, std::string_view text) {
  if (!std::exchange(command.begun, true))
    for (const std::string_view line : split_lines(command.line))
      screen_.insert(fmt::format("agent$ {}", line), agent_colours);
  command.spoke = command.spoke || !text.empty();
  const std::string all = command.unfinished + std::string(text);
  const std::size_t end =
      all.size() - all.rfind('\n') > longest_input_line ? all.size() : all.rfind('\n') + 1;
  for (const std::string_view line : split_lines(std::string_view(all).substr(0, end)))
    screen_.insert(term::without_colours(line));
  command.unfinished = all.substr(end);
  paint_.set(Clock::now());
}

void SharedShell::show_end(const event::CallEnded& ended) {
  auto found = commands_.extract(ended.call.id);
  if (!found || !ended.executed) return;
  RunningCommand& command = found.mapped();
  const std::string_view text = trim(ended.result->text);
  // No output was streamed, as happens when a hook filters it, so show the whole result now.
  const bool whole = !command.spoke;
  if (whole) show_output(command, text);
  if (!command.unfinished.empty()) show_output(command, "\n");
  if (subject_of(ended.call) != command.line)
    screen_.insert("[a hook made that: " + subject_of(ended.call) + "]", agent_colours);
  const std::size_t note = text.rfind("[exit code ");
  if (ended.result->status == Status::failed && note != std::string_view::npos) {
    if (!whole) screen_.insert(text.substr(note, text.find('\n', note) - note), agent_colours);
  } else if (!whole) {
    screen_.insert(fmt::format("[{}]", name_of(ended.result->status)), agent_colours);
  }
  paint_.set(Clock::now());
}

void SharedShell::show(const Event& event) {
  const std::scoped_lock lock(mutex_);
  const auto output = [&](const std::string& id, std::string_view text) {
    if (const auto found = commands_.find(id); found != commands_.end())
      show_output(found->second, text);
  };
  std::visit(Match{[&](const event::CallProposed& one) {
                     if (one.call.name == "bash") commands_[one.call.id] = {subject_of(one.call)};
                   },
                   [&](const event::PermissionDecision& one) {
                     if (one.decision == Approval::approved) output(one.call.id, {});
                   },
                   [&](const event::ToolProgress& one) { output(one.tool_id, one.text); },
                   [&](const event::CallEnded& one) { show_end(one); }, [](const auto&) {}},
             event);
}

json::Object SharedShell::whole() {
  const std::scoped_lock lock(mutex_);
  return screen_.whole();
}

json::Object SharedShell::changes() {
  const std::scoped_lock lock(mutex_);
  return screen_.changes();
}

}  // namespace rein::rooms
