#include "workspace/changes/change_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "api/workspace.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "workspace/changes/log_format.hpp"

namespace rein::workspace {
namespace {

constexpr std::uint64_t largest_hashed = 16 * limits::mib;

bool is_built(const std::string& path, const std::string& root) {
  return is_within(path, root) && is_build_output(std::string_view(path).substr(root.size()));
}

}  // namespace

bool Change::was_edited(const PathVersion& found) const {
  // After a commit, a git index with the same content has a different meaning, so compare the
  // reflog too.
  return !same_stamp(after, found) &&
         (!same_content(after, found) || after.head_log != found.head_log);
}

ChangeLog::ChangeLog(PackFiles packs, LogOptions options, std::string_view stored)
    : packs_(std::move(packs)),
      options_(std::move(options)),
      changes_(parse_change_lines(stored)) {}

bool ChangeLog::gets_digest(const std::string& path, const PathVersion& version) const {
  if (version.kind() != PathState::Kind::file) return version.has_content();
  return is_git_index(path) || (version.size <= largest_hashed && !is_built(path, options_.root));
}

PathVersion ChangeLog::examine(const std::string& path) const {
  PathReader reader;
  return examine(path, reader);
}

PathVersion ChangeLog::examine(const std::string& path, PathReader& reader) const {
  PathVersion version = reader.stamp(path);
  if (gets_digest(path, version))
    if (const auto bytes = reader.content(path, version)) add_digest(version, path, *bytes);
  return version;
}

CopyPriority ChangeLog::priority_of(const std::string& path, const PathVersion& version) const {
  if (is_built(path, options_.root)) return CopyPriority::build;
  return options_.is_derived && options_.is_derived(path, version) ? CopyPriority::derived
                                                                   : CopyPriority::original;
}

bool ChangeLog::may_go_without_copy(const std::string& path, const PathVersion& version) {
  if (!options_.append) return false;
  if (!rebuildable_.empty() && is_within(path, rebuildable_)) return true;
  if (!is_rebuildable(path, options_.root))
    return options_.is_derived && options_.is_derived(path, version);
  for (rebuildable_ = os::parent_of(path); is_rebuildable(rebuildable_, options_.root);)
    rebuildable_ = os::parent_of(rebuildable_);
  return true;
}

bool ChangeLog::holds(const std::string& path, const PathVersion& found,
                      const PathVersion& wanted) {
  if (!same_content(found, wanted) || surely_same(found, wanted) || !packs_.has(wanted))
    return same_content(found, wanted);
  const auto place = os::SafePath::of(path);
  const auto file = place ? place->open(O_RDONLY) : fail("");
  for (PathVersion part = wanted; file && part.size > 0;) {
    const std::size_t size = std::min<std::uint64_t>(part.size, limits::mib);
    if (os::read_range(*file, path, wanted.size - part.size, size) != packs_.read(part, size))
      return false;
    part.offset += size;
    part.size -= size;
  }
  return file.has_value();
}

Result<> ChangeLog::keep_copy(const std::string& path, PathVersion& version,
                              CopyPriority priority) {
  if (!version.has_content()) return {};
  if (!gets_digest(path, version)) return packs_.add_file(version, path, priority);
  const std::string bytes = REIN_TRY(content_of(path, version, version.size));
  add_digest(version, path, bytes);
  return packs_.add(version, bytes, priority);
}

void ChangeLog::unsettle(Changes::iterator item) {
  if (item == changes_.end() || !item->second.settled) return;
  auto& [path, change] = *item;
  const PathVersion now = stamp_of(path);
  if (now.exists() && !same_stamp(change.after, now) && change.was_edited(examine(path)))
    change.shared = true;
  change.settled = false;
  unsettled_.push_back(item);
}

void ChangeLog::unsettle_hard_links(const std::string& path) {
  if (hard_links_.empty()) return;
  for (const auto& [first, last] = hard_links_.equal_range(stamp_of(path).inode);
       const auto& [inode, name] : std::ranges::subrange(first, last))
    unsettle(changes_.find(name));
}

void ChangeLog::expect_change(const std::string& path) {
  unsettle(changes_.find(path));
  unsettle_hard_links(path);
}

Result<> ChangeLog::save(const std::string& path, bool best_effort) {
  const auto place = changes_.lower_bound(path);
  const bool known = place != changes_.end() && place->first == path;
  if (observer_) observer_(path, known);
  unsettle_hard_links(path);
  if (known) {
    unsettle(place);
    return {};
  }
  Change change{.before = stamp_of(path), .order = changes_.size()};
  Result<> saved;
  if (change.before.has_content()) {
    const CopyPriority priority = priority_of(path, change.before);
    const bool optional =
        priority == CopyPriority::build && may_go_without_copy(path, change.before);
    saved = keep_copy(path, change.before, priority);
    if (optional) saved = {};
  }
  if (options_.append && (saved || best_effort)) saved = options_.append(change_line(path, change));
  if (!saved && !best_effort) {
    saved.error().message.insert(0, fmt::format("no copy of {} can be kept: ", path));
    return saved;
  }
  unsettled_.push_back(changes_.emplace_hint(place, path, std::move(change)));
  return {};
}

Result<> ChangeLog::save_move(const std::string& source, const std::string& target,
                              bool best_effort) {
  REIN_TRY(save(source, best_effort));
  REIN_TRY(save(target, best_effort));
  // Both sides are listed, since a rename can also exchange two folders.
  for (const std::string* side : {&source, &target}) {
    if (!stamp_of(*side).is_folder()) continue;
    const auto names = REIN_TRY(os::SafePath::of(*side)).list();
    if (!names && !best_effort) return std::unexpected(names.error());
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      const std::string below = "/" + name;
      if (side == &source || !stamp_of(source + below).exists())
        REIN_TRY(save_move(source + below, target + below, best_effort));
    }
  }
  return {};
}

