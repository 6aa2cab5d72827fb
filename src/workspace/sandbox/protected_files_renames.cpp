// The part of ProtectedFiles that moves protected paths, and the folders that hold them.

#include <algorithm>
#include <ranges>

#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/text.hpp"
#include "policy/policy.hpp"
#include "workspace/changes/change_recorder.hpp"
#include "workspace/sandbox/protected_files.hpp"

namespace rein::sandbox {
namespace {

Snapshot renamed(const Snapshot& states, const std::string& from, const std::string& to) {
  Snapshot moved;
  for (const auto& [path, state] : states)
    if (is_within(path, from)) moved[to + path.substr(from.size())] = state;
  return moved;
}

/// Visits the agents' settings that the folder `from` would bring to `to`.
template <class Visit>
void find_settings(const Layout& layout, const std::string& from, const std::string& to,
                   Visit visit) {
  if (!layout.is_working_folder(to) || os::link_target(from) || !os::is_folder(from)) return;
  for (const std::string& name : os::names_in(from)) {
    const std::string path = fmt::format("{}/{}", to, name);
    if (is_among(name, policy::agent_settings))
      visit(path);
    else
      find_settings(layout, fmt::format("{}/{}", from, name), path, visit);
  }
}

/// Whether all that is protected in `folder` concerns only the repositories and agents in it.
bool protects_only_itself(const Layout& layout, const std::string& folder) {
  return std::ranges::all_of(std::views::keys(layout.protections), [&](const std::string& path) {
    return !is_within(path, folder) || path.substr(folder.size()).contains("/.git/") ||
           path.ends_with("/.git") ||
           is_among(path.substr(path.rfind('/') + 1), policy::agent_settings);
  });
}

}  // namespace

Result<> ProtectedFiles::move(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  const Snapshot states = snapshot_of(from);
  if (!states.contains(from)) return fail("it is missing", {}, Cause::missing);
  const Snapshot moved = renamed(states, from, to);
  for (const auto& [path, state] : states)
    if (state.kind == FileState::Kind::other ||
        layout_->protection_of(path) != Protection::reviewed || !approves(path, state, {}))
      return fail("it is protected", {}, Cause::blocked);
  for (const auto& [path, state] : moved)
    if (layout_->at(path) != Reach::write &&
        (layout_->protection_of(path) != Protection::reviewed ||
         !approves(path, FileState::of(path), state)))
      return fail("it is protected", {}, Cause::blocked);
  // An unprotected file in the way may be a hard link, so it is replaced and not written to.
  if (layout_->at(to) == Reach::write && FileState::of(to).kind == FileState::Kind::file)
    REIN_TRY(write(to, {}));
  for (const auto& [path, state] : moved) REIN_TRY(write(path, state));
  for (const auto& [path, state] : std::views::reverse(states)) REIN_TRY(write(path, {}));
  return {};
}

Result<> ProtectedFiles::rename_across_mounts(const os::WriteTrap::Write& write) {
  const std::scoped_lock lock(mutex_);
  const std::string& from = write.source;
  if (!protects_only_itself(*layout_, from) &&
      (refused_.contains(from) ||
       !ask(fmt::format("A command wants to rename {} to {}, and with it hooks or settings that "
                        "are used outside that folder. Allow that?",
                        shown(from), shown(write.path)),
            from)))
    return fail("it is protected", {}, Cause::blocked);
  const os::SafePath source = REIN_TRY(os::SafePath::of(from));
  const os::SafePath target = REIN_TRY(os::SafePath::of(write.path));
  if (host_.recorder) REIN_TRY(host_.recorder->record(write));
  REIN_TRY(source.move_to(target));
  if (!layout_->areas.contains(from)) return {};
  auto next = std::make_shared<const Layout>(layout_->after_rename(from, write.path));
  for (const std::string& path : next->tripwires)
    if (is_within(path, from)) watched_[path].clear();
  {
    const std::scoped_lock swapping(layout_mutex_);
    layout_ = std::move(next);
  }
  changed_ = true;
  update_record();
  return {};
}

void ProtectedFiles::expect_folder_rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  const auto at_new_place = [&](const std::map<std::string, Snapshot>& all) {
    std::map<std::string, Snapshot> inside;
    for (const auto& [top, states] : all)
      if (is_within(top, from)) inside[to + top.substr(from.size())] = renamed(states, from, to);
    return inside;
  };
  // A path stays watched after its settings have moved away, and they may move back.
  const auto is_vacant = [&](const std::string& top) {
    return !watched_.contains(top) || (watched_.at(top).empty() && !layout_->protection_of(top));
  };
  for (auto& [top, states] : at_new_place(watched_))
    if (is_vacant(top) && (layout_->is_working_folder(to) || layout_->is_pin(from)))
      watch_while_active(top, std::move(states));
  for (auto& [tree, states] : at_new_place(git_trees_)) watch_git_tree(tree, std::move(states));
  // Settings among installed packages were never reviewed.
  if (!layout_->is_working_folder(from))
    find_settings(*layout_, from, to, [&](const std::string& path) {
      if (!watched_.contains(path)) watch_while_active(path, {});
    });
}

}  // namespace rein::sandbox
