#include "workspace/sandbox/write_filter.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "base/limits.hpp"
#include "base/os/files.hpp"

namespace rein::sandbox {
namespace {

using Outcome = os::WriteTrap::Outcome;
using WriteKind = os::WriteTrap::Write::Kind;

constexpr std::size_t most_drafts = 256;
constexpr std::size_t most_private_writes = 64;
constexpr mode_t usual_umask = 022;

Outcome outcome_of(const Result<>& done) {
  if (done) return {0};
  return {done.error().cause == Cause::disk_full ? ENOSPC : EROFS};
}

/// Whether the call could put a link among git's refs or their logs. git on the host would then
/// write wherever that leads.
bool links_refs(const Layout& layout, const os::WriteTrap::Write& write) {
  if (write.kind != WriteKind::make_link && write.source.empty()) return false;
  const std::string repository = repository_of(layout, write.path);
  if (repository.empty() || (!is_within(write.path, repository + "/refs") &&
                             !is_within(write.path, repository + "/logs")))
    return false;
  return write.source.empty() || os::link_target(write.source) || os::is_folder(write.source);
}

/// Whether a rename of a writable path would fail only because of the mounts that keep the folders
/// above protected paths in their places.
bool is_hindered_by_pins(const Layout& layout, const os::WriteTrap::Write& write) {
  const auto mount_of = [&](std::string path) {
    while (path != "/" && !layout.areas.contains(path)) path = os::parent_of(path);
    return path;
  };
  const auto project_mount_of = [&](const std::string& path) {
    std::string mount = mount_of(path);
    while (layout.is_pin(mount)) mount = mount_of(os::parent_of(mount));
    return mount;
  };
  const std::string& from = write.source;
  if (write.kind != WriteKind::rename || layout.at(from) != Reach::write ||
      layout.areas.contains(write.path) || mount_of(from) == mount_of(write.path) ||
      project_mount_of(os::parent_of(from)) != project_mount_of(write.path) ||
      (write.flags != 0 && (write.flags != RENAME_NOREPLACE ||
                            FileState::of(write.path).kind != FileState::Kind::absent)))
    return false;
  if (!layout.areas.contains(from)) return !layout.has_below(from);
  // A rule names its path, and a repository or a folder that the user has added must stay too.
  const auto is_fixed = [&](const auto& entry) {
    return entry.second == Protection::fixed && is_within(entry.first, from);
  };
  const auto is_inside = [&](const std::string& project) { return is_within(project, from); };
  return layout.is_pin(from) && repository_of(layout, from).empty() &&
         repository_of(layout, write.path).empty() && !layout.has_below(from, Reach::hidden) &&
         std::ranges::none_of(layout.protections, is_fixed) &&
         std::ranges::none_of(layout.projects, is_inside);
}

/// The command's descriptor holds a shared lock, which goes when its last copy is closed.
bool is_closed(const os::Fd& draft) {
  return !draft || (flock(draft.get(), LOCK_EX | LOCK_NB) == 0 && flock(draft.get(), LOCK_UN) == 0);
}

}  // namespace

Result<Outcome> WriteFilter::filter(const Write& write) {
  const std::shared_ptr<const Layout> layout = files_.layout();
  const std::scoped_lock lock(mutex_);
  // A command can deceive the trap about its paths, but not about which call it makes.
  using Activity = ProtectedFiles::Activity;
  if (write.kind == WriteKind::rename || write.kind == WriteKind::other ||
      write.kind == WriteKind::set_mode)
    files_.expect(Activity::moves);
  else if (write.kind != WriteKind::execute)
    files_.expect(Activity::writes);
  if (write.path.empty() && write.kind != WriteKind::execute) return {};
  note_checkout(*layout, write);
  // `mv` removes its source once it has written the copy, which must then not be lost.
  if (!flush_except(write) && write.kind == WriteKind::remove && !write.path.ends_with(".lock"))
    return Outcome{EROFS};
  if (write.kind == WriteKind::execute) return {};
  const auto target = layout->protection_of(write.path);
  const auto source = write.source.empty() ? std::nullopt : layout->protection_of(write.source);
  if (target == Protection::fixed || source == Protection::fixed)
    return Outcome{write.kind == WriteKind::make_folder && os::exists(write.path) ? EEXIST : EROFS};
  if (target || source) return emulate(*layout, write);

  // The kernel refuses to remove a mount point, even one with nothing left to guard.
  if (write.kind == WriteKind::remove_folder && layout->is_pin(write.path) &&
      os::names_in(write.path).empty())
    return outcome_of(files_.apply(write.path, {}));
  // Only a plain folder may be above a protected path. EXDEV makes `mv` copy file by file.
  const auto is_above = [&](const std::string& path) {
    return layout->protects_below(path) && layout->at(path) == Reach::write &&
           !layout->areas.contains(path);
  };
  if (write.kind == WriteKind::rename && (is_above(write.path) || is_above(write.source)))
    return Outcome{EXDEV};
  if ((write.kind == WriteKind::open || write.kind == WriteKind::make_link ||
       write.kind == WriteKind::other) &&
      is_above(write.path) && !os::is_folder(write.path))
    return Outcome{EROFS};
  if (layout->at(write.path) != Reach::write) return filter_layer(*layout, write);
  if (links_refs(*layout, write)) return Outcome{EPERM};
  note_new_protected_paths(*layout, write);
  if (is_hindered_by_pins(*layout, write)) {
    // After any other failure the call runs, so that the kernel names the error.
    const Result<> moved = files_.rename_across_mounts(write);
    if (moved || moved.error().cause == Cause::blocked) return outcome_of(moved);
  }
  return filter_layer(*layout, write);
}

void WriteFilter::note_new_protected_paths(const Layout& layout, const Write& write) {
  if (const std::string settings = layout.unprotected_settings_at(write.path);
      !settings.empty() && write.kind != WriteKind::remove &&
      write.kind != WriteKind::remove_folder)
    files_.expect_settings_change(settings);
  if (write.kind == WriteKind::rename && os::is_folder(write.source))
    files_.expect_folder_rename(write.source, write.path);
  note_git_change(layout, write);
}

void WriteFilter::note_checkout(const Layout& layout, const Write& write) {
  if (write.kind == WriteKind::open && write.path.ends_with("/index.lock"))
    index_lock_ = write.path;
  if (index_lock_.empty() || layout.at(write.path) == Reach::write ||
      layout.at(write.path) == Reach::own || layout.is_private(write.path) ||
      layout.protection_of(write.path) == Protection::reviewed)
    return;
  const bool creates = write.kind == WriteKind::open || write.kind == WriteKind::make_link ||
                       write.kind == WriteKind::make_folder;
  // That file is empty during a checkout. A commit fills it before its hooks run.
  if ((creates || write.kind == WriteKind::remove) && os::exists(index_lock_) &&
      os::size_of(index_lock_) == 0 &&
      creates == (FileState::of(write.path).kind == FileState::Kind::absent))
    files_.note_skipped_checkout(write.path);
}

void WriteFilter::note_git_change(const Layout& layout, const Write& write) {
  if (write.kind == WriteKind::rename && os::exists(write.source + "/.git") &&
      !layout.repositories.contains(write.source + "/.git"))
    files_.expect_git_change(write.path, true);
  const auto at = (write.path + "/").find("/.git/");
  if (at == std::string::npos) return;
  const std::string folder = write.path.substr(0, at + 5);
  const auto is_in = [&](const char* part) { return is_within(write.path, folder + part); };
  if (!layout.repositories.contains(folder) || is_in("/modules") || is_in("/worktrees") ||
      is_in("/rebase-merge"))
    files_.expect_git_change(write.path.substr(0, at));
}

Outcome WriteFilter::filter_layer(const Layout& layout, const Write& write) {
  // This includes a folder that the user has made since the start, which has no mount of its own.
  const auto is_in_home = [&](const std::string& path) {
    return !layout.layered_home.empty() && is_within(path, layout.layered_home) &&
           layout.at(path) == Reach::read;
  };
  if (!is_in_home(write.path) && !is_in_home(write.source)) return {};
  const auto is_allowed = [&](const std::string& path) {
    if (!is_in_home(path)) return true;
    return layout.is_private(path) &&
           (os::parent_of(path) != layout.layered_home || write.kind == WriteKind::make_folder ||
            write.kind == WriteKind::set_mode || write.kind == WriteKind::set_times);
  };
  if (!is_allowed(write.path) || (write.kind == WriteKind::rename && !is_allowed(write.source)))
    return {write.kind == WriteKind::make_folder && os::exists(write.path) ? EEXIST : EROFS};
  if (write.kind != WriteKind::make_folder && is_in_home(write.path) &&
      private_writes_.size() < most_private_writes)
    private_writes_.insert(write.path);
  return {};
}

Result<Outcome> WriteFilter::emulate(const Layout& layout, const Write& write) {
  FileState state = state_of(write.path);
  switch (write.kind) {
    case WriteKind::open:
      return open_draft(layout, write);
    case WriteKind::rename:
      return rename(layout, write);
    case WriteKind::set_times:
      return Outcome{state.kind == FileState::Kind::absent ? ENOENT : 0};
    case WriteKind::set_mode:
      if (state.kind != FileState::Kind::file)
        return Outcome{state.kind == FileState::Kind::absent ? ENOENT : EROFS};
      if (drafts_.contains(write.path))
        return Outcome{fchmod(drafts_.at(write.path).get(), write.mode) == 0 ? 0 : errno};
      state.mode = write.mode;
      return outcome_of(files_.change(write.path, state));
    case WriteKind::make_folder:
      if (state.kind != FileState::Kind::absent) return Outcome{EEXIST};
      // git cannot work with a folder in the place of one of its files.
      if (const std::string repository = repository_of(layout, write.path);
          !repository.empty() && !is_within(write.path, repository + "/hooks"))
        return Outcome{EROFS};
      return outcome_of(files_.change(write.path, {FileState::Kind::folder}));
    case WriteKind::remove_folder:
      if (state.kind != FileState::Kind::folder)
        return Outcome{state.kind == FileState::Kind::absent ? ENOENT : ENOTDIR};
      if (!os::names_in(write.path).empty()) return Outcome{ENOTEMPTY};
      return outcome_of(files_.change(write.path, {}));
    case WriteKind::remove:
      if (state.kind == FileState::Kind::absent) return Outcome{ENOENT};
      if (state.kind == FileState::Kind::folder) return Outcome{EISDIR};
      drafts_.erase(write.path);
      if (!repository_of(layout, write.path).empty() ||
          is_harmless(layout, write.path, FileState::of(write.path), {}))
        return outcome_of(files_.change(write.path, {}));
      // git removes a file to write it anew, and the user should see that as one change.
      drafts_[write.path];
      return Outcome{0};
    case WriteKind::make_link:
      if (state.kind != FileState::Kind::absent) return Outcome{EEXIST};
      drafts_.erase(write.path);
      return outcome_of(files_.change(write.path, {FileState::Kind::link, write.link_target}));
    case WriteKind::execute:
    case WriteKind::other:
      break;
  }
  return Outcome{write.source.empty() ? EROFS : EXDEV};
}

Result<Outcome> WriteFilter::open_draft(const Layout& layout, const Write& write) {
  FileState state = state_of(write.path);
  if (state.kind == FileState::Kind::absent && (write.flags & O_CREAT) == 0) return Outcome{ENOENT};
  if (state.kind != FileState::Kind::absent && (write.flags & O_EXCL) != 0) return Outcome{EEXIST};
  if (state.kind == FileState::Kind::folder) return Outcome{EISDIR};
  const bool close_on_exec = (write.flags & O_CLOEXEC) != 0;
  const int flags = write.flags & (O_ACCMODE | O_APPEND | O_TRUNC);
  if (!drafts_.contains(write.path) && is_agent_document(layout, write.path))
    return Outcome{.file = REIN_TRY(files_.open_watched(write.path, flags | O_CREAT, write.mode)),
                   .close_on_exec = close_on_exec};
  if (state.kind > FileState::Kind::file || drafts_.size() >= most_drafts) return Outcome{EROFS};
  if (state.kind == FileState::Kind::absent) {
    state = {FileState::Kind::file, "", write.mode & ~usual_umask};
    // Some programs look at a file as soon as they have made it.
    if (!drafts_.contains(write.path) && is_harmless(layout, write.path, {}, state))
      REIN_TRY(files_.apply(write.path, state));
  }
  os::Fd& draft = drafts_[write.path];
  if (!draft) {
    draft = os::memory_file();
    REIN_TRY(os::write_all(draft.get(), state.bytes, write.path));
  }
  fchmod(draft.get(), S_IRUSR | S_IWUSR);
  os::Fd file = REIN_TRY(os::open_file(fmt::format("/proc/self/fd/{}", draft.get()), flags));
  fchmod(draft.get(), state.mode);
  flock(file.get(), LOCK_SH | LOCK_NB);
  return Outcome{.file = std::move(file), .close_on_exec = close_on_exec};
}

Result<Outcome> WriteFilter::rename(const Layout& layout, const Write& write) {
  if ((write.flags & ~RENAME_NOREPLACE) != 0) return Outcome{EINVAL};
  const bool from_protected = layout.protection_of(write.source).has_value();
  if (from_protected && !drafts_.contains(write.source) &&
      (!layout.protection_of(write.path) || os::is_folder(write.source)))
    return move_protected(layout, write);
  // Any other source is not the same file on the host, or must not be read there.
  if (!layout.protection_of(write.path) ||
      (!from_protected && layout.at(write.source) != Reach::write))
    return Outcome{EXDEV};
  const FileState state = state_of(write.source);
  if (state.kind != FileState::Kind::file)
    return Outcome{state.kind == FileState::Kind::absent ? ENOENT : EXDEV};
  if (write.flags != 0 && state_of(write.path).kind != FileState::Kind::absent)
    return Outcome{EEXIST};
  if (write.source == write.path) return Outcome{0};
  drafts_.erase(write.path);
  if (const Result<> changed = files_.change(write.path, state); !changed)
    return outcome_of(changed);
  drafts_.erase(write.source);
  return outcome_of(from_protected ? files_.change(write.source, {})
                                   : files_.apply(write.source, {}));
}

Outcome WriteFilter::move_protected(const Layout& layout, const Write& write) {
  const FileState::Kind source = FileState::of(write.source).kind;
  const FileState::Kind target = FileState::of(write.path).kind;
  if (source == FileState::Kind::absent || !os::is_folder(os::parent_of(write.path)))
    return {ENOENT};
  if (target != FileState::Kind::absent && write.flags != 0) return {EEXIST};
  if (is_within(write.path, write.source)) return {EINVAL};
  const bool replaces_file = source == FileState::Kind::file && target == source;
  // EXDEV makes `mv` copy file by file, and each of those calls is judged by itself.
  if ((target != FileState::Kind::absent && !replaces_file) ||
      layout.has_below(write.source, Reach::hidden) || layout.protects_below(write.path) ||
      !repository_of(layout, write.path).empty() || write.path.contains("/.git/") ||
      write.path.ends_with("/.git") ||
      (layout.at(write.path) != Reach::write && !layout.protection_of(write.path)))
    return {EXDEV};
  note_new_protected_paths(layout, write);
  return outcome_of(files_.move(write.source, write.path));
}

std::unique_lock<std::mutex> WriteFilter::pause() {
  std::unique_lock lock(mutex_);
  flush_except({});
  return lock;
}

FileState WriteFilter::state_of(const std::string& path) const {
  const auto found = drafts_.find(path);
  if (found == drafts_.end()) return FileState::of(path);
  struct stat status{};
  if (fstat(found->second.get(), &status) != 0) return {};
  auto bytes = os::read_range(found->second, path, 0, limits::reviewed_file + 1);
  if (!bytes || bytes->size() > limits::reviewed_file) return {FileState::Kind::other};
  return {FileState::Kind::file, std::move(*bytes), status.st_mode & ACCESSPERMS};
}

bool WriteFilter::flush_except(const Write& write, bool all_are_closed) {
  bool all_made = true;
  for (auto draft = drafts_.begin(); draft != drafts_.end();) {
    const std::string& path = draft->first;
    if (path == write.path || path == write.source ||
        !(all_are_closed || is_closed(draft->second))) {
      ++draft;
      continue;
    }
    if (!files_.change(path, state_of(path))) all_made = false;  // The command is told later.
    draft = drafts_.erase(draft);
  }
  return all_made;
}

void WriteFilter::flush(bool all_are_closed) {
  const std::scoped_lock lock(mutex_);
  flush_except({}, all_are_closed);
}

std::string WriteFilter::take_private_write(std::string_view command) {
  const std::string home = files_.layout()->layered_home;
  const std::scoped_lock lock(mutex_);
  for (const std::string& path : std::exchange(private_writes_, {}))
    if (path.size() > home.size() && command.contains(path.substr(home.size() + 1))) return path;
  return {};
}

}  // namespace rein::sandbox
