#include "workspace/change_recorder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/files.hpp"

namespace rein::workspace {

class ChangeRecorder::OpenTrial final : public Trial {
 public:
  explicit OpenTrial(ChangeRecorder& recorder)
      : recorder_(recorder), earlier_programs_(recorder.trap_->programs()) {
    const std::scoped_lock lock(recorder_.mutex_);
    log_ = recorder_.logs_.emplace(recorder_.logs_.end(), recorder_.options_.store);
  }
  OpenTrial(const OpenTrial&) = delete;
  OpenTrial& operator=(const OpenTrial&) = delete;
  ~OpenTrial() override {
    const std::scoped_lock lock(recorder_.mutex_);
    recorder_.logs_.erase(log_);
  }

  Result<std::vector<FileChange>> changes() override {
    const std::scoped_lock lock(recorder_.mutex_);
    return log_->changes();
  }

  Result<std::vector<std::string>> discard() override {
    recorder_.trap_->kill_since(earlier_programs_);
    const std::scoped_lock lock(recorder_.mutex_);
    const std::vector<std::string> paths = log_->paths();
    auto left = log_->restore();
    // To the trials around this one, restoring is one more of the agent's changes.
    for (auto outer = recorder_.logs_.begin(); left && outer != log_; ++outer)
      for (const std::string& path : paths)
        if (std::ranges::count(*left, path) == 0) outer->adopt_current_state(path);
    return left;
  }

 private:
  ChangeRecorder& recorder_;
  std::size_t earlier_programs_;
  std::list<ChangeLog>::iterator log_;
};

Result<std::unique_ptr<Trial>> ChangeRecorder::begin_trial(Workspace& workspace) {
  if (!trap_) {
    folders_ = options_.folders();
    trap_ = REIN_TRY(os::WriteTrap::start(std::bind_front(&ChangeRecorder::before_write, this)));
  }
  auto trial = std::make_unique<OpenTrial>(*this);
  if (trap_works_) return trial;
  std::string said;
  const auto exit =
      workspace.run({.argv = {"sh", "-c", ": >/dev/null"}, .timeout = std::chrono::seconds(10)},
                    [&](std::string_view bytes) { return !said.append(bytes).empty(); }, {});
  trap_works_ = exit && exit->ok();
  if (trap_works_) return trial;
  return fail(fmt::format("this system does not let rein record what a command changes ({})",
                          exit ? excerpt(said, 200) : exit.error().message),
              "That needs Linux 5.6, kernel.yama.ptrace_scope below 2, and no other seccomp "
              "supervisor around rein.");
}

bool ChangeRecorder::covers(const std::string& path) const {
  const auto holds = [&](const std::string& folder) { return is_within(path, folder); };
  return std::ranges::any_of(folders_, holds) && std::ranges::none_of(options_.excluded, holds);
}

Result<> ChangeRecorder::before_write(const os::WriteTrap::Write& write) {
  const std::scoped_lock lock(mutex_);
  // A move across the project's edge is recorded on both sides: discarding only the inner half
  // would delete the one copy of a file that was moved in.
  if (!covers(write.path) && !covers(write.source)) return {};
  for (ChangeLog& log : logs_)
    if (write.times_only)
      log.expect_change(write.path);
    else
      REIN_TRY(write.source.empty() ? log.save(write.path)
                                    : log.save_move(write.source, write.path));
  return {};
}

bool ChangeRecorder::begin_work() {
  const std::scoped_lock lock(mutex_);
  if (!logs_.empty()) ++working_;
  return !logs_.empty();
}

void ChangeRecorder::end_work() {
  const std::scoped_lock lock(mutex_);
  if (--working_ == 0)
    for (ChangeLog& log : logs_) log.settle();
}

Result<Exit> ChangeRecorder::run(Program program,
                                 const std::function<Result<Exit>(const Program&)>& start) {
  // A program on a terminal is a person's.
  if (program.terminal >= 0 || !begin_work()) return start(program);
  program.write_trap = trap_->socket();
  auto exit = start(program);
  end_work();
  return exit;
}

Result<> ChangeRecorder::write(const std::string& path, const std::function<Result<>()>& change) {
  if (!begin_work()) return change();
  Result<> done = before_write({path});
  for (std::string folder = os::parent_of(path); done && !os::exists(folder);
       folder = os::parent_of(folder))
    done = before_write({folder});
  if (done) done = change();
  end_work();
  return done;
}

}  // namespace rein::workspace
