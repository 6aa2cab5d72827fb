#include "workspace/changes/restore.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/random_id.hpp"

namespace rein::workspace {
namespace {

using Kind = PathState::Kind;

Result<> set_mode(const std::string& path, mode_t mode) {
  const os::Fd handle = REIN_TRY(REIN_TRY(os::SafePath::of(path)).open(O_PATH));
  if (chmod(fmt::format("/proc/self/fd/{}", handle.get()).c_str(), mode & ALLPERMS) == 0) return {};
  return os::system_error("restore the mode of", path);
}

class Restorer {
 public:
  Restorer(ChangeLog& log, const Restoration& how) : log_(log), how_(how) {}

  Result<RestoredPaths> run() {
    const auto done = all_phases();
    for (const auto& [path, mode] : folder_modes_ | std::views::reverse)
      if (stamp_of(path).is_folder()) std::ignore = set_mode(path, mode);
    REIN_TRY(done);
    return std::move(result_);
  }

 private:
  struct PathToRestore {
    std::string path;
    PathVersion found;
    PathVersion wanted;
    std::size_t order = 0;
  };

  Result<> all_phases() {
    for (const auto& [path, change] : log_.changes()) plan(path, change);
    spare_last_copies();
    if (how_.reversible) {
      for (const PathToRestore& task : tasks_) REIN_TRY(save_found(task.path, task.found));
      for (const std::string& path : new_objects_) REIN_TRY(save_found(path, log_.examine(path)));
    }
    // Removals come first, since they make room.
    for (const PathToRestore& task : tasks_ | std::views::reverse)
      REIN_TRY(attempt(task, &Restorer::clear));
    for (const PathToRestore& task : tasks_) REIN_TRY(attempt(task, &Restorer::make_folder));
    // Hard links share their content, so the oldest copy must be written last.
    std::ranges::sort(tasks_, std::greater(), &PathToRestore::order);
    for (const PathToRestore& task : tasks_) REIN_TRY(attempt(task, &Restorer::write));
    for (const PathToRestore& task : tasks_)
      if (!result_.left.contains(task.path))
        (task.wanted.exists() ? result_.written : result_.removed).insert(task.path);
    return {};
  }

  /// Temporarily gives the owner full access to a folder, so that its contents can be examined and
  /// changed.
  void open_folder(const std::string& path, const PathVersion& found) {
    if (found.is_folder() && (found.mode & S_IRWXU) != S_IRWXU &&
        set_mode(path, found.mode | S_IRWXU))
      folder_modes_.try_emplace(path, found.mode);
  }

  void plan(const std::string& path, const Change& change) {
    PathToRestore task{path, log_.examine(path), how_.back ? change.before : change.after,
                       change.order};
    open_folder(path, task.found);
    // Restore even a merely refreshed git index when file times are restored, so that its times
    // match theirs.
    const bool refreshed = !how_.reversible && is_git_index(path) && change.settled &&
                           same_stamp(change.after, task.found) &&
                           !same_stamp(change.before, task.found);
    if (!refreshed && (!change.is_real() || (!how_.back && !change.settled) ||
                       log_.holds(path, task.found, task.wanted)))
      return;
    if (how_.back && is_new_git_object(log_, path)) return new_objects_.push_back(path);
    const bool has_copy = task.wanted.has_content() ? log_.packs().has(task.wanted)
                                                    : task.wanted.kind() != Kind::other;
    if (has_copy && !how_.kept.contains(path)) return tasks_.push_back(std::move(task));
    if (has_copy) return;
    result_.left.insert(path);
    if (task.wanted.has_content()) homeless_.insert(task.wanted.inode);
  }

  /// Keeps a moved file at its new path if it cannot be restored at its old one.
  void spare_last_copies() {
    std::erase_if(tasks_, [&](const PathToRestore& task) {
      const bool is_last = task.found.has_content() && homeless_.contains(task.found.inode);
      if (is_last) result_.left.insert(task.path);
      return is_last;
    });
  }

  /// Makes the file readable for the time of the copy, if its owner may not read it.
  Result<> keep_copy(const std::string& path, PathVersion& found, CopyPriority priority) {
    const bool was_opened = found.kind() == Kind::file && (found.mode & S_IRUSR) == 0 &&
                            set_mode(path, found.mode | S_IRUSR);
    Result<> kept = log_.keep_copy(path, found, priority);
    if (was_opened) std::ignore = set_mode(path, found.mode);
    return kept;
  }

