#include "workspace/remote/command_relay.hpp"

#include <fcntl.h>

#include <utility>

#include "base/limits.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace rein::remote {

OutputSink keep_errors(std::string& errors) {
  return [&errors](std::string_view bytes) {
    errors = cut_start(errors.append(bytes), 1000);
    return true;
  };
}

CommandRelay::CommandRelay(Program client, std::string_view nonce, OutputSink sink)
    : sink_(std::move(sink)),
      reader_(nonce),
      input_(client.terminal < 0 ? -1 : fcntl(client.terminal, F_DUPFD_CLOEXEC, 0)),
      thread_([this, client = std::move(client)](const std::stop_token& stop) mutable {
        client.terminal = input_.get();
        std::string errors;
        const auto collect = [&](std::string_view bytes) {
          take(bytes, stop);
          return true;
        };
        const auto exit = os::run(client, collect, stop, keep_errors(errors));
        const std::scoped_lock lock(mutex_);
        ended_ = exit ? Result<CommandEnd>({reader_.status(), exit->code, errors})
                      : std::unexpected(exit.error());
        changed_.notify_all();
      }) {}

void CommandRelay::take(std::string_view bytes, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  // A slow sink holds the command up, as a pipe would.
  changed_.wait(lock, stop, [&] { return !followed_ || unread_.size() < 64 * limits::kib; });
  const std::string text = reader_.feed(bytes);
  if (followed_) unread_ += text;
  changed_.notify_all();
}

void CommandRelay::pass_on(std::unique_lock<std::mutex> lock) {
  const std::string text = std::exchange(unread_, {});
  changed_.notify_all();
  lock.unlock();
  if (!refused_ && !text.empty()) refused_ = !sink_(text);
}

bool CommandRelay::follow(const std::stop_token& stop, Duration limit, Until until,
                          bool or_refused) {
  const Deadline deadline = after(limit);
  const auto reached = [&] { return ended_ || (until == Until::answered && reader_.status()); };
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, deadline, [&] { return reached() || !unread_.empty(); });
    const bool over = reached();
    pass_on(std::move(lock));
    if (over || (or_refused && refused_)) return true;
    if (stop.stop_requested() || Clock::now() >= deadline) return false;
  }
}

Result<CommandRelay::CommandEnd> CommandRelay::detach() {
  std::unique_lock lock(mutex_);
  followed_ = false;
  Result<CommandEnd> outcome = ended_.value_or(CommandEnd{reader_.status()});
  pass_on(std::move(lock));
  sink_ = {};
  return outcome;
}

void CommandRelay::drop_output() {
  const std::scoped_lock lock(mutex_);
  followed_ = false;
  changed_.notify_all();
}

bool CommandRelay::ends_within(Duration limit) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, limit, [&] { return ended_.has_value(); });
}

}  // namespace rein::remote
