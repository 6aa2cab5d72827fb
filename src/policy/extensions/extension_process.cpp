#include "policy/extensions/extension_process.hpp"

#include <array>

#include "api/frame_line.hpp"
#include "base/text.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;

constexpr Duration batch_delay = 10ms;
constexpr std::size_t largest_batch = 64;
constexpr Duration write_timeout = 5s;
constexpr Duration grace_after_shutdown = 2s;
constexpr Duration grace_after_hangup = 1s;

}  // namespace

ExtensionProcess::~ExtensionProcess() {
  close();
  join();
}

void ExtensionProcess::start(Program program) {
  thread_ = std::jthread([this, program = std::move(program)] { serve(program); });
}

void ExtensionProcess::join() {
  if (thread_.joinable()) thread_.join();
}

void ExtensionProcess::send(json::Object frame) {
  QueuedMessage queued = QueuedMessage::of(frame_line(std::move(frame)));
  const std::scoped_lock lock(mutex_);
  enqueue(std::move(queued));
  flush();
}

framing::RpcPeer::Call ExtensionProcess::request(json::Object frame) {
  framing::RpcPeer::Call call = peer_.begin_call();
  frame["id"] = std::to_string(call.id());
  std::string line = json::dump(json::Value(std::move(frame))) + '\n';
  std::unique_lock lock(mutex_);
  // The frame is not truncated, since the extension would then judge a different call.
  if (line.size() >= frame_limit_) {
    call.abort({"cannot be sent so much in one frame"});
    return call;
  }
  enqueue(QueuedMessage::of(std::move(line)));
  flush();
  if (!blocked_) return call;
  const std::uint64_t position = outgoing_.pushed();
  lock.unlock();
  at(after(write_timeout), [this, position] {
    const std::scoped_lock later(mutex_);
    if (outgoing_.delivered() < position) fail_with("has stopped reading");
  });
  return call;
}

void ExtensionProcess::post(QueuedMessage queued) {
  const std::scoped_lock lock(mutex_);
  enqueue(std::move(queued));
  // Flush here, so that an overflow depends on the extension's speed and not on thread scheduling.
  if (outgoing_.waiting() >= largest_batch) return flush();
  if (!blocked_ && !ended_) wake_by(after(batch_delay));
}

bool ExtensionProcess::deliver(std::string_view id, json::Value frame) {
  return peer_.deliver(static_cast<std::uint64_t>(parse_integer(id).value_or(0)), std::move(frame));
}

void ExtensionProcess::at(Deadline when, std::function<void()> act) {
  const std::scoped_lock lock(mutex_);
  timers_.emplace(when, std::move(act));
  wake_by(when);
}

void ExtensionProcess::raise_limits() {
  lines_.set_limit(limits::transform_frame);
  const std::scoped_lock lock(mutex_);
  frame_limit_ = limits::transform_frame;
  outgoing_.set_limit(limits::transform_frame);
}

void ExtensionProcess::disconnect(std::string why) {
  const std::scoped_lock lock(mutex_);
  fail_with(std::move(why));
}

void ExtensionProcess::close() {
  const std::scoped_lock lock(mutex_);
  if (closing_) return;
  std::ignore = outgoing_.push(
      QueuedMessage::of("{\"type\":\"shutdown\"}\n"));  // If the queue is full, EOF tells it.
  closing_ = true;
  exit_deadline_ = after(grace_after_shutdown);
  wake_by(Clock::now());
}

void ExtensionProcess::enqueue(QueuedMessage queued) {
  if (ended_ || exit_deadline_ || outgoing_.push(std::move(queued))) return;
  fail_with(fmt::format("has stopped reading, and its queue of {} frames or {} MiB is full",
                        limits::event_backlog, limits::queued_bytes / limits::mib));
}