  Result<> save_found(const std::string& path, PathVersion found) {
    Change change = log_.changes().at(path);
    PathVersion& side = how_.back ? change.after : change.before;
    // An earlier call may have copied and removed the path, and then failed. Keep that copy.
    const bool was_cleared = !found.exists() && log_.packs().has(side);
    if (was_cleared || (change.settled && same_content(side, found) && log_.packs().has(side)))
      return {};
    const bool is_agents = how_.back && change.settled && !change.shared && !change.uncertain &&
                           !change.was_edited(found);
    const CopyPriority usual = log_.priority_of(path, found);
    const CopyPriority priority = is_agents ? std::max(usual, CopyPriority::derived) : usual;
    // A file that only the agent wrote may be too large for the store, but must still be undone.
    if (const auto kept = keep_copy(path, found, priority);
        !kept && priority != CopyPriority::build &&
        (!is_agents || kept.error().cause == Cause::disk_full))
      return kept;
    side = std::move(found);
    change.settled = true;
    change.shared = change.uncertain = false;
    return log_.put(path, std::move(change));
  }

  /// Runs one phase of a task. A full disk aborts the restore; any other error only skips that
  /// path.
  Result<> attempt(const PathToRestore& task, Result<> (Restorer::*phase)(const PathToRestore&)) {
    if (result_.left.contains(task.path)) return {};
    const auto done = (this->*phase)(task);
    if (!done && done.error().cause == Cause::disk_full) return done;
    if (!done) result_.left.insert(task.path);
    return {};
  }

  /// Removes what a new file cannot simply replace.
  Result<> clear(const PathToRestore& task) {
    const bool stays = task.found.is_folder() ? task.wanted.is_folder() : task.wanted.has_content();
    if (!task.found.exists() || stays) return {};
    const os::SafePath place = REIN_TRY(os::SafePath::of(task.path));
    open_folder(os::parent_of(task.path), stamp_of(os::parent_of(task.path)));
    return task.found.is_folder() ? place.remove_folder() : place.remove();
  }

  Result<> make_folder(const PathToRestore& task) {
    if (!task.wanted.is_folder()) return {};
    if (!stamp_of(task.path).is_folder())
      REIN_TRY(REIN_TRY(os::SafePath::of(task.path, ACCESSPERMS)).make_folder(os::private_folder));
    folder_modes_[task.path] = task.wanted.mode;
    return {};
  }

  Result<> fill(const os::Fd& file, const PathToRestore& task) {
    const PathVersion& wanted = task.wanted;
    REIN_TRY(log_.packs().write_to(file, task.path, wanted));
    if (ftruncate(file.get(), static_cast<off_t>(wanted.size)) != 0)
      return os::system_error("restore", task.path);
    // Ignore errors: only the owner may set these, and only root can change a file's owner.
    std::ignore = fchown(file.get(), wanted.owner, wanted.group);
    fchmod(file.get(), wanted.mode & ALLPERMS);
    if (how_.reversible && !wanted.digest.empty()) return {};
    const timespec time{wanted.modified / 1'000'000'000, wanted.modified % 1'000'000'000};
    const std::array times{time, time};
    futimens(file.get(), times.data());
    return {};
  }

  /// Writes to a temporary name and renames, so that a full disk leaves no partial file.
  Result<> write(const PathToRestore& task) {
    if (!task.wanted.has_content()) return {};
    const os::SafePath place = REIN_TRY(os::SafePath::of(task.path, ACCESSPERMS));
    const PathVersion now = stamp_of(task.path);
    if (now.kind() == Kind::file && task.wanted.kind() == Kind::file && now.links > 1 &&
        now.inode == task.wanted.inode) {
      std::ignore = set_mode(task.path, os::private_file);
      return fill(REIN_TRY(place.open(O_WRONLY)), task);
    }
    const std::string folder = os::parent_of(task.path);
    open_folder(folder, stamp_of(folder));
    const os::SafePath draft =
        REIN_TRY(os::SafePath::of(fmt::format("{}/.rein-{}.tmp", folder, random_id(8))));
    auto done = [&]() -> Result<> {
      if (task.wanted.kind() == Kind::link)
        REIN_TRY(draft.make_link(REIN_TRY(log_.packs().read(task.wanted, task.wanted.size))));
      else
        REIN_TRY(fill(REIN_TRY(draft.open(O_WRONLY | O_CREAT | O_EXCL)), task));
      return draft.move_to(place);
    }();
    if (!done) std::ignore = draft.remove();
    return done;
  }

  ChangeLog& log_;
  const Restoration& how_;
  std::vector<PathToRestore> tasks_;
  std::vector<std::string> new_objects_;
  std::set<ino_t> homeless_;
  std::map<std::string, mode_t> folder_modes_;
  RestoredPaths result_;
};

}  // namespace

bool is_new_git_object(const ChangeLog& log, const std::string& path) {
  static const RE2 object(R"(^(/modules/.*|/lfs)?/objects/)", RE2::Latin1);
  const std::string git = git_folder_of(path);
  if (git.empty() || !RE2::PartialMatch(path.substr(git.size()), object) ||
      path.find("/refs/", git.size()) != std::string::npos ||
      log.changes().at(path).before.exists())
    return false;
  const auto repository = log.changes().find(git);
  return repository == log.changes().end() || repository->second.before.is_folder();
}

Result<RestoredPaths> restore(ChangeLog& log, const Restoration& wanted) {
  return Restorer(log, wanted).run();
}

}  // namespace rein::workspace
