#include "workspace/changes/change_recorder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "workspace/changes/restore.hpp"

namespace rein::workspace {
namespace {

using Write = os::WriteTrap::Write;
using TrapSource = os::WriteTrap::Source;

PathState state_of(const PathVersion& version, Result<std::string> content) {
  const bool is_file = version.kind() == PathState::Kind::file;
  return {version.kind(), version.mode & ALLPERMS, is_file ? version.size : 0,
          version.has_content() ? std::move(content).value_or("") : ""};
}

}  // namespace

class ChangeRecorder::OpenTrial final : public Trial {
 public:
  explicit OpenTrial(ChangeRecorder& recorder)
      : recorder_(recorder), earlier_programs_(recorder.trap_->programs()) {
    const std::scoped_lock lock(recorder_.mutex_);
    log_ = recorder_.trials_.insert(recorder_.trials_.end(), empty_log());
  }
  OpenTrial(const OpenTrial&) = delete;
  OpenTrial& operator=(const OpenTrial&) = delete;
  ~OpenTrial() override {
    const std::scoped_lock lock(recorder_.mutex_);
    recorder_.trials_.erase(log_);
  }

  Result<std::vector<FileChange>> changes() override {
    const std::scoped_lock lock(recorder_.mutex_);
    std::vector<FileChange> all;
    for (const auto& [path, change] : log_->changes())
      if (const PathVersion now = log_->examine(path); !log_->holds(path, now, change.before))
        all.push_back({path,
                       state_of(change.before, log_->packs().read(change.before, limits::mib)),
                       state_of(now, content_of(path, now, limits::mib))});
    return all;
  }

  Result<std::vector<std::string>> discard() override {
    recorder_.trap_->kill_since(earlier_programs_);
    const auto held = recorder_.lock();
    Restoration wanted;
    for (const auto& [path, change] : log_->changes())
      if (const PathVersion now = log_->examine(path);
          change.is_real() && !same_content(change.before, now) &&
          !is_new_git_object(*log_, path) &&
          (change.shared || (change.settled && now.exists() && change.was_edited(now))))
        wanted.kept.insert(path);
    const auto restored = restore(*log_, wanted);
    // Every log counts the restore as one more change by the agent.
    for (const auto& [path, change] : log_->changes())
      if ((change.is_real() || (restored && restored->written.contains(path))) &&
          !wanted.kept.contains(path))
        for (ChangeLog* log : recorder_.logs()) log->adopt_current_state(path);
    recorder_.watch_.clear();
    if (!restored) return std::unexpected(restored.error());
    wanted.kept.insert(restored->left.begin(), restored->left.end());
    *log_ = empty_log();
    return std::vector(wanted.kept.begin(), wanted.kept.end());
  }

 private:
  [[nodiscard]] ChangeLog empty_log() const {
    return {PackFiles(recorder_.options_.store), {.root = recorder_.options_.root}};
  }

