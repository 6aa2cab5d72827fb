#include "workspace/changes/change_log.hpp"

#include <fcntl.h>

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

ChangeLog::ChangeLog(PackFiles packs, Options options, std::string_view stored)
    : packs_(std::move(packs)),
      options_(std::move(options)),
      changes_(parse_change_lines(stored)) {}

bool ChangeLog::gets_digest(const std::string& path, const PathVersion& version) const {
  if (version.kind() != PathState::Kind::file) return version.has_content();
  return is_git_index(path) || (version.size <= largest_hashed && !is_built(path, options_.root));
}

PathVersion ChangeLog::examine(const std::string& path) const {
  PathVersion version = stamp_of(path);
  if (gets_digest(path, version))
    if (const auto bytes = content_of(path, version, version.size))
      add_digest(version, path, *bytes);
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

void ChangeLog::expect_change(const std::string& path) {
  const auto unsettle = [this](const std::string& name) {
    const auto known = changes_.find(name);
    if (known == changes_.end() || !known->second.settled) return;
    Change& change = known->second;
    const PathVersion now = stamp_of(name);
    if (now.exists() && !same_stamp(change.after, now) && change.was_edited(examine(name)))
      change.shared = true;
    change.settled = false;
    unsettled_.push_back(known);
  };
  unsettle(path);
  if (hard_links_.empty()) return;
  for (const auto& [first, last] = hard_links_.equal_range(stamp_of(path).inode);
       const auto& [inode, name] : std::ranges::subrange(first, last))
    unsettle(name);
}

Result<> ChangeLog::save(const std::string& path, bool best_effort) {
  if (observer_) observer_(path);
  expect_change(path);
  if (changes_.contains(path)) return {};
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
  unsettled_.push_back(changes_.emplace(path, std::move(change)).first);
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

void ChangeLog::note_state(const std::string& path, Change& change) {
  change.after = is_git_index(path) ? examine(path) : stamp_of(path);
  change.settled = true;
  if (change.after.has_content() && change.after.links > 1)
    hard_links_.emplace(change.after.inode, path);
  unsealed_.push_back(changes_.find(path));
}

void ChangeLog::settle() {
  for (const auto& item : std::exchange(unsettled_, {}))
    if (!item->second.settled) note_state(item->first, item->second);
}

Result<> ChangeLog::seal() {
  settle();
  std::ranges::sort(unsealed_, {}, [](const auto& item) { return item->second.order; });
  unsealed_.erase(std::ranges::unique(unsealed_).begin(), unsealed_.end());
  std::string lines;
  for (const auto& item : unsealed_) {
    auto& [path, change] = *item;
    if (gets_digest(path, change.after))
      if (PathVersion now = examine(path); same_stamp(now, change.after))
        change.after = std::move(now);
    lines += change_line(path, change);
  }
  if (options_.append && !lines.empty()) REIN_TRY(options_.append(lines));
  unsealed_.clear();
  return {};
}

void ChangeLog::adopt_current_state(const std::string& path) {
  if (const auto known = changes_.find(path); known != changes_.end())
    note_state(path, known->second);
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
