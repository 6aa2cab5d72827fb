#include "workspace/undo/project_scan.hpp"

#include <unistd.h>

#include <algorithm>

#include "api/workspace.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/text.hpp"

namespace rein::undo {

using workspace::Change;
using workspace::ChangeLog;
using workspace::PathVersion;

std::string_view ProjectScan::relative(const std::string& path) const {
  // The first folder that holds the path is the outermost.
  for (const std::string& folder : folders_)
    if (is_within(path, folder)) return std::string_view(path).substr(folder.size());
  return path;
}

ProjectScan::Versions ProjectScan::list_all(bool with_new_caches) const {
  Versions found;
  for (const std::string& folder : folders_)
    if (!found.contains(folder)) list(folder, with_new_caches, found);
  return found;
}

void ProjectScan::list(const std::string& folder, bool with_new_caches, Versions& found) const {
  for (const std::string& name : os::names_in(folder)) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (std::ranges::count(options_.excluded, path) > 0) continue;
    const bool is_folder = (found[path] = workspace::stamp_of(path)).is_folder();
    if (is_folder && (!workspace::is_tool_cache(relative(path + "/")) ||
                      (with_new_caches && !known_.contains(path))))
      list(path, with_new_caches, found);
  }
}

/// File timestamps are coarse, so one from the moment of the copy does not prove that the file is
/// unchanged.
bool ProjectScan::is_as_copied(const PathVersion& old, const PathVersion& now) const {
  return same_stamp(old, now) &&
         (!old.has_content() || (old.changed == now.changed && old.changed < begun_));
}

Result<> ProjectScan::begin(const ChangeLog& log, const std::stop_token& stop) {
  earlier_changes_ = log.changes().size();
  if (!copies_ || copies_->packs().added() > 2 * options_.most_bytes) {
    copies_.emplace(workspace::PackFiles(options_.store),
                    ChangeLog::LogOptions{.root = options_.root});
    known_.clear();
  }
  const std::int64_t now = os::file_clock_now().time_since_epoch().count();
  const std::vector<std::string> folders = options_.folders();
  folders_ = {folders.begin(), folders.end()};
  Versions found = list_all(false);
  std::vector<std::pair<std::pair<bool, std::uint64_t>, Versions::value_type*>> missing;
  std::uint64_t bytes = 0;
  for (auto& item : found) {
    auto& [path, version] = item;
    const auto old = known_.find(path);
    if (old != known_.end() && !old->second.pack.empty() && is_as_copied(old->second, version))
      bytes += (version = old->second).size;
    else if (version.has_content())
      missing.push_back({{workspace::is_build_output(relative(path)), version.size}, &item});
  }
  std::ranges::sort(missing);
  Result<> whole;
  for (const auto& [rank, item] : missing) {
    auto& [path, version] = *item;
    if (stop.stop_requested()) break;
    const bool is_built = rank.first;
    const auto kept = (bytes += version.size) <= options_.most_bytes / (is_built ? 10 : 1)
                          ? copies_->keep_copy(path, version, workspace::CopyPriority::original)
                          : fail(fmt::format("rein cannot trace this call, and the project is too "
                                             "large to copy, at over {}",
                                             format_size(options_.most_bytes)),
                                 "`checkpoints.megabytes` sets that limit.", Cause::disk_full);
    if (whole && !kept && !is_built && kept.error().cause == Cause::disk_full) whole = kept;
  }
  known_ = std::move(found);
  begun_ = now;
  return whole;
}

Result<> ProjectScan::add(const std::string& path, const PathVersion& old, ChangeLog& log) {
  const PathVersion now = log.examine(path);
  if (copies_->holds(path, now, old)) return {};
  options_.on_change(path, {old, [&] { return copies_->packs().read(old, old.size); }});
  const auto known = log.changes().find(path);
  Change change = known == log.changes().end() ? Change() : known->second;
  // A file tool may have added the path to the log in the meantime.
  const bool starts_right = known != log.changes().end() &&
                            (change.order < earlier_changes_ || same_content(change.before, old));
  if (starts_right && change.settled && !change.was_edited(now)) return {};
  Result<> copied;
  if (!starts_right) {
    change.before = old;
    const workspace::CopyPriority priority = log.priority_of(path, old);
    if (!old.pack.empty()) copied = log.packs().add_from(change.before, copies_->packs(), priority);
    if (priority == workspace::CopyPriority::build) copied = {};
  }
  change.after = now;
  change.settled = true;
  change.uncertain = true;
  REIN_TRY(log.put(path, std::move(change)));
  return copied;
}

Result<> ProjectScan::finish(ChangeLog& log) {
  Versions found = list_all(true);
  for (const auto& item : known_) found.try_emplace(item.first);
  Result<> whole;
  for (const auto& [path, now] : found) {
    const auto known = known_.find(path);
    const PathVersion old = known == known_.end() ? PathVersion() : known->second;
    if (is_as_copied(old, now)) continue;
    if (auto added = add(path, old, log); whole) whole = std::move(added);
  }
  return whole;
}

}  // namespace rein::undo