  ChangeRecorder& recorder_;
  std::size_t earlier_programs_;
  std::list<ChangeLog>::iterator log_;
};

void ChangeRecorder::record_turn(ChangeLog* log, Permit permit) {
  const std::scoped_lock lock(mutex_);
  note_other_writers();
  turn_ = log;
  permit_ = std::move(permit);
}

Result<> ChangeRecorder::check_trap(Workspace& workspace) {
  const auto check = [&]() -> Result<> {
    auto trap =
        REIN_TRY(os::WriteTrap::start({std::bind_front(&ChangeRecorder::on_trapped, this),
                                       std::bind_front(&ChangeRecorder::on_connect, this)}));
    std::string said;
    const auto exit =
        workspace.run({.argv = {"sh", "-c", ": >/dev/null"},
                       .timeout = std::chrono::seconds(10),
                       .write_trap = trap->socket(TrapSource::host)},
                      [&](std::string_view bytes) { return !said.append(bytes).empty(); }, {});
    if (!exit || !exit->ok())
      return fail(fmt::format("this system does not let rein record what a command changes ({})",
                              exit ? excerpt(said, 200) : exit.error().message),
                  "That needs Linux 5.6, kernel.yama.ptrace_scope below 2, and no other seccomp "
                  "supervisor around rein.");
    const std::scoped_lock lock(mutex_);
    trap_ = std::move(trap);
    has_trap_ = true;
    return {};
  };
  std::call_once(checked_, [&] { trap_works_ = check(); });
  return trap_works_;
}

void ChangeRecorder::supervise(os::WriteTrap::WriteHandlers handlers) {
  const std::scoped_lock lock(supervisor_mutex_);
  supervisor_ = std::move(handlers);
}

std::size_t ChangeRecorder::commands_alive() const { return has_trap_ ? trap_->alive() : 0; }

void ChangeRecorder::forget_folders() {
  const std::scoped_lock lock(mutex_);
  folders_.clear();
}

std::vector<std::string> ChangeRecorder::removed_in_turn() {
  const std::scoped_lock lock(mutex_);
  if (turn_ == nullptr) return {};
  std::set<std::string> gone;
  std::vector<std::string> topmost;
  for (const auto& [path, change] : turn_->changes()) {
    if (!change.before.exists() || path.contains("/.git/") || turn_->examine(path).exists())
      continue;
    if (!gone.contains(os::parent_of(path))) topmost.push_back(path);
    gone.insert(path);
  }
  return topmost;
}

std::vector<std::string> ChangeRecorder::only_own_changes(std::vector<std::string> found,
                                                          WallTime from) {
  const std::scoped_lock lock(mutex_);
  if (turn_ == nullptr || !trap_) return found;
  std::erase_if(found, [&](const std::string& path) { return !turn_->changes().contains(path); });
  for (const auto& [path, change] : turn_->changes())
    if (struct stat now{}; change.before.kind() == PathState::Kind::file && change.is_real() &&
                           !path.contains("/.git/") && lstat(path.c_str(), &now) == 0 &&
                           wall_time(now.st_ctim) >= from && is_within(path, options_.root) &&
                           !is_build_output(path.substr(options_.root.size() + 1)))
      found.push_back(path);
  return found;
}

Result<std::unique_ptr<Trial>> ChangeRecorder::begin_trial(Workspace& workspace) {
  REIN_TRY(check_trap(workspace));
  return std::make_unique<OpenTrial>(*this);
}

bool ChangeRecorder::covers(const std::string& path) {
  if (folders_.empty()) folders_ = options_.folders();
  const auto holds = [&](const std::string& folder) { return is_within(path, folder); };
  return std::ranges::any_of(folders_, holds) && std::ranges::none_of(options_.excluded, holds);
}

std::vector<ChangeLog*> ChangeRecorder::logs() {
  std::vector<ChangeLog*> all;
  if (turn_ != nullptr) all.push_back(turn_);
  for (ChangeLog& log : trials_) all.push_back(&log);
  return all;
}

Result<> ChangeRecorder::save(const Write& write) {
  // A move across the project's edge is recorded on both sides: restoring only the inner half
  // would delete the one copy of a file that was moved in.
  if (!covers(write.path) && !covers(write.source)) return {};
  for (ChangeLog* log : logs()) {
    const auto attempt = [&](bool best_effort) {
      return write.source.empty() ? log->save(write.path, best_effort)
                                  : log->save_move(write.source, write.path, best_effort);
    };
    if (write.kind == Write::Kind::set_times) {
      log->expect_change(write.path);
    } else if (auto saved = attempt(false); !saved) {
      if (log != turn_ || !questions_.measure([&] { return permit_(saved.error()); })) return saved;
      REIN_TRY(attempt(true));
    }
  }
  return {};
}

void ChangeRecorder::on_connect(int port) {
  const std::scoped_lock lock(supervisor_mutex_);
  if (supervisor_.connect_to_loopback) supervisor_.connect_to_loopback(port);
}

Result<os::WriteTrap::Outcome> ChangeRecorder::on_trapped(const Write& write) {
  if (const std::scoped_lock supervised(supervisor_mutex_);
      write.from != TrapSource::host && supervisor_.write)
    if (auto outcome = supervisor_.write(write); !outcome || !outcome->runs()) return outcome;
  REIN_TRY(record(write));
  return {};
}

Result<> ChangeRecorder::record(const Write& write) {
  if (write.path.empty() || write.from == TrapSource::terminal) return {};
  const std::scoped_lock lock(mutex_);
  note_other_writers();
  REIN_TRY(save(write));
  if (working_ == 0 || logs().empty() || !covers(write.path)) return {};
  watch_.watch(write.path);
  if (write.kind == Write::Kind::open) watch_.announce_write(write.path);
  if (write.kind == Write::Kind::rename) watch_.announce_rename(write.source, write.path);
  return {};
}

void ChangeRecorder::note_other_writers() {
  for (const std::string& path : watch_.unannounced())
    if (!writing_.contains(path))
      for (ChangeLog* log : logs()) log->mark_shared(path);
}

std::unique_lock<std::mutex> ChangeRecorder::lock() {
  std::unique_lock held(mutex_);
  note_other_writers();
  return held;
}

void ChangeRecorder::end_work() {
  note_other_writers();
  if (--working_ > 0) return;
  watch_.clear();
  for (ChangeLog* log : logs()) log->settle();
}

Result<Exit> ChangeRecorder::run(Program program, bool sandboxed,
                                 const std::function<Result<Exit>(const Program&)>& start) {
  std::unique_lock lock(mutex_);
  // A program on a terminal is run by the user, so it is not recorded.
  const bool records = trap_ && program.terminal < 0 && (sandboxed || !trials_.empty());
  if (records) {
    program.write_trap = trap_->socket(sandboxed ? TrapSource::sandbox : TrapSource::host);
    ++working_;
  } else if (trap_ && sandboxed) {
    program.write_trap = trap_->socket(TrapSource::terminal);
  }
  lock.unlock();
  auto exit = start(program);
  if (!records) return exit;
  lock.lock();
  end_work();
  return exit;
}

Result<> ChangeRecorder::begin_write(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (logs().empty()) return {};
  note_other_writers();
  REIN_TRY(save({path}));
  for (std::string folder = os::parent_of(path); !os::exists(folder);
       folder = os::parent_of(folder))
    REIN_TRY(save({folder}));
  writing_.insert(path);
  return {};
}

void ChangeRecorder::end_write(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  note_other_writers();
  if (const auto one = writing_.find(path); one != writing_.end()) writing_.erase(one);
  if (working_ > 0 && covers(path)) watch_.watch(path);
  for (ChangeLog* log : logs())
    for (std::string one = path; one.size() > 1 && log->changes().contains(one);
         one = os::parent_of(one))
      log->adopt_current_state(one);
}

void ChangeRecorder::note_unsaved(const std::string& path, const PathVersion& on_disk,
                                  std::string_view unsaved) {
  const std::scoped_lock lock(mutex_);
  if (turn_ == nullptr || !turn_->changes().contains(path)) return;
  Change change = turn_->changes().at(path);
  PathVersion typed = on_disk;
  if (!typed.exists()) typed = {.mode = S_IFREG | 0644, .owner = geteuid(), .group = getegid()};
  // No file had this content, so no file's times may be taken for it.
  typed.modified = typed.changed =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  add_digest(typed, path, unsaved);
  if (same_stamp(change.before, on_disk) &&
      turn_->packs().add(typed, unsaved, CopyPriority::original))
    change.before = std::move(typed);
  else
    change.shared = true;
  // If the line cannot be stored now, sealing the log stores it or reports the error.
  std::ignore = turn_->put(path, std::move(change));
}

Result<> ChangeRecorder::write(const std::string& path, const std::function<Result<>()>& change) {
  REIN_TRY(begin_write(path));
  auto done = change();
  end_write(path);
  return done;
}

}  // namespace rein::workspace
