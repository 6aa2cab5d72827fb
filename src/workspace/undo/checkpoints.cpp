#include "workspace/undo/checkpoints.hpp"

#include <algorithm>
#include <mutex>

#include "base/os/helper_process.hpp"
#include "base/random_id.hpp"
#include "config/folders.hpp"
#include "workspace/undo/apply_turns.hpp"
#include "workspace/undo/call_changes.hpp"
#include "workspace/undo/log_store.hpp"
#include "workspace/undo/project_scan.hpp"
#include "workspace/undo/v1_snapshots.hpp"

namespace rein::undo {
namespace {

using Recording = Workspace::Recording;
using workspace::ChangeLog;
using workspace::PathVersion;

class LoggedCheckpoints final : public Checkpoints {
 public:
  LoggedCheckpoints(CheckpointOptions options, Workspace& workspace)
      : options_(std::move(options)), workspace_(workspace), recorder_(*options_.recorder) {}
  LoggedCheckpoints(const LoggedCheckpoints&) = delete;
  LoggedCheckpoints& operator=(const LoggedCheckpoints&) = delete;
  ~LoggedCheckpoints() override { recorder_.record_turn(nullptr); }

  std::string open(Permit permit) override {
    const std::scoped_lock lock(mutex_);
    std::string id = random_id(12);
    std::unique_ptr<ChangeLog> next;
    {
      const auto held = recorder_.lock();
      store().pin({});
      next = store_->create(id, [this](const std::string& path, const PathVersion& version) {
        const auto known = written_.find(path);
        return known != written_.end() && same_stamp(known->second, version);
      });
      next->observe([this](const std::string& path, bool known) {
        if (watched_.empty()) return;
        if (!known) return note_change(path, nullptr);
        const PathVersion now = workspace::stamp_of(path);
        const DiffSide current{now, [&] { return content_of(path, now, now.size); }};
        note_change(path, &current);
      });
    }
    std::ignore = switch_to(std::move(next), std::move(permit));
    return id;
  }

  Result<> before_change(const Effect& effect, const std::stop_token& stop) override {
    if (is_local_write(effect)) return recorder_.begin_write(effect.subject);
    if (!needs_scan(effect)) return {};
    const std::scoped_lock lock(mutex_);
    Result<> copied;
    if (!log_) return {};
    if (!std::exchange(scanning_, true)) {
      const auto held = recorder_.lock();
      copied = scan_->begin(*log_, stop);
    }
    // Do not ask for an MCP server or an extension: it mostly works elsewhere, and was approved
    // separately.
    if (!copied && !effect.foreign && !effect.on_host && !partial_copy_allowed_) {
      partial_copy_allowed_ = permit_(copied.error());
      scanning_ = partial_copy_allowed_;
      if (!partial_copy_allowed_) return copied;
    }
    ++untraced_calls_;
    return {};
  }

  Result<> after_change(const Effect& effect) override {
    if (is_local_write(effect)) recorder_.end_write(effect.subject);
    if (effect.lingers || !needs_scan(effect)) return {};
    const std::scoped_lock lock(mutex_);
    if (untraced_calls_ > 0) --untraced_calls_;
    return untraced_calls_ == 0 ? finish_scan() : Result<>();
  }

  std::unique_ptr<ChangeWatch> watch() override { return std::make_unique<Watch>(*this); }

  Result<> flush() override {
    const std::scoped_lock lock(mutex_);
    return seal();
  }

  Result<> close() override {
    const std::scoped_lock lock(mutex_);
    return switch_to(nullptr, {});
  }

  Result<Restored> restore(std::span<const TurnChanges> steps,
                           const Questions& questions) override {
    const std::scoped_lock lock(mutex_);
    return apply_turns(REIN_TRY(load(steps)), options_.root, questions);
  }

  Result<std::string> diff(std::span<const TurnChanges> steps,
                           const std::function<bool(const std::string&)>& hidden) override {
    const std::scoped_lock lock(mutex_);
    std::unique_lock held = recorder_.lock();
    const std::vector<LoadedStep> loaded = REIN_TRY(load(steps));
    held.unlock();
    return diff_since(loaded, options_.root, hidden);
  }

 private:
  class Watch final : public ChangeWatch {
   public:
    explicit Watch(LoggedCheckpoints& owner) : owner_(owner), changes_(owner.options_.root) {
      const auto held = owner_.recorder_.lock();
      owner_.watched_.push_back(&changes_);
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() override { stop(); }

    std::string finish(const IsHidden& hidden) override {
      const std::scoped_lock lock(owner_.mutex_);  // Keeps the log from being replaced.
      stop();
      return changes_.diff(std::bind_front(&LoggedCheckpoints::saved_copy, &owner_), hidden);
    }

   private:
    void stop() {
      const auto held = owner_.recorder_.lock();
      std::erase(owner_.watched_, &changes_);
    }

    LoggedCheckpoints& owner_;
    CallChanges changes_;
  };

  /// Needs the recorder's lock held.
  void note_change(const std::string& path, const DiffSide* current) {
    for (CallChanges* changes : watched_) changes->note(path, current);
  }

  /// An editor, a container's shell or a hook may do the writing for a file tool.
  bool is_local_write(const Effect& effect) {
    return effect.kind == Effect::Kind::write &&
           (!workspace_.is_remote() || workspace_.recording() == Recording::untraced);
  }

