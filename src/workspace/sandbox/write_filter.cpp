#include "workspace/sandbox/write_filter.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/limits.hpp"
#include "base/os/files.hpp"

namespace rein::sandbox {
namespace {

using Call = os::WriteTrap::Write::Kind;
using Held = FileState::Kind;
using Outcome = os::WriteTrap::Outcome;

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
  if (write.kind != Call::make_link && write.source.empty()) return false;
  const std::string repository = repository_of(layout, write.path);
  if (repository.empty() || (!is_within(write.path, repository + "/refs") &&
                             !is_within(write.path, repository + "/logs")))
    return false;
  return write.source.empty() || os::link_target(write.source) || os::is_folder(write.source);
}

/// The command's descriptor holds a shared lock, which goes when its last copy is closed.
bool is_closed(const os::Fd& draft) {
  return !draft || (flock(draft.get(), LOCK_EX | LOCK_NB) == 0 && flock(draft.get(), LOCK_UN) == 0);
}

}  // namespace

Result<Outcome> WriteFilter::filter(const Write& write) {
  const std::shared_ptr<const Layout> layout = files_.layout();
  const std::scoped_lock lock(mutex_);
  // `mv` removes its source once it has written the copy, which must then not be lost.
  if (!flush_except(write) && write.kind == Call::remove && !write.path.ends_with(".lock"))
    return Outcome{EROFS};
  if (write.kind == Call::execute) return {};
  const auto target = layout->protection_of(write.path);
  const auto source = write.source.empty() ? std::nullopt : layout->protection_of(write.source);
  if (target == Protection::fixed || source == Protection::fixed)
    return Outcome{write.kind == Call::make_folder && os::exists(write.path) ? EEXIST : EROFS};
  if (target || source) return emulate(*layout, write);

  // The kernel refuses to remove a mount point, even one with nothing left to guard.
  if (write.kind == Call::remove_folder && layout->is_pin(write.path) &&
      os::names_in(write.path).empty())
    return outcome_of(files_.apply(write.path, {}));
  // Only a plain folder may be above a protected path. EXDEV makes `mv` copy file by file.
  const auto is_above = [&](const std::string& path) {
    return layout->protects_below(path) && layout->at(path) == Reach::write &&
           !layout->areas.contains(path);
  };
  if (write.kind == Call::rename && (is_above(write.path) || is_above(write.source)))
    return Outcome{EXDEV};
  if ((write.kind == Call::open || write.kind == Call::make_link || write.kind == Call::other) &&
      is_above(write.path) && !os::is_folder(write.path))
    return Outcome{EROFS};
  if (layout->at(write.path) != Reach::write) return filter_layer(*layout, write);
  if (links_refs(*layout, write)) return Outcome{EPERM};
  note_git_change(*layout, write);
  return filter_layer(*layout, write);
}

void WriteFilter::note_git_change(const Layout& layout, const Write& write) {
  if (write.kind == Call::rename && os::exists(write.source + "/.git"))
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
           (os::parent_of(path) != layout.layered_home || write.kind == Call::make_folder ||
            write.kind == Call::set_mode || write.kind == Call::set_times);
  };
  if (!is_allowed(write.path) || (write.kind == Call::rename && !is_allowed(write.source)))
    return {write.kind == Call::make_folder && os::exists(write.path) ? EEXIST : EROFS};
  if (write.kind != Call::make_folder && is_in_home(write.path) &&
      private_writes_.size() < most_private_writes)
    private_writes_.insert(write.path);
  return {};
}

