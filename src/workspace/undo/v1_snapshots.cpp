#include "workspace/undo/v1_snapshots.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "workspace/undo/v1_notes.hpp"

namespace rein::undo {
namespace {

using workspace::Change;
using workspace::PathVersion;

std::string_view name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

class Importer {
 public:
  Importer(const std::string& folder, const std::string& root, const Checkpoints::TurnChanges& step,
           workspace::ChangeLog& log)
      : folder_(folder),
        root_(root),
        step_(step),
        log_(log),
        begun_(time_of(step.turn.empty() ? step.checkpoint.before : step.turn)) {}

  Result<> run() {
    const std::string from = commit_of(step_.checkpoint.before);
    before_ = REIN_TRY(notes_of(from));
    // A turn that a crash ended has no second snapshot, and goes on until now.
    const bool crashed = step_.checkpoint.after.empty();
    const std::string to =
        crashed ? REIN_TRY(tree_of_project(from)) : commit_of(step_.checkpoint.after);
    if (!crashed) after_ = REIN_TRY(notes_of(to));
    uncertain_ = step_.shared || after_.follows != from;

    const std::string listing =
        REIN_TRY(git({"diff-tree", "-r", "-t", "-z", "--no-renames", from, to}));
    const auto fields = split(listing, '\0');
    for (std::size_t at = 0; at + 1 < fields.size(); at += 2)
      // :MODE MODE BLOB BLOB KIND
      REIN_TRY(add(std::string(fields[at + 1]), split(fields[at].substr(1), ' ')));
    return {};
  }

 private:
  /// It reads none of the user's or the project's git settings, so it runs nothing of the agent's.
  [[nodiscard]] Result<std::string> git(std::vector<std::string> arguments) const {
    Program program{
        .argv = {"env", "-i", "PATH=" + os::env("PATH"), "GIT_DIR=" + folder_,
                 "GIT_WORK_TREE=" + root_, "GIT_INDEX_FILE=" + folder_ + "/import-index",
                 "GIT_CONFIG_NOSYSTEM=1", "git"},
        .cwd = root_,
        .timeout = std::chrono::minutes(2)};
    std::ranges::move(arguments, std::back_inserter(program.argv));
    return os::output_of(program, {});
  }

  [[nodiscard]] Result<SnapshotNotes> notes_of(const std::string& commit) const {
    const auto text = git({"cat-file", "commit", "--end-of-options", commit});
    if (!text) return fail("that checkpoint is no longer in the store");
    return SnapshotNotes::decode(trim(std::string_view(*text).substr(text->find("\n\n") + 1)));
  }

  [[nodiscard]] Result<std::string> tree_of_project(const std::string& start) const {
    REIN_TRY(git({"read-tree", start}));
    std::ignore = git({"add", "--all", "--ignore-errors"});
    return std::string(trim(REIN_TRY(git({"write-tree"}))));
  }

  /// A snapshot kept only whether a file is executable, so the other bits are those of `now`.
  Result<PathVersion> version_of(const std::string& path, std::string_view mode,
                                 std::string_view blob, const PathVersion& now) {
    if (mode == "000000") return PathVersion();
    if (mode == "040000") return PathVersion{.mode = now.is_folder() ? now.mode : S_IFDIR | 0755U};
    PathVersion version{.mode = S_IFLNK | ACCESSPERMS, .owner = geteuid(), .group = getegid()};
    if (mode != "120000") {
      const bool runs = mode == "100755";
      const mode_t bits = S_ISREG(now.mode) ? now.mode : S_IFREG | 0644U;
      version.mode = runs == ((bits & S_IXUSR) != 0) ? bits
                     : runs                          ? bits | ((bits & 0444U) >> 2U)
                                                     : bits & ~0111U;
    }
    const std::string bytes = REIN_TRY(git({"cat-file", "blob", std::string(blob)}));
    add_digest(version, path, bytes);
    REIN_TRY(log_.packs().add(version, bytes, workspace::CopyPriority::original));
    return version;
  }

  /// Whether the first snapshot may lack the file although it was there, under this name or
  /// another.
  [[nodiscard]] bool may_be_older(const std::string& name) const {
    const auto arrival = after_.arrivals.find(name);
    const auto has_vanished = [&](const std::string& other) {
      return name_in(other) == name_in(name) && !after_.ignores(other) &&
             !after_.left_out.contains(other);
    };
    return before_.ignores(name) || std::ranges::any_of(before_.ignored, has_vanished) ||
           std::ranges::any_of(before_.left_out, has_vanished) ||
           (arrival != after_.arrivals.end() && arrival->second < begun_);
  }

  Result<> add(const std::string& name, const std::vector<std::string_view>& words) {
    if (words.size() < 4 || words[0] == "160000" || words[1] == "160000") return {};
    const std::string path = fmt::format("{}/{}", root_, name);
    const PathVersion now = log_.examine(path);
    const bool is_new = words[0] == "000000";
    if (words[1] == "040000" && (!is_new || os::birth_of(path) < begun_)) return {};
    // Git lists a file that became a folder twice.
    const auto known = log_.changes().find(path);
    Change change = known == log_.changes().end() ? Change() : known->second;
    if (!is_new) change.before = REIN_TRY(version_of(path, words[0], words[2], now));
    if (words[1] != "000000") change.after = REIN_TRY(version_of(path, words[1], words[3], now));
    // A version with no copy makes /undo leave the path, and name it.
    if (before_.left_out.contains(name) || after_.left_out.contains(name) ||
        (is_new && words[1] != "040000" && may_be_older(name)))
      change.before = {.mode = S_IFREG, .digest = "unknown"};
    change.settled = true;
    change.uncertain = uncertain_;
    return log_.put(path, std::move(change));
  }

  const std::string& folder_;
  const std::string& root_;
  const Checkpoints::TurnChanges& step_;
  workspace::ChangeLog& log_;
  WallTime begun_;
  SnapshotNotes before_;
  SnapshotNotes after_;
  bool uncertain_ = false;
};

}  // namespace

Result<> import_snapshots(const std::string& git_folder, const std::string& root,
                          const Checkpoints::TurnChanges& step, workspace::ChangeLog& log) {
  if (step.checkpoint.before == step.checkpoint.after) return {};
  return Importer(git_folder, root, step, log).run();
}

}  // namespace rein::undo
