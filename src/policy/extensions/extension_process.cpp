#include "policy/extensions/extension_process.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>

#include "api/frame_line.hpp"
#include "base/text.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;

constexpr auto prompt_reply = 150us;
constexpr Duration linger = 10ms;
constexpr std::size_t most_lingering = 64;
constexpr Duration write_timeout = 5s;
constexpr Duration grace_after_shutdown = 2s;
constexpr Duration grace_after_hangup = 1s;

}  // namespace

ExtensionProcess::Exchange::Exchange(ExtensionProcess& link, json::Object frame) : link_(link) {
  std::unique_lock lock(link.mutex_);
  frame["id"] = id_ = std::to_string(++link.requests_);
  lock.unlock();
  std::string line = json::dump(json::Value(std::move(frame))) + '\n';
  lock.lock();
  // Cutting it would have the extension judge something else than what is meant.
  too_large_ = line.size() >= link.most_in_frame_;
  if (too_large_) return;
  link.exchanges_[id_] = this;
  link.enqueue(QueuedMessage::of(std::move(line)));
  link.flush();
  if (!link.blocked_) return;
  const std::uint64_t place = link.outgoing_.pushed();
  lock.unlock();
  link.at(after(write_timeout), [&link, place] {
    const std::scoped_lock later(link.mutex_);
    if (link.outgoing_.delivered() < place) link.fail_with("has stopped reading");
  });
}

Result<json::Value> ExtensionProcess::Exchange::next(Deadline deadline,
                                                     const std::stop_token& stop) {
  if (too_large_) return fail("cannot be sent so much in one frame");
  // Most guards answer sooner than this thread would fall asleep and wake again.
  for (const auto until = Clock::now() + prompt_reply; !answered_ && Clock::now() < until;)
    std::this_thread::yield();
  std::unique_lock lock(link_.mutex_);
  link_.arrived_.wait_until(lock, stop, deadline, [&] { return !frames_.empty() || link_.ended_; });
  if (!frames_.empty()) {
    json::Value frame = std::move(frames_.front());
    frames_.pop_front();
    return frame;
  }
  if (stop.stop_requested()) return cancelled();
  if (!link_.ended_) return fail("did not answer in time", {}, Cause::timed_out);
  return fail(link_.fault_.empty() ? "was shut down" : link_.fault_, {}, Cause::unreachable);
}

std::deque<json::Value> ExtensionProcess::Exchange::close() {
  const std::scoped_lock lock(link_.mutex_);
  link_.exchanges_.erase(id_);
  return std::move(frames_);
}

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

void ExtensionProcess::post(QueuedMessage queued) {
  const std::scoped_lock lock(mutex_);
  enqueue(std::move(queued));
  // Whether the queue overflows must depend on the reader, not on when this link's thread next
  // runs.
  if (outgoing_.waiting() >= most_lingering) return flush();
  if (!blocked_ && !ended_) wake_by(after(linger));
}

bool ExtensionProcess::deliver(std::string_view id, json::Value frame) {
  {
    const std::scoped_lock lock(mutex_);
    const auto found = exchanges_.find(id);
    if (found == exchanges_.end()) return false;
    found->second->frames_.push_back(std::move(frame));
    found->second->answered_ = true;
  }
  arrived_.notify_all();
  return true;
}

void ExtensionProcess::at(Deadline when, std::function<void()> act) {
  const std::scoped_lock lock(mutex_);
  timers_.emplace(when, std::move(act));
  wake_by(when);
}

void ExtensionProcess::raise_limits() {
  lines_.set_limit(limits::transform_frame);
  const std::scoped_lock lock(mutex_);
  most_in_frame_ = limits::transform_frame;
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
      QueuedMessage::of("{\"type\":\"shutdown\"}\n"));  // If not, its input's end tells it.
  closing_ = true;
  gone_by_ = after(grace_after_shutdown);
  wake_by(Clock::now());
}

void ExtensionProcess::enqueue(QueuedMessage queued) {
  if (ended_ || gone_by_ || outgoing_.push(std::move(queued))) return;
  fail_with(fmt::format("has stopped reading, and its queue of {} frames or {} MiB is full",
                        limits::event_backlog, limits::queued_bytes / limits::mib));
}