void ChangeLog::note_state(Changes::iterator item, PathReader& reader) {
  auto& [path, change] = *item;
  change.after = is_git_index(path) ? examine(path, reader) : reader.stamp(path);
  // A new file in a folder that has been closed seems absent, and would count as no change.
  if (!change.before.exists() && !change.after.exists() &&
      faccessat(AT_FDCWD, path.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == EACCES) {
    change.settled = false;
    unsettled_.push_back(item);
    return;
  }
  change.settled = true;
  if (change.after.has_content() && change.after.links > 1)
    hard_links_.emplace(change.after.inode, path);
  unsealed_.push_back(item);
}

void ChangeLog::settle() {
  PathReader reader;
  for (const auto& item : std::exchange(unsettled_, {}))
    if (!item->second.settled) note_state(item, reader);
}

Result<> ChangeLog::seal() {
  settle();
  std::ranges::sort(unsealed_, {}, [](const auto& item) { return item->second.order; });
  unsealed_.erase(std::ranges::unique(unsealed_).begin(), unsealed_.end());
  std::string lines;
  PathReader reader;
  for (const auto& item : unsealed_) {
    auto& [path, change] = *item;
    if (gets_digest(path, change.after))
      if (PathVersion now = examine(path, reader); same_stamp(now, change.after))
        change.after = std::move(now);
    lines += change_line(path, change);
  }
  if (options_.append && !lines.empty()) REIN_TRY(options_.append(lines));
  unsealed_.clear();
  return {};
}

void ChangeLog::adopt_current_state(const std::string& path) {
  PathReader reader;
  if (const auto known = changes_.find(path); known != changes_.end()) note_state(known, reader);
}

void ChangeLog::mark_shared(const std::string& path) {
  const auto known = changes_.find(path);
  if (known == changes_.end() || is_git_index(path)) return;
  known->second.shared = true;
  unsealed_.push_back(known);
}

Result<> ChangeLog::put(const std::string& path, Change change) {
  const auto known = changes_.find(path);
  change.order = known == changes_.end() ? changes_.size() : known->second.order;
  const std::string line = change_line(path, change);
  changes_.insert_or_assign(path, std::move(change));
  return options_.append ? options_.append(line) : Result<>();
}

}  // namespace rein::workspace
