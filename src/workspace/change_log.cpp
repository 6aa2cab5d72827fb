#include "workspace/change_log.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/ids.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/machine.hpp"
#include "os/place.hpp"
#include "workspace/git_index.hpp"

namespace rein::workspace {
namespace {

using Kind = PathState::Kind;
using Status = std::optional<struct stat>;

Status status_of(const std::string& path) {
  const auto place = os::Place::of(path);
  const auto status = place ? place->status() : std::unexpected(place.error());
  return status ? Status(*status) : std::nullopt;
}

Kind kind_of(const Status& status) {
  if (!status) return Kind::absent;
  if (S_ISREG(status->st_mode)) return Kind::file;
  if (S_ISDIR(status->st_mode)) return Kind::folder;
  return S_ISLNK(status->st_mode) ? Kind::link : Kind::other;
}

PathState state_of(const Status& status) {
  const Kind kind = kind_of(status);
  return {kind, status ? status->st_mode & ALLPERMS : 0U,
          kind == Kind::file ? static_cast<std::uint64_t>(status->st_size) : 0};
}

Result<os::Fd> open_at(const std::string& path, int flags) {
  return REIN_TRY(os::Place::of(path)).open(flags);
}

/// Writes at the position of `to`. Returns how many bytes there were, which may be fewer than
/// `size`.
Result<off_t> copy(const os::Fd& from, off_t offset, off_t size, const os::Fd& to,
                   const std::string& path) {
  const off_t start = offset;
  while (offset < start + size) {
    const ssize_t sent =
        sendfile(to.get(), from.get(), &offset, static_cast<std::size_t>(start + size - offset));
    if (sent == 0) break;
    if (sent < 0 && errno != EINTR) return os::system_error("copy", path);
  }
  return offset - start;
}

/// The git folder that `path` lies in; empty if there is none.
std::string git_folder_of(const std::string& path) {
  const auto at = path.rfind("/.git/");
  return at == std::string::npos ? "" : path.substr(0, at + 5);
}

/// For git's index, what is staged and how far HEAD has moved. Empty for any other path.
std::string staged_in(const std::string& path) {
  const Status status = path.ends_with("/.git/index") ? status_of(path) : std::nullopt;
  const auto file = kind_of(status) == Kind::file ? open_at(path, O_RDONLY) : fail("");
  if (!file) return {};
  const std::string staged = staged_fingerprint(
      os::read_range(*file, path, 0,
                     std::min<std::uint64_t>(state_of(status).size, 64 * limits::mib))
          .value_or(""));
  if (staged.empty()) return {};
  return fmt::format("{} {}", staged, state_of(status_of(git_folder_of(path) + "/logs/HEAD")).size);
}

Result<> set_mode(const std::string& path, mode_t mode) {
  const os::Fd handle = REIN_TRY(open_at(path, O_PATH));
  if (chmod(fmt::format("/proc/self/fd/{}", handle.get()).c_str(), mode & ALLPERMS) == 0) return {};
  return os::system_error("restore the mode of", path);
}

}  // namespace

bool ChangeLog::changed_by_another(const std::string& path, const Entry& entry, const Status& now) {
  if (entry.foreign) return true;
  if (!entry.settled || kind_of(now) == Kind::absent) return false;
  if (kind_of(now) != kind_of(entry.after)) return true;
  const bool rewritten =
      kind_of(now) != Kind::folder &&
      (now->st_ino != entry.after->st_ino || now->st_size != entry.after->st_size ||
       wall_time(now->st_mtim) != wall_time(entry.after->st_mtim));
  // Editors and prompts refresh git's index all the time, which alone is nobody's work.
  return rewritten && (entry.staged.empty() || entry.staged != staged_in(path));
}

void ChangeLog::note_state(const std::string& path, Entry& entry) {
  entry.after = status_of(path);
  entry.staged = staged_in(path);
}

void ChangeLog::expect_change(const std::string& path) {
  const auto unsettle = [this](const std::string& name) {
    const auto known = entries_.find(name);
    if (known == entries_.end() || !known->second.settled) return;
    known->second.foreign = changed_by_another(name, known->second, status_of(name));
    known->second.settled = false;
  };
  unsettle(path);
  const Status now = hard_links_.empty() ? std::nullopt : status_of(path);
  if (!now) return;
  for (const auto& [first, last] = hard_links_.equal_range(now->st_ino);
       const auto& [inode, name] : std::ranges::subrange(first, last))
    unsettle(name);
}

Result<> ChangeLog::save(const std::string& path) {
  expect_change(path);
  if (entries_.contains(path)) return {};
  Entry entry{.before = status_of(path), .order = entries_.size()};
  if (kind_of(entry.before) == Kind::link) entry.link = os::link_target(path).value_or("");
  if (kind_of(entry.before) == Kind::file) REIN_TRY(save_content(path, entry));
  entries_.emplace(path, std::move(entry));
  return {};
}

Result<> ChangeLog::save_content(const std::string& path, Entry& entry) {
  if (!pack_) {
    REIN_TRY(os::make_folders(store_, os::private_folder));
    const std::string name = fmt::format("{}/changes-{}", store_, random_id(8));
    pack_ = REIN_TRY(os::open_file(name, O_RDWR | O_CREAT | O_EXCL));
    unlink(name.c_str());
  }
  // The copy must leave room for putting the file back.
  const auto size = static_cast<std::uint64_t>(entry.before->st_size);
  if (size > limits::mib && REIN_TRY(os::free_space(store_)) < 2 * size)
    return fail(
        fmt::format("{} has no room for a copy of {} ({})", store_, path, format_size(size)),
        "Free some disk space.", Cause::disk_full);
  entry.offset = lseek(pack_.get(), pack_size_, SEEK_SET);
  const os::Fd file = REIN_TRY(open_at(path, O_RDONLY));
  entry.before->st_size = REIN_TRY(copy(file, 0, entry.before->st_size, pack_, path));
  pack_size_ += entry.before->st_size;
  return {};
}

Result<> ChangeLog::save_move(const std::string& source, const std::string& target) {
  REIN_TRY(save(source));
  REIN_TRY(save(target));
  // Both sides are listed, since a rename can also exchange two folders.
  for (const std::string* side : {&source, &target}) {
    if (kind_of(status_of(*side)) != Kind::folder) continue;
    for (const std::string& name : REIN_TRY(REIN_TRY(os::Place::of(*side)).list())) {
      const std::string below = "/" + name;
      if (side == &source || !status_of(source + below))
        REIN_TRY(save_move(source + below, target + below));
    }
  }
  return {};
}

void ChangeLog::settle() {
  hard_links_.clear();
  for (auto& [path, entry] : entries_) {
    if (!std::exchange(entry.settled, true)) note_state(path, entry);
    if (kind_of(entry.after) == Kind::file && entry.after->st_nlink > 1)
      hard_links_.emplace(entry.after->st_ino, path);
  }
}

void ChangeLog::adopt_current_state(const std::string& path) {
  if (const auto known = entries_.find(path); known != entries_.end())
    note_state(path, known->second);
}

bool ChangeLog::differs(const std::string& path, const Entry& entry, const Status& now) const {
  const PathState before = state_of(entry.before);
  if (before != state_of(now)) return true;
  if (before.kind == Kind::link) return os::link_target(path) != entry.link;
  if (before.kind != Kind::file) return false;
  const auto file = open_at(path, O_RDONLY);
  if (!file) return true;
  for (std::uint64_t at = 0; at < before.size; at += limits::mib) {
    const std::size_t size = std::min<std::uint64_t>(limits::mib, before.size - at);
    if (os::read_range(*file, path, at, size) !=
        os::read_range(pack_, path, static_cast<std::uint64_t>(entry.offset) + at, size))
      return true;
  }
  return false;
}

Result<std::vector<FileChange>> ChangeLog::changes() const {
  std::vector<FileChange> all;
  for (const auto& [path, entry] : entries_) {
    const Status now = status_of(path);
    if (!differs(path, entry, now)) continue;
    FileChange change{path, state_of(entry.before), state_of(now)};
    change.before.content = entry.link;
    if (change.before.kind == Kind::file)
      change.before.content =
          REIN_TRY(os::read_range(pack_, path, static_cast<std::uint64_t>(entry.offset),
                                  std::min<std::uint64_t>(change.before.size, limits::mib)));
    if (change.after.kind == Kind::link) change.after.content = os::link_target(path).value_or("");
    if (change.after.kind == Kind::file)
      if (const auto file = open_at(path, O_RDONLY))
        change.after.content = REIN_TRY(os::read_range(
            *file, path, 0, std::min<std::uint64_t>(change.after.size, limits::mib)));
    all.push_back(std::move(change));
  }
  return all;
}

/// In place if the file is still the same one, which keeps its hard links and attributes.
Result<> ChangeLog::restore_file(const std::string& path, const Entry& entry) const {
  const struct stat& before = *entry.before;
  std::ignore = set_mode(path, os::private_file);
  const os::Fd file = REIN_TRY(open_at(path, O_WRONLY | O_CREAT));
  REIN_TRY(copy(pack_, entry.offset, before.st_size, file, path));
  if (ftruncate(file.get(), before.st_size) != 0) return os::system_error("restore", path);
  // Only the owner may do these, and only root can give a file away.
  std::ignore = fchown(file.get(), before.st_uid, before.st_gid);
  fchmod(file.get(), before.st_mode & ALLPERMS);
  const std::array times{before.st_atim, before.st_mtim};
  futimens(file.get(), times.data());
  return {};
}

/// Someone else's commit or index may refer to it by now, and git removes it once nothing does.
bool ChangeLog::is_new_git_object(const std::string& path, const Entry& entry) const {
  const std::string git = git_folder_of(path);
  if (entry.before || git.empty() || !path.substr(git.size()).contains("/objects/")) return false;
  const auto repository = entries_.find(git);
  return repository == entries_.end() || kind_of(repository->second.before) == Kind::folder;
}

Result<std::vector<std::string>> ChangeLog::restore() {
  std::vector<std::string> left;
  std::vector<std::pair<const std::string, Entry>*> changed;
  for (auto& item : entries_) {
    auto& [path, entry] = item;
    const Status now = status_of(path);
    // A folder that the agent has locked must be opened before its content can be examined.
    const bool locked = kind_of(now) == Kind::folder && (now->st_mode & S_IRWXU) != S_IRWXU;
    if (locked) std::ignore = set_mode(path, now->st_mode | S_IRWXU);
    if (is_new_git_object(path, entry) || (!locked && !differs(path, entry, now))) continue;
    if (changed_by_another(path, entry, now)) {
      left.push_back(path);
      continue;
    }
    changed.push_back(&item);
  }
  // What happens to them from here on is this function's own work.
  for (auto* item : changed) item->second.settled = item->second.foreign = false;

  for (const auto* item : changed | std::views::reverse) {
    const auto& [path, entry] = *item;
    const Status now = status_of(path);
    const Kind kind = kind_of(now);
    const bool stays = kind == kind_of(entry.before) && kind != Kind::link &&
                       (kind != Kind::file || now->st_ino == entry.before->st_ino);
    if (!now || stays) continue;
    const os::Place place = REIN_TRY(os::Place::of(path));
    if (kind != Kind::folder)
      REIN_TRY(place.remove());
    else if (!place.remove_folder())
      left.push_back(path);  // Someone else has put something in it.
  }
  std::erase_if(changed,
                [&](const auto* item) { return std::ranges::count(left, item->first) > 0; });

  for (const auto* item : changed) {
    const auto& [path, entry] = *item;
    if (!entry.before || status_of(path)) continue;
    const os::Place place = REIN_TRY(os::Place::of(path, 0777));
    if (kind_of(entry.before) == Kind::folder) REIN_TRY(place.make_folder(os::private_folder));
    if (kind_of(entry.before) == Kind::link) REIN_TRY(place.make_link(entry.link));
  }
  auto newest_first = changed;
  std::ranges::sort(newest_first, std::greater(),
                    [](const auto* item) { return item->second.order; });
  for (const auto* item : newest_first)
    if (kind_of(item->second.before) == Kind::file)
      REIN_TRY(restore_file(item->first, item->second));
  for (const auto* item : changed | std::views::reverse)
    if (kind_of(item->second.before) == Kind::folder)
      REIN_TRY(set_mode(item->first, item->second.before->st_mode));

  entries_.clear();
  pack_.close();
  pack_size_ = 0;
  return left;
}

std::vector<std::string> ChangeLog::paths() const {
  const auto keys = std::views::keys(entries_);
  return {keys.begin(), keys.end()};
}

}  // namespace rein::workspace