void ExtensionProcess::flush() {
  if (!child_ || !child_->input) return;
  const bool was_blocked = std::exchange(blocked_, false);
  for (std::string_view bytes = outgoing_.next(); !bytes.empty(); bytes = outgoing_.next()) {
    const ssize_t size = write(child_->input.get(), bytes.data(), bytes.size());
    if (size >= 0) outgoing_.written(static_cast<std::size_t>(size));
    if (size >= 0 || errno == EINTR) continue;
    blocked_ = errno == EAGAIN;
    // A process that hung up is most likely dying, and may still have something to say.
    if (!blocked_ && !gone_by_) gone_by_ = after(grace_after_hangup);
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
  auto errors = os::make_pipe();
  if (!errors) return "did not start: " + errors.error().message;
  auto child = os::Child::start(program, errors->write);
  errors->write.close();
  errors_ = std::move(errors->read);
  if (!child) return "did not start: " + child.error().message;
  {
    const std::scoped_lock lock(mutex_);
    child_ = std::move(*child);
  }
  pump();
  return part();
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
  // First, so that whoever waits finds the extension gone when they wake.
  handlers_.ended(why);
  std::unique_lock lock(mutex_);
  ended_ = true;
  outgoing_ = {};
  timers_.clear();
  const auto ending = std::move(child_);
  lock.unlock();
  arrived_.notify_all();
}

void ExtensionProcess::pump() {
  os::Poller poller({});
  while (true) {
    std::unique_lock lock(mutex_);
    if (!fault_.empty()) return;
    if (closing_) flush();
    if (closing_ && !blocked_) child_->input.close();
    std::array fds{pollfd{child_->output.get(), POLLIN, 0}, pollfd{child_->exited(), POLLIN, 0},
                   pollfd{alarm_.fd(), POLLIN, 0},
                   pollfd{blocked_ ? child_->input.get() : -1, POLLOUT, 0},
                   pollfd{errors_.get(), POLLIN, 0}};
    const Deadline deadline = gone_by_.value_or(never);
    lock.unlock();
    if (poller.wait(fds, deadline) != os::Poller::Outcome::ready) return;
    const auto& [readable, exited, rang, writable, complained] = fds;
    if (complained.revents != 0) read_errors();
    if (readable.revents != 0 ? !read_some() : exited.revents != 0) return;
    if (rang.revents != 0) run_timers();
    lock.lock();
    if (rang.revents != 0 || writable.revents != 0) flush();
  }
}

/// Takes what has come, which the log keeps only up to its limit.
void ExtensionProcess::read_errors() {
  const auto take = [this](std::string_view bytes) {
    log_.append(bytes);
    last_errors_.add(bytes);
  };
  pollfd waiting{errors_.get(), POLLIN, 0};
  for (int reads = 0; reads < 16 && errors_ && poll(&waiting, 1, 0) > 0; ++reads)
    if (!os::read_some(errors_.get(), take)) errors_.close();
}

/// Returns false at the end of its output.
bool ExtensionProcess::read_some() {
  bool too_large = false;
  const auto take = [&](std::optional<std::string_view> line) {
    too_large = too_large || !line;
    if (!too_large) handlers_.received(*line);
  };
  const bool open = os::read_some(child_->output.get(),
                                  [&](std::string_view bytes) { lines_.feed(bytes, take); });
  if (!open) lines_.finish(take);
  if (too_large)
    disconnect(fmt::format("sent a frame past the limit of {} MiB", most_in_frame_ / limits::mib));
  return open;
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

/// Says why it ended. After a fault nobody waits for the process, so that is ended later.
std::string ExtensionProcess::part() {
  std::unique_lock lock(mutex_);
  if (!fault_.empty()) return fault_;
  const Deadline patience = gone_by_.value_or(after(grace_after_hangup));
  const bool expected = closing_;
  gone_by_ = patience;
  child_->input.close();
  lock.unlock();
  const std::optional<int> code = child_->end(patience);
  read_errors();
  if (expected && !code) log_.note("it did not exit after `shutdown`, and was ended");
  if (expected) return {};
  if (!code) return "closed its input or its output";
  const std::string said = last_errors_.line();
  return fmt::format("exited with code {}{}", *code,
                     said.empty() ? "" : fmt::format(" ({})", said));
}

}  // namespace rein::extensions