  bool needs_scan(const Effect& effect) {
    return effect.kind != Effect::Kind::write &&
           (effect.unsandboxed || effect.foreign || effect.on_host || effect.confined ||
            workspace_.recording() == Recording::untraced);
  }

  // The following functions need `mutex_` held.

  /// If the log refused a path, the change did not happen, so the path is as it was.
  DiffSide saved_copy(const std::string& path) {
    const auto held = recorder_.lock();
    if (!log_ || !log_->changes().contains(path)) {
      const PathVersion now = workspace::stamp_of(path);
      return {now, [path, now] { return content_of(path, now, now.size); }};
    }
    const PathVersion old = log_->changes().at(path).before;
    return {old, [this, old] {
              const auto reading = recorder_.lock();
              return log_->packs().read(old, old.size);
            }};
  }

  LogStore& store() {
    if (store_) return *store_;
    if (options_.folder.empty())
      if (auto made = os::TemporaryFolder::make()) {
        options_.folder = temporary_.emplace(std::move(*made)).path;
        options_.own.push_back(options_.folder);
      }
    store_.emplace(folder_of_version(2), options_.root, options_.most_bytes);
    if (!options_.folder.empty()) store_->remove_idle_neighbours();
    scan_.emplace(ProjectScan::ScanOptions{
        options_.root, [this] { return scanned_folders(); }, options_.own, store_->folder(),
        options_.most_bytes,
        [this](const std::string& path, const DiffSide& before) {
          note_change(path, log_->changes().contains(path) ? &before : nullptr);
        }});
    return *store_;
  }

  /// The recorder's folders. Of a repository above the project, which may be as large as the home
  /// folder, this takes only git's own.
  [[nodiscard]] std::vector<std::string> scanned_folders() const {
    std::vector<std::string> folders = recorder_.folders();
    const std::string top = config::repository_root(options_.root);
    if (const auto above = std::ranges::find(folders, top);
        above != folders.end() && top != options_.root)
      *above += "/.git";
    return folders;
  }

  [[nodiscard]] std::string folder_of_version(int version) const {
    // With no folder, storing anything must fail.
    return fmt::format("{}/v{}-{}", options_.folder.empty() ? "/dev/null" : options_.folder,
                       version, fingerprint(options_.root));
  }

  Result<> finish_scan() {
    const auto held = recorder_.lock();
    return std::exchange(scanning_, false) ? scan_->finish(*log_) : Result<>();
  }

  Result<> seal() {
    if (!log_) return {};
    untraced_calls_ = 0;
    auto scanned = finish_scan();
    const auto held = recorder_.lock();
    REIN_TRY(log_->seal());
    return scanned;
  }

  Result<> switch_to(std::unique_ptr<ChangeLog> next, Permit permit) {
    recorder_.record_turn(next.get(), permit);
    auto sealed = seal();
    const auto held = recorder_.lock();
    if (log_)
      for (const auto& [path, change] : log_->changes())
        if (change.after.has_content() && change.is_real() && !change.shared && !change.uncertain)
          written_.insert_or_assign(path, change.after);
    std::ranges::for_each(watched_, &CallChanges::forget);
    log_ = std::move(next);
    permit_ = std::move(permit);
    return sealed;
  }

  Result<std::vector<LoadedStep>> load(std::span<const TurnChanges> steps) {
    std::vector<std::string> ids;
    for (const TurnChanges& step : steps) {
      const Checkpoint& checkpoint = step.checkpoint;
      ids.push_back(checkpoint.log.empty() ? fingerprint(checkpoint.before + checkpoint.after)
                                           : checkpoint.log);
    }
    store().pin(ids);
    std::vector<LoadedStep> loaded;
    for (const TurnChanges& step : steps) {
      const std::string& id = ids[loaded.size()];
      if (step.checkpoint.log.empty() && !store_->has(id))
        if (const auto imported =
                import_snapshots(folder_of_version(1), options_.root, step, *store_->create(id));
            !imported) {
          store_->remove(id);
          return std::unexpected(imported.error());
        }
      loaded.emplace_back().back = step.back;
      loaded.back().log = REIN_TRY(store_->load(id));
    }
    return loaded;
  }

  CheckpointOptions options_;
  Workspace& workspace_;
  workspace::ChangeRecorder& recorder_;

  /// Lock this before the recorder's lock, which also guards the store and the open log.
  std::mutex mutex_;
  std::optional<os::TemporaryFolder> temporary_;
  std::optional<LogStore> store_;
  std::unique_ptr<ChangeLog> log_;
  std::vector<CallChanges*> watched_;  ///< Guarded by the recorder's lock.
  Permit permit_;
  std::map<std::string, PathVersion> written_;  ///< Files as the agent's earlier turns left them.

  std::optional<ProjectScan> scan_;
  bool scanning_ = false;
  std::size_t untraced_calls_ = 0;
  bool partial_copy_allowed_ = false;
};

}  // namespace

std::unique_ptr<Checkpoints> make_checkpoints(CheckpointOptions options, Workspace& workspace) {
  return std::make_unique<LoggedCheckpoints>(std::move(options), workspace);
}

}  // namespace rein::undo
