#include "base/os/spawned_programs.hpp"

#include "base/combined_stop_token.hpp"
#include "base/os/child_log.hpp"
#include "base/os/socket.hpp"

namespace rein::os {

class SpawnedPrograms::Handle final : public RunningProgram {
 public:
  /// Call it with the owner's mutex held.
  Handle(SpawnedPrograms& owner, Program program, std::pair<Fd, Fd> sockets)
      : ours_(std::move(sockets.first)), theirs_(std::move(sockets.second)) {
    program.terminal = theirs_.get();
    thread_ = std::jthread([this, &owner, program = std::move(program),
                            closing = owner.closing_.get_token()](const std::stop_token& stop) {
      run(owner.run_, program, CombinedStopToken(stop, closing).token());
      const std::scoped_lock lock(owner.mutex_);
      --owner.running_;
      owner.idle_.notify_all();
    });
    ++owner.running_;
  }

  Result<> write(std::string_view bytes, Deadline deadline, const std::stop_token& stop) override {
    Poller poller(stop);
    if (send_all(ours_, bytes, poller, deadline)) return {};
    return failure("read its input", deadline, stop);
  }

  Result<std::string> read(Deadline deadline, const std::stop_token& stop) override {
    Poller poller(stop);
    std::string bytes;
    while (bytes.empty())
      if (!receive_more(ours_, bytes, poller, deadline)) return failure("answer", deadline, stop);
    return bytes;
  }

  void end(Duration grace) override {
    shutdown(ours_.get(), SHUT_WR);
    std::unique_lock lock(mutex_);
    const auto has_ended = [this] { return outcome_.has_value(); };
    if (ended_.wait_for(lock, grace, has_ended)) return;
    thread_.request_stop();
    ended_.wait(lock, has_ended);
  }

 private:
  void run(const Run& runner, const Program& program, const std::stop_token& stop) {
    StderrTail errors;
    const auto keep_tail = [&](std::string_view bytes) {
      errors.add(bytes);
      return true;
    };
    const auto exit = catching([&] { return runner(program, keep_tail, stop); });
    const std::scoped_lock lock(mutex_);
    if (!exit)
      outcome_ = exit.error().text();
    else if (exit->kind == Exit::Kind::exited)
      outcome_ = fmt::format("{} {}", program.argv.front(), errors.describe_exit(exit->code));
    else
      outcome_ = program.argv.front() + " was shut down";
    // Unlike `close`, this ends the stream even if another process still holds the descriptor.
    shutdown(theirs_.get(), SHUT_RDWR);
    ended_.notify_all();
  }

  std::unexpected<Error> failure(std::string_view action, Deadline deadline,
                                 const std::stop_token& stop) {
    if (stop.stop_requested()) return cancelled();
    const std::scoped_lock lock(mutex_);
    if (!outcome_ && Clock::now() >= deadline)
      return fail(fmt::format("the program did not {} in time", action), {}, Cause::timed_out);
    return fail(outcome_.value_or("the program has closed its stream"), {}, Cause::unreachable);
  }

  Fd ours_;
  Fd theirs_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::optional<std::string> outcome_;  ///< Says why the program ended, once it has.
  std::jthread thread_;
};

Result<std::unique_ptr<RunningProgram>> SpawnedPrograms::start(Program program) {
  auto sockets = REIN_TRY(socket_pair());
  const std::scoped_lock lock(mutex_);
  return std::make_unique<Handle>(*this, std::move(program), std::move(sockets));
}

void SpawnedPrograms::end_all() {
  std::unique_lock lock(mutex_);
  closing_.request_stop();
  idle_.wait(lock, [this] { return running_ == 0; });
  closing_ = {};
}

}  // namespace rein::os
