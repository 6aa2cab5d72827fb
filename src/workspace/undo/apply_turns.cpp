#include "workspace/undo/apply_turns.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "workspace/changes/restore.hpp"
#include "workspace/undo/file_diff.hpp"

namespace rein::undo {
namespace {

using workspace::Change;
using workspace::ChangeLog;
using workspace::PathVersion;
using PathSet = std::set<std::string>;

std::string relative(const std::string& path, const std::string& root) {
  return is_within(path, root) && path != root ? path.substr(root.size() + 1) : path;
}

bool has_any_within(const PathSet& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + "/");
  return next != paths.end() && next->starts_with(folder + "/");
}

/// Prepares `paths` for display. Omits a folder if something in it is in `all`, and shows the files
/// in a `.git` folder as one entry.
Checkpoints::Paths listed(const PathSet& paths, const PathSet& all, const std::string& root) {
  PathSet shown;
  for (const std::string& path : paths)
    if (const std::string git = workspace::git_folder_of(path); !git.empty())
      shown.insert(relative(git, root));
    else if (!has_any_within(all, path))
      shown.insert(relative(path, root));
  return {shown.begin(), shown.end()};
}

template <class Visit>
void for_each_change(std::span<const LoadedStep> steps, Visit visit) {
  for (const LoadedStep& step : steps)
    for (const auto& [path, change] : step.log->changes())
      if (change.is_real() && (step.back ? !is_new_git_object(*step.log, path) : change.settled))
        visit(step, path, change);
}

/// The paths where applying the steps would overwrite someone else's work.
struct Conflicts {
  PathSet edited;
  PathSet uncertain;
  PathSet arrived;  ///< Paths that are already in the state that the last step produces.
};

Conflicts find_conflicts(std::span<const LoadedStep> steps) {
  std::map<std::string, const PathVersion*> goals;
  for_each_change(steps,
                  [&](const LoadedStep& step, const std::string& path, const Change& change) {
                    goals[path] = step.back ? &change.before : &change.after;
                  });
  Conflicts conflicts;
  std::map<std::string, PathVersion> states;
  for_each_change(
      steps, [&](const LoadedStep& step, const std::string& path, const Change& change) {
        const bool on_disk = !states.contains(path);
        const PathVersion& wanted = step.back ? change.before : change.after;
        const PathVersion found = on_disk ? step.log->examine(path) : states[path];
        states[path] = wanted;
        if (on_disk && &wanted != goals[path] && same_content(found, *goals[path]) && step.back &&
            change.was_edited(found))
          conflicts.arrived.insert(path);
        if (same_content(found, wanted) || conflicts.arrived.contains(path)) return;
        const bool differs = on_disk && step.back
                                 ? change.was_edited(found)
                                 : !same_content(found, step.back ? change.after : change.before);
        if (step.back && change.uncertain)
          conflicts.uncertain.insert(path);
        else if (differs || (step.back && (change.shared || !change.settled)))
          conflicts.edited.insert(path);
      });
  return conflicts;
}

/// If one file in a `.git` folder is kept, keeps them all: a partial restore would leave the
/// repository in a state that it never had.
void keep_repositories_whole(std::span<const LoadedStep> steps, PathSet& kept) {
  PathSet repositories;
  for (const std::string& path : kept) repositories.insert(workspace::git_folder_of(path));
  repositories.erase("");
  for_each_change(steps, [&](const LoadedStep&, const std::string& path, const Change&) {
    if (repositories.contains(workspace::git_folder_of(path))) kept.insert(path);
  });
}

std::string diff_until_now(const std::string& path, const std::string& name, ChangeLog& log) {
  const PathVersion& old = log.changes().at(path).before;
  const PathVersion now = log.examine(path);
  return file_diff(name, {old, [&] { return log.packs().read(old, old.size); }},
                   {now, [&] { return content_of(path, now, now.size); }});
}

}  // namespace

Result<Checkpoints::Restored> apply_turns(std::span<const LoadedStep> steps,
                                          const std::string& root,
                                          const Checkpoints::Questions& questions) {
  const Conflicts conflicts = find_conflicts(steps);
  PathSet kept;
  for (const auto& [paths, ask] : {std::pair(&conflicts.edited, &questions.edited),
                                   {&conflicts.uncertain, &questions.uncertain}})
    if (!paths->empty() && !REIN_TRY((*ask)(listed(*paths, *paths, root))))
      kept.insert(paths->begin(), paths->end());
  keep_repositories_whole(steps, kept);

  workspace::Restoration how{.reversible = true, .kept = kept};
  how.kept.insert(conflicts.arrived.begin(), conflicts.arrived.end());
  workspace::RestoredPaths sum;
  PathSet all = kept;
  for (const LoadedStep& step : steps) {
    how.back = step.back;
    auto restored = restore(*step.log, how);
    if (!restored)
      return fail("not all files are restored: " + restored.error().message,
                  restored.error().hint + " Then give the command again, and it does the rest.");
    for (auto list : {&workspace::RestoredPaths::written, &workspace::RestoredPaths::removed,
                      &workspace::RestoredPaths::left})
      for (const std::string& path : (*restored).*list) {
        for (PathSet* earlier : {&sum.written, &sum.removed, &sum.left}) earlier->erase(path);
        // A folder that could not be removed holds someone else's files, so report it as kept.
        const bool in_use =
            list == &workspace::RestoredPaths::left && workspace::stamp_of(path).is_folder();
        (in_use ? kept : sum.*list).insert(path);
        all.insert(path);
      }
  }
  // If the repository still exists, report it as restored instead of removed.
  for (const std::string& path : PathSet(sum.removed))
    if (workspace::stamp_of(workspace::git_folder_of(path) + "/HEAD").exists() &&
        path.contains("/.git/"))
      sum.written.insert(sum.removed.extract(path));
  return Checkpoints::Restored{listed(sum.written, all, root), listed(sum.removed, all, root),
                               listed(kept, kept, root), listed(sum.left, sum.left, root)};
}

std::string diff_since(std::span<const LoadedStep> steps, const std::string& root,
                       const std::function<bool(const std::string&)>& hidden) {
  std::map<std::string, ChangeLog*> first;
  for (const LoadedStep& step : steps)
    for (const auto& [path, change] : step.log->changes())
      if (change.is_real()) first.try_emplace(path, step.log.get());
  std::string text;
  std::size_t built = 0;
  for (const auto& [path, log] : first) {
    const std::string name = relative(path, root);
    if (!workspace::git_folder_of(path).empty() || hidden(path)) continue;
    if (workspace::is_rebuildable(path, root))
      built += workspace::stamp_of(path).is_folder() ? 0 : 1;
    else if (text.size() < limits::mib)
      text += diff_until_now(path, name, *log);
    else
      return text + "[The rest is left out, at the limit of 1 MiB.]\n";
  }
  return built == 0
             ? text
             : fmt::format("{}[Not shown: {} of build output.]\n", text, plural(built, "file"));
}

}  // namespace rein::undo