void ExtensionProcess::flush() {
  if (!child_ || child_->input_fd() < 0) return;
  const bool was_blocked = std::exchange(blocked_, false);
  for (std::string_view bytes = outgoing_.next(); !bytes.empty(); bytes = outgoing_.next()) {
    const auto written = child_->write_some(bytes);
    outgoing_.written(written.value_or(0));
    if (written.value_or(0) > 0) continue;
    blocked_ = written.has_value();
    // A process that closed its stdin is probably exiting, but may still write output.
    if (!blocked_ && !exit_deadline_) exit_deadline_ = after(grace_after_hangup);
    if (!was_blocked) wake_by(Clock::now());
    return;
  }
}

void ExtensionProcess::wake_by(Deadline when) {
  if (when < alarm_at_) alarm_.set(alarm_at_ = when);
}

void ExtensionProcess::fail_with(std::string why) {
  if (fault_.empty()) fault_ = std::move(why);
  wake_by(Clock::now());
}

std::string ExtensionProcess::run(const Program& program) {
  auto child = os::StdioChild::start(program, log_);
  if (!child) return "did not start: " + child.error().message;
  {
    const std::scoped_lock lock(mutex_);
    child_ = std::move(*child);
  }
  pump();
  return finish();
}

void ExtensionProcess::serve(const Program& program) {
  std::unique_lock early(mutex_);
  std::string why = fault_;
  early.unlock();
  if (why.empty()) why = run(program);
  {
    const std::scoped_lock lock(mutex_);
    fault_ = why;
  }
  // This comes first, so that waiting callers see the extension as gone when they wake.
  handlers_.ended(why);
  std::unique_lock lock(mutex_);
  ended_ = true;
  outgoing_ = {};
  timers_.clear();
  const auto ending = std::move(child_);
  lock.unlock();
  peer_.disconnect({why.empty() ? "was shut down" : why});
}

void ExtensionProcess::pump() {
  bool too_large = false;
  const framing::LineSplitter::Take take = [&](std::optional<std::string_view> line) {
    too_large = too_large || !line;
    if (!too_large) return handlers_.received(*line);
    disconnect(fmt::format("sent a frame past the limit of {} MiB", frame_limit_ / limits::mib));
  };
  os::Poller poller({});
  while (true) {
    std::unique_lock lock(mutex_);
    if (!fault_.empty()) return;
    if (closing_) flush();
    if (closing_ && !blocked_) child_->close_input();
    std::array fds{pollfd{alarm_.fd(), POLLIN, 0},
                   pollfd{blocked_ ? child_->input_fd() : -1, POLLOUT, 0}};
    const Deadline deadline = exit_deadline_.value_or(never);
    lock.unlock();
    if (!child_->pump(poller, deadline, lines_, take, fds)) return;
    const auto& [alarm, writable] = fds;
    if (alarm.revents != 0) run_timers();
    lock.lock();
    if (alarm.revents != 0 || writable.revents != 0) flush();
  }
}

void ExtensionProcess::run_timers() {
  std::unique_lock lock(mutex_);
  while (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
    const auto timer = timers_.extract(timers_.begin());
    lock.unlock();
    timer.mapped()();
    lock.lock();
  }
  alarm_.set(alarm_at_ = timers_.empty() ? never : timers_.begin()->first);
}

/// Ends the process and returns why it ended. After a fault, returns at once and leaves the process
/// to be ended later, so that callers are not kept waiting.
std::string ExtensionProcess::finish() {
  std::unique_lock lock(mutex_);
  if (!fault_.empty()) return fault_;
  const Deadline deadline = exit_deadline_.value_or(after(grace_after_hangup));
  const bool expected = closing_;
  exit_deadline_ = deadline;
  child_->close_input();
  lock.unlock();
  const std::optional<std::string> exit = child_->end(deadline);
  if (expected && !exit) log_.note("it did not exit after `shutdown`, and was ended");
  return expected ? "" : exit.value_or("closed its input or its output");
}

}  // namespace rein::extensions
