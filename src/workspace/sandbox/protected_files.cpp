#include "workspace/sandbox/protected_files.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "base/diff.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "config/folders.hpp"
#include "workspace/changes/change_recorder.hpp"
#include "workspace/sandbox/git_paths.hpp"

namespace rein::sandbox {
namespace {

using StateKind = FileState::Kind;

std::string describe_change(const FileState& before, const FileState& after) {
  if (after.kind == StateKind::link) return fmt::format("It is a link to {}.\n", after.bytes);
  if (after.kind == StateKind::other) return "It is a special or very large file.\n";
  if (before.bytes.contains('\0') || after.bytes.contains('\0'))
    return fmt::format("It is a binary file of {}.\n", format_size(after.bytes.size()));
  if (before.bytes.size() + after.bytes.size() > limits::mib)
    return fmt::format("It has {}, which is too much to show.\n", format_size(after.bytes.size()));
  std::string text = utf8::repair(unified_diff(before.bytes, after.bytes));
  if (before.kind == after.kind && before.mode != after.mode)
    text += fmt::format("Its mode changes from {:o} to {:o}.\n", before.mode, after.mode);
  return text;
}

/// An existing file is written in place, so that the sandbox's mount on it stays.
Result<> put_state(const std::string& path, const FileState& state) {
  const os::SafePath place = REIN_TRY(os::SafePath::of(path, 0777));
  const auto old = place.status();
  if (state.kind == StateKind::absent)
    return old && S_ISDIR(old->st_mode) ? place.remove_folder() : place.remove();
  if (state.kind == StateKind::folder) return place.make_folder(0777);
  if (old && (S_ISLNK(old->st_mode) || state.kind == StateKind::link)) {
    REIN_TRY(place.remove());
    return put_state(path, state);
  }
  if (state.kind == StateKind::link) return place.make_link(state.bytes);
  if (state.kind == StateKind::other) return fail(fmt::format("{} cannot be written", path));
  if (!old) return place.replace(state.bytes, state.mode);
  const os::Fd file = REIN_TRY(place.open(O_RDONLY));
  fchmod(file.get(), state.mode | S_IWUSR);
  Result<> written = place.overwrite(state.bytes, old->st_size);
  fchmod(file.get(), state.mode);
  return written;
}

void add_tree(std::map<std::string, FileState>& states, const std::string& path) {
  static const RE2 set_aside(R"(\.refused-\w{4}$)", RE2::Latin1);
  if (!states.empty() && RE2::PartialMatch(path, set_aside) && !os::is_folder(path)) return;
  FileState state = FileState::of(path);
  const bool descends = state.kind == StateKind::folder && !path.ends_with("/.claude/worktrees");
  if (state.kind != StateKind::absent) states[path] = std::move(state);
  if (!descends) return;
  FolderAccess access;
  access.add(path);
  for (const std::string& name : os::names_in(path))
    add_tree(states, fmt::format("{}/{}", path, name));
}

std::string hash_of(const std::string& path, const FileState& state) {
  return sha256(fmt::format("{}{}", path, '\0') + static_cast<char>(state.kind) + state.bytes);
}

FileState state_in(const Snapshot& states, const std::string& path) {
  const auto found = states.find(path);
  return found == states.end() ? FileState() : found->second;
}

bool is_open_for_writing(const std::string& path) {
  const auto file = os::open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  // If another program opens the file during the lease, the signal must not end rein.
  return file && fcntl(file->get(), F_SETSIG, SIGURG) == 0 &&
         fcntl(file->get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

}  // namespace

ProtectedFiles::~ProtectedFiles() {
  if (record_) record_->remove();
}

void ProtectedFiles::follow(std::shared_ptr<const Layout> layout,
                            const std::set<std::string>& unmounted) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> paths = unmounted;
  paths.insert(watched_while_active_.begin(), watched_while_active_.end());
  paths.insert(layout->tripwires.begin(), layout->tripwires.end());
  {
    const std::scoped_lock swapping(layout_mutex_);
    layout_.swap(layout);
  }
  expect_moves_in_new_projects(*layout);
  std::erase_if(watched_, [&](const auto& entry) { return !paths.contains(entry.first); });
  for (const std::string& path : paths)
    if (!watched_.contains(path)) watched_[path] = snapshot_of(path);
  update_record();
}

void ProtectedFiles::begin_command(const std::string& record_prefix) {
  const std::scoped_lock lock(mutex_);
  const auto begin = [&]() -> Result<> {
    if (!record_) record_ = REIN_TRY(ReviewRecord::create(record_prefix));
    return record_->is_pending() ? Result<>() : save_record();
  };
  // The command runs even so, since it may be the one that frees a full disk.
  if (const auto begun = begin(); !begun && !std::exchange(warned_of_record_, true))
    user_.tell(Level::warn, "if rein is killed now, a protected file could miss its review: " +
                                begun.error().message);
}

Result<> ProtectedFiles::save_record() {
  return record_->save({host_.root, *layout_, watched_, git_trees_, window_.places()});
}

void ProtectedFiles::update_record() {
  if (record_ && record_->is_pending()) std::ignore = save_record();
}

void ProtectedFiles::resume(const PendingReview& review, WallTime start) {
  const std::scoped_lock lock(mutex_, layout_mutex_);
  layout_ = std::make_shared<const Layout>(review.layout);
  watched_ = review.watched;
  git_trees_ = review.git_trees;
  window_.open(start);
  window_.set_places(review.places);
}

void ProtectedFiles::accept_restored() {
  const std::scoped_lock lock(mutex_);
  if (window_.is_open())
    for (const auto& [top, states] : files_in(scanner_.scan(layout_->projects)))
      for (const auto& [path, state] : states)
        if (reviewed_states_.contains(hash_of(path, state))) window_.accept(path, state);
  for (auto& [top, states] : watched_) {
    const Snapshot now = snapshot_of(top);
    const auto is_reviewed = [&](const std::string& path) {
      return reviewed_states_.contains(hash_of(path, state_in(now, path)));
    };
    std::erase_if(states, [&](const auto& entry) { return is_reviewed(entry.first); });
    for (const auto& [path, state] : now)
      if (is_reviewed(path)) states[path] = state;
  }
  update_record();
}

void ProtectedFiles::watch_while_active(const std::string& path, Snapshot states) {
  if (record_) record_->add_watched(path, states);
  watched_while_active_.insert(path);
  watched_[path] = std::move(states);
}

void ProtectedFiles::watch_git_tree(const std::string& tree, Snapshot states) {
  if (git_trees_.contains(tree)) return;
  if (record_) record_->add_git_tree(tree, states);
  git_trees_[tree] = std::move(states);
}

std::shared_ptr<const Layout> ProtectedFiles::layout() const {
  const std::scoped_lock lock(layout_mutex_);
  return layout_;
}

std::string ProtectedFiles::shown(const std::string& path) const {
  return path != host_.root && is_within(path, host_.root) ? path.substr(host_.root.size() + 1)
                                                           : path;
}

Snapshot ProtectedFiles::snapshot_of(const std::string& path) const {
  Snapshot states;
  FolderAccess access;
  access.add_way_to(path);
  // A file or a link in the place of a folder above could lead elsewhere, as a `.git` file does.
  for (std::string up = os::parent_of(path); !layout_->areas.contains(up) && up != "/";
       up = os::parent_of(up))
    if (FileState state = FileState::of(up);
        state.kind != StateKind::absent && state.kind != StateKind::folder)
      states = {{up, std::move(state)}};
  if (states.empty() && (os::exists(path) || os::link_target(path))) add_tree(states, path);
  return states;
}

bool ProtectedFiles::ask(const std::string& question, const std::string& path) {
  const auto answer = user_.confirm(question, closing_.get_token());
  if (answer != true)
    refused_[path] = fmt::format(
        "{} is protected, and {}", shown(path),
        answer ? "the user declined the change" : "there is nobody to approve the change");
  return answer == true;
}

bool ProtectedFiles::approves(const std::string& path, const FileState& before,
                              const FileState& after) {
  // Removing a repository's mounts one by one would leave it open without anyone's approval.
  if (const std::string repository = repository_of(*layout_, path);
      after.kind == StateKind::absent && !repository.empty() &&
      !is_within(path, repository + "/worktrees")) {
    if (layout_->areas.contains(path) && !may_delete_.contains(repository))
      may_delete_[repository] =
          ask(fmt::format("A command wants to delete {}, and with it the settings and hooks of "
                          "that repository. Allow that?",
                          shown(path)),
              repository);
    if (const auto answer = may_delete_.find(repository); answer != may_delete_.end())
      return answer->second;
  }
  if (is_harmless(*layout_, path, before, after)) return true;
  if (after.kind == StateKind::absent && path.ends_with("/.git") &&
      !is_within(host_.root, os::parent_of(path)))
    return true;  // A worktree or a submodule inside the project is being removed.
  if (approved_.contains(path) && before.kind == after.kind && before.bytes == after.bytes)
    return true;
  // A command that tries again and again must not ask each time.
  if (refused_.contains(path) ||
      !ask(fmt::format("{}\n{}A command wants to {} {}, which can run code or loosen rules outside "
                       "the sandbox. Allow that?",
                       shown(path), describe_change(before, after),
                       after.kind == StateKind::absent ? "delete" : "change", shown(path)),
           path))
    return false;
  approved_.insert(path);
  return true;
}

Result<> ProtectedFiles::change(const std::string& path, const FileState& after) {
  const std::scoped_lock lock(mutex_);
  const FileState before = FileState::of(path);
  if (before == after) return {};
  if (after.kind == StateKind::other)
    refused_[path] = fmt::format("{} is too large for a protected file", shown(path));
  if (!approves(path, before, after)) return fail("it is protected", {}, Cause::blocked);
  Result<> written = FileState::of(path) == before
                         ? write(path, after)
                         : fail("someone else changed it while the question was open");
  if (!written)
    refused_[path] = fmt::format("{} was not changed: {}", shown(path), written.error().message);
  return written;
}

Result<> ProtectedFiles::apply(const std::string& path, const FileState& after) {
  const std::scoped_lock lock(mutex_);
  REIN_TRY(write(path, after));
  if (!layout_->protection_of(path)) note_written(path, after);
  return {};
}

Result<> ProtectedFiles::write(const std::string& path, const FileState& after) {
  reviewed_states_.insert({hash_of(path, FileState::of(path)), hash_of(path, after)});
  const auto put = [&] { return put_state(path, after); };
  REIN_TRY(host_.recorder ? host_.recorder->write(path, put) : put());
  if (!layout_->protection_of(path)) return {};
  changed_ = true;
  // A new setting may name a folder of hooks.
  if (path.ends_with("/.git/config")) watch_git_tree(os::parent_of(os::parent_of(path)), {});
  if (after.kind == StateKind::absent && layout_->areas.contains(path))
    watch_while_active(path, {});  // Its mount has gone with it.
  note_written(path, after);
  return {};
}

void ProtectedFiles::note_written(const std::string& path, const FileState& after) {
  // Record what was written, not what is there now, which a command may have changed again.
  FileState written = after;
  if (after.kind == StateKind::file) written.mode = FileState::of(path).mode;
  window_.accept(path, written);
  if (record_) record_->add_written(path, written);
  for (auto& [top, states] : watched_) {
    if (!is_within(path, top)) continue;
    states[path] = written;
    if (after.kind == StateKind::absent) states.erase(path);
  }
}

Result<os::Fd> ProtectedFiles::open_watched(const std::string& path, int flags, mode_t mode) {
  const std::scoped_lock lock(mutex_);
  const auto holds_it = [&](const auto& entry) { return is_within(path, entry.first); };
  const auto top = std::ranges::find_if(watched_, holds_it);
  if (top == watched_.end())
    watch_while_active(path, snapshot_of(path));
  else
    watched_while_active_.insert(top->first);
  if (host_.recorder) {
    REIN_TRY(host_.recorder->begin_write(path));
    unfinished_writes_.push_back(path);
  }
  return REIN_TRY(os::SafePath::of(path)).open(flags, mode);
}

void ProtectedFiles::expect_git_change(const std::string& tree, bool is_new) {
  const std::scoped_lock lock(mutex_);
  if (!git_trees_.contains(tree))
    watch_git_tree(tree, is_new ? Snapshot() : git_files_at_start(tree));
}

void ProtectedFiles::expect_settings_change(const std::string& settings) {
  const std::scoped_lock lock(mutex_);
  if (!watched_.contains(settings))
    watch_while_active(settings, window_.at_start(settings, snapshot_of(settings)));
}

Result<> ProtectedFiles::settle_repositories(const std::string& tree) {
  {
    const std::scoped_lock lock(mutex_);
    Snapshot unmounted = unprotected_git_files(tree).first;
    for (const std::string& top : std::views::keys(watched_))
      if (!repository_of(*layout_, top).empty()) unmounted.try_emplace(top);
    for (const std::string& path : std::views::keys(unmounted))
      if (is_open_for_writing(path))
        return fail(fmt::format("a command has {} open for writing", shown(path)));
    watch_git_tree(tree, git_files_at_start(tree));
  }
  check(true);
  return {};
}

void ProtectedFiles::watch_replaced_git_settings() {
  const std::scoped_lock lock(mutex_);
  for (const std::string& repository : layout_->repositories)
    if (const std::string path = repository + "/config"; layout_->protection_of(path))
      watch_while_active(path, snapshot_of(path));
}

bool ProtectedFiles::is_copy_of_protected(const std::string& path, const FileState& state) const {
  const std::string top = layout_->unprotected_settings_at(path);
  if (top.empty() || state.kind != StateKind::file) return false;
  const std::string name = top.substr(top.rfind('/'));
  return std::ranges::any_of(layout_->agent_folders, [&](const std::string& folder) {
    if (!folder.ends_with(name) || !layout_->areas.contains(folder) || watched_.contains(folder))
      return false;
    const std::string original = folder + path.substr(top.size());
    return layout_->protection_of(original) && !watched_.contains(original) &&
           FileState::of(original).bytes == state.bytes;
  });
}

std::pair<Snapshot, Layout> ProtectedFiles::unprotected_git_files(const std::string& tree) const {
  GitPaths git = all_git_paths(tree);
  if (git.protect.empty()) return {};
  std::pair<Snapshot, Layout> found{{}, *layout_};
  auto& [states, layout] = found;
  layout.repositories.insert(git.repositories.begin(), git.repositories.end());
  git.protect.insert(git.protect.end(), git.rebase_lists.begin(), git.rebase_lists.end());
  for (const std::string& spelled : git.protect) {
    const std::string path = os::resolve(spelled, "/").value_or(spelled);
    if (layout_->at(path) != Reach::write || is_within(host_.root, path)) continue;
    layout.tripwires.insert(path);
    layout.protections[path] = Protection::reviewed;
    add_tree(states, path);
  }
  return found;
}

bool ProtectedFiles::review_watched(bool agent_was_active) {
  bool differs = !git_trees_.empty();
  for (auto& [tree, before] : std::exchange(git_trees_, {})) {
    const auto [now, layout] = unprotected_git_files(tree);
    if (now != before) before.merge(shared_git_files_at_start(tree));
    std::erase_if(before, [&now = now](const auto& entry) { return !now.contains(entry.first); });
    if (now != before) changed_ = true;
    const std::set<std::string> undone = review_afterwards(layout, before, now);
    for (const auto& [path, state] : now)
      window_.accept(path, undone.contains(path) ? state_in(before, path) : state);
  }
  for (auto& [path, states] : watched_) {
    const Snapshot now = snapshot_of(path);
    if (now == states) continue;
    changed_ = differs = true;
    const Snapshot before = std::exchange(states, now);
    const bool is_new = !layout_->unprotected_settings_at(path).empty();
    // New settings that have gone again, or were moved, do nothing here.
    if (!agent_was_active || (is_new && now.empty())) continue;
    const bool is_protected = layout_->at(path) != Reach::write;
    for (const std::string& undone :
         review_afterwards(is_protected ? *layout_ : layout_->with_settings(path), before, now)) {
      states.erase(undone);
      if (before.contains(undone)) states[undone] = before.at(undone);
    }
  }
  return differs;
}

void ProtectedFiles::check(bool agent_was_active, bool agent_is_active, Search search) {
  const std::scoped_lock lock(mutex_);
  bool differs = review_watched(agent_was_active);
  const bool can_wait =
      agent_is_active && search == Search::when_due && Clock::now() < next_idle_search_;
  if (FolderAccess access; window_.is_open() && !can_wait && watch_unannounced_changes(access))
    differs = review_watched(true) || differs;
  for (const std::string& path : std::exchange(unfinished_writes_, {}))
    host_.recorder->end_write(path);
  if (agent_is_active) {
    if (differs) update_record();
    return;
  }
  window_.close();
  expected_ = Activity::nothing;
  // The next command gets a new record, whose birth tells when its changes began.
  if (record_) record_->remove();
  record_.reset();
  for (const auto& [top, states] : watched_)
    for (const auto& [path, state] : states) window_.accept(path, state);
  for (const std::string& path : std::exchange(watched_while_active_, {}))
    if (!layout_->tripwires.contains(path) && !layout_->areas.contains(path)) watched_.erase(path);
}

std::set<std::string> ProtectedFiles::review_afterwards(const Layout& layout,
                                                        const Snapshot& before,
                                                        const Snapshot& now) {
  std::set<std::string> risky;
  for (const Snapshot* states : {&before, &now})
    for (const std::string& path : std::views::keys(*states))
      if (!is_harmless(layout, path, state_in(before, path), state_in(now, path)) &&
          !is_copy_of_protected(path, state_in(now, path)))
        risky.insert(path);
  // Several watched paths may share the folder that was replaced, and it is dealt with once.
  std::erase_if(risky, [&](const std::string& path) {
    return kept_.contains(path) && kept_.at(path) == state_in(now, path);
  });
  if (risky.empty()) return {};

  std::string question;
  for (const std::string& path : risky)
    question += shown(path) + "\n" + describe_change(state_in(before, path), state_in(now, path));
  question +=
      "That changed while a command was running, and can run code or loosen rules outside the "
      "sandbox. Keep the change?";
  if (user_.confirm(question, closing_.get_token()) == true) {
    for (const std::string& path : risky) {
      kept_[path] = state_in(now, path);
      reviewed_states_.insert({hash_of(path, state_in(before, path)), hash_of(path, kept_[path])});
    }
    return {};
  }
  const std::string suffix = ".refused-" + random_id(4);
  for (const std::string& path : std::views::reverse(risky)) {
    const auto undo = [&]() -> Result<> {
      FolderAccess access;
      access.add_way_to(path);
      access.add(os::parent_of(path), S_IRWXU);
      if (now.contains(path)) REIN_TRY(REIN_TRY(os::SafePath::of(path)).set_aside(suffix));
      return before.contains(path) ? put_state(path, before.at(path)) : Result<>();
    };
    const Result<> undone = undo();
    std::string& report = refused_[path] = shown(path) + " is protected, and was changed. ";
    report += !undone ? "Look at it before you go on: " + undone.error().message
              : now.contains(path)
                  ? fmt::format("That is undone; the change is in {}{}", shown(path), suffix)
                  : "That is undone";
    user_.tell(Level::warn, report);
  }
  return risky;
}

void ProtectedFiles::note_skipped_checkout(const std::string& path) {
  const std::string top = config::repository_root(host_.root);
  if (!is_within(path, top)) return;
  const std::scoped_lock lock(mutex_);
  refused_.try_emplace(
      top + "/",
      fmt::format(
          "git could not write {}, so its checkout is incomplete. To finish it, call bash with "
          "unsandboxed: true{}",
          path, layout_->protection_of(path) ? "" : ", or ask the user for /add-dir " + top));
}

std::string ProtectedFiles::end_command() {
  const std::scoped_lock lock(mutex_);
  approved_.clear();
  may_delete_.clear();
  kept_.clear();
  std::vector<std::string> reports;
  for (auto& [path, report] : std::exchange(refused_, {})) reports.push_back(std::move(report));
  return join(reports, ". ");
}

Result<Exit> report_refusals(Result<Exit> exit, const std::string& report, const OutputSink& sink) {
  if (report.empty()) return exit;
  sink(fmt::format("\n[sandbox: {}. If git now shows such a file as changed, do not commit it.]\n",
                   report));
  if (exit && exit->ok()) exit->code = 1;
  return exit;
}

}  // namespace rein::sandbox