Result<Outcome> WriteFilter::emulate(const Layout& layout, const Write& write) {
  FileState state = state_of(write.path);
  switch (write.kind) {
    case Call::open:
      return open_draft(layout, write);
    case Call::rename:
      return rename(layout, write);
    case Call::set_times:
      return Outcome{state.kind == Held::absent ? ENOENT : 0};
    case Call::set_mode:
      if (state.kind != Held::file) return Outcome{state.kind == Held::absent ? ENOENT : EROFS};
      if (drafts_.contains(write.path))
        return Outcome{fchmod(drafts_.at(write.path).get(), write.mode) == 0 ? 0 : errno};
      state.mode = write.mode;
      return outcome_of(files_.change(write.path, state));
    case Call::make_folder:
      if (state.kind != Held::absent) return Outcome{EEXIST};
      // git cannot work with a folder in the place of one of its files.
      if (const std::string repository = repository_of(layout, write.path);
          !repository.empty() && !is_within(write.path, repository + "/hooks"))
        return Outcome{EROFS};
      return outcome_of(files_.change(write.path, {Held::folder}));
    case Call::remove_folder:
      if (state.kind != Held::folder) return Outcome{state.kind == Held::absent ? ENOENT : ENOTDIR};
      if (!os::names_in(write.path).empty()) return Outcome{ENOTEMPTY};
      return outcome_of(files_.change(write.path, {}));
    case Call::remove:
      if (state.kind == Held::absent) return Outcome{ENOENT};
      if (state.kind == Held::folder) return Outcome{EISDIR};
      drafts_.erase(write.path);
      if (!repository_of(layout, write.path).empty() ||
          is_harmless(layout, write.path, FileState::of(write.path), {}))
        return outcome_of(files_.change(write.path, {}));
      // git removes a file to write it anew, and the user should see that as one change.
      drafts_[write.path];
      return Outcome{0};
    case Call::make_link:
      if (state.kind != Held::absent) return Outcome{EEXIST};
      drafts_.erase(write.path);
      return outcome_of(files_.change(write.path, {Held::link, write.link_target}));
    case Call::execute:
    case Call::other:
      break;
  }
  return Outcome{write.source.empty() ? EROFS : EXDEV};
}

Result<Outcome> WriteFilter::open_draft(const Layout& layout, const Write& write) {
  FileState state = state_of(write.path);
  if (state.kind == Held::absent && (write.flags & O_CREAT) == 0) return Outcome{ENOENT};
  if (state.kind != Held::absent && (write.flags & O_EXCL) != 0) return Outcome{EEXIST};
  if (state.kind == Held::folder) return Outcome{EISDIR};
  const bool close_on_exec = (write.flags & O_CLOEXEC) != 0;
  const int flags = write.flags & (O_ACCMODE | O_APPEND | O_TRUNC);
  if (!drafts_.contains(write.path) && is_agent_document(layout, write.path))
    return Outcome{.file = REIN_TRY(files_.lend(write.path, flags | O_CREAT, write.mode)),
                   .close_on_exec = close_on_exec};
  if (state.kind > Held::file || drafts_.size() >= most_drafts) return Outcome{EROFS};
  if (state.kind == Held::absent) {
    state = {Held::file, "", write.mode & ~usual_umask};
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
  if (layout.areas.contains(write.source) && os::is_folder(write.source)) return Outcome{EBUSY};
  // Any other source is not the same file on the host, or must not be read there.
  if (!layout.protection_of(write.path) ||
      (!from_protected && layout.at(write.source) != Reach::write))
    return Outcome{EXDEV};
  const FileState state = state_of(write.source);
  if (state.kind != Held::file) return Outcome{state.kind == Held::absent ? ENOENT : EXDEV};
  if (write.flags != 0 && state_of(write.path).kind != Held::absent) return Outcome{EEXIST};
  if (write.source == write.path) return Outcome{0};
  drafts_.erase(write.path);
  if (const Result<> changed = files_.change(write.path, state); !changed)
    return outcome_of(changed);
  drafts_.erase(write.source);
  return outcome_of(from_protected ? files_.change(write.source, {})
                                   : files_.apply(write.source, {}));
}

FileState WriteFilter::state_of(const std::string& path) const {
  const auto found = drafts_.find(path);
  if (found == drafts_.end()) return FileState::of(path);
  struct stat status{};
  if (fstat(found->second.get(), &status) != 0) return {};
  auto bytes = os::read_range(found->second, path, 0, limits::reviewed_file + 1);
  if (!bytes || bytes->size() > limits::reviewed_file) return {Held::other};
  return {Held::file, std::move(*bytes), status.st_mode & ACCESSPERMS};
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
