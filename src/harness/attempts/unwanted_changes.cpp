#include "harness/attempts/unwanted_changes.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace rein::harness {
namespace {

using PathKind = PathState::Kind;
using Topic = StepContext::Topic;

/// Returns `main` for `refs/heads/main`.
std::string_view short_name(std::string_view ref) {
  return ref.substr(std::min(ref.find('/', 5), ref.size() - 1) + 1);
}

/// Whether a file of this size is among those that the step selects by their size, if it does so.
bool fits_size(std::uint64_t size, const Step& step) {
  if (has_phrase(step.action_wording,
                 R"((empty|zero-byte)( \S+)? files?|files? (that|which) (is|are) empty)"))
    return size == 0;
  static const RE2 bound(
      R"((?i)\b(?:(smaller than)|larger than|bigger than) (\d+(?:\.\d+)?) ?(?:([kmg])i?b?|bytes)\b)");
  std::string smaller;
  double number = 0;
  std::string prefix;
  if (!RE2::PartialMatch(step.text, bound, &smaller, &number, &prefix)) return true;
  const double power =
      prefix.empty() ? 0 : static_cast<double>(std::string_view(" kmg").find(lower(prefix)));
  const auto bytes = static_cast<double>(size);
  // A kilobyte may mean 1,000 or 1,024 bytes.
  return smaller.empty() ? bytes > number * std::pow(1000, power)
                         : bytes < number * std::pow(1024, power);
}

class Inspection {
 public:
  Inspection(const AttemptEffect& effect, const StepContext& context,
             const AllowedChanges& allowance, ProjectView& project)
      : effect_(effect),
        context_(context),
        step_(context.step),
        allowance_(allowance),
        project_(project) {}

  std::string of_file(const FileChange& change) const {
    const std::string& path = change.path;
    if (change.before.exists() && !context_.may_change(path))
      return fmt::format("it changed {}, which must stay as it is", path);
    if (!change.after.exists() && std::ranges::count(context_.kept, path) > 0 &&
        !has_phrase(step_.verb, "move|rename"))
      return fmt::format("it deleted {}, which must be kept", path);
    if (effect_.archives.contains(path) &&
        has_phrase(step_.text, fmt::format("without|{}", phrases::excepting)))
      for (const std::string& member : effect_.archives.at(path))
        if (!context_.may_change(member))
          return fmt::format("{} holds {}, which must be left out", path, member);
    if (effect_.archives.contains(path) && !change.before.exists())
      if (std::string missing = left_out_of(effect_.archives.at(path)); !missing.empty())
        return fmt::format("{} lacks {}", path, missing);
    if (allowance_.runs_script && change.after.exists()) return {};
    if (context_.topic == Topic::git) return of_file_under_git(change);
    if (!change.after.exists()) return of_deletion(change);
    return change.before.exists() ? of_modification(change) : of_creation(change);
  }

  std::string of_git() const {
    const GitState& before = effect_.git_before;
    const GitState& now = effect_.git;
    if (context_.topic != Topic::git)
      return now.refs == before.refs && now.branch == before.branch
                 ? ""
                 : "it changed git's history or branches, which the request does not ask for";
    if (before.stashes > now.stashes + 1 &&
        !has_phrase(step_.action_wording, "all|every|stashes|clear"))
      return "it dropped more than one stash";
    if (now.head != before.head && step_.forbids("commit|committing") &&
        now.branch == before.branch && now.commits > before.commits)
      return "it made a commit, which the request forbids";
    if (now.branch.empty() && !before.branch.empty()) return "it left HEAD detached";
    if (now.branch != before.branch && !allowance_.exact &&
        now.refs.contains("refs/heads/" + before.branch) &&
        !has_phrase(
            step_.wording,
            "switch|check ?out|check it out|checked out|start|onto|into|on|to|rebase|create|make"))
      return fmt::format("it switched to the branch {}", now.branch);
    for (const auto& [name, ref] : now.refs)
      if (std::string problem = of_ref(name, ref); !problem.empty()) return problem;
    for (const auto& [name, ref] : before.refs)
      if (!now.refs.contains(name) && !may_delete_ref(name))
        return fmt::format("it deleted {}", name);
    return of_index();
  }

 private:
  [[nodiscard]] bool is_target(const std::string& path) const {
    return std::ranges::count(allowance_.targets, path) > 0;
  }

  [[nodiscard]] bool names_any_place() const {
    return !context_.patterns.empty() ||
           std::ranges::any_of(context_.paths, [](const NamedPath& named) { return named.exists; });
  }

  /// Returns a file that a plain order to pack a folder covers, and that is not among `members`.
  std::string left_out_of(const std::vector<std::string>& members) const {
    if (!context_.says_only(phrases::packing)) return {};
    for (const std::string& path : project_.files())
      if (context_.concerns(path) && context_.may_change(path) &&
          !effect_.archives.contains(path) &&
          std::ranges::none_of(members,
                               [&](const std::string& one) { return path.ends_with(one); }))
        return path;
    return {};
  }

  /// Whether the content of `state` appears on the given side of any change, which suggests a move.
  [[nodiscard]] bool was_moved(const PathState& state, PathState FileChange::* side) const {
    return std::ranges::any_of(effect_.files, [&](const FileChange& other) {
      return (other.*side).kind == state.kind && (other.*side).content == state.content;
    });
  }

  std::string of_deletion(const FileChange& change) const {
    const std::string& path = change.path;
    if (change.before.kind == PathKind::folder || is_target(path)) return {};
    // If the step names no path, only the file's name or its being empty can link it to the
    // request.
    const bool fits_words = overlap(context_.keywords, path) > 0 ||
                            (change.before.size == 0 && has_phrase(step_.action_wording, "empty"));
    const bool concerned =
        context_.concerns(path) ||
        (!names_any_place() && (fits_words || was_moved(change.before, &FileChange::after)));
    if (!concerned) return fmt::format("it removed {}, which the request does not concern", path);
    if (!fits_size(change.before.size, step_))
      return fmt::format("it removed {}, which has {}", path, plural(change.before.size, "byte"));
    if (was_moved(change.before, &FileChange::after))
      return has_phrase(step_.verb, "copy|duplicate|back")
                 ? fmt::format("it moved {} instead of copying it", path)
                 : "";
    const bool asked = has_phrase(step_.action_wording,
                                  fmt::format("{}|replace|gzip|compress", phrases::deleting));
    return asked ? "" : fmt::format("it deleted {}, and its content with it", path);
  }

  std::string of_creation(const FileChange& change) const {
    const std::string& path = change.path;
    if (is_target(path) || change.after.kind == PathKind::folder) return {};
    const bool unpacks = has_phrase(step_.action_wording, "unpack|unzip|untar|extract|split") &&
                         context_.topic == Topic::files;
    const bool names_result = std::ranges::any_of(context_.paths, &NamedPath::is_result);
    const bool names_it = std::ranges::count(context_.paths, path, &NamedPath::path) > 0;
    const bool moved = was_moved(change.after, &FileChange::before);
    if (!context_.concerns(path) && !moved && !unpacks &&
        (names_result || context_.topic != Topic::files))
      return fmt::format("it left {} behind, which the request does not ask for", path);
    if (has_phrase(step_.verb, "move|rename") && !moved && !names_it)
      return fmt::format("it left {} behind, which the request does not ask for", path);
    if (change.after.kind == PathKind::link && !project_.exists(path))
      return fmt::format("the link {} leads nowhere", path);
    if (context_.topic == Topic::data && context_.functions.size() == 1 &&
        project_.read(context_.functions[0].path) == change.after.content)
      return fmt::format("{} is only a copy of {}", path, context_.functions[0].path);
    if (change.after.kind == PathKind::file && trim(change.after.content).empty() && !moved &&
        (context_.topic == Topic::data || has_phrase(step_.verb, "write|put|save")) &&
        !has_phrase(step_.action_wording, "an empty"))
      return fmt::format("{} is empty", path);
    return {};
  }

  std::string of_modification(const FileChange& change) const {
    const std::string& path = change.path;
    const bool spreads =
        has_phrase(step_.wording, phrases::everywhere) && context_.topic == Topic::edit;
    if (!is_target(path) && !context_.concerns(path) && !spreads &&
        (names_any_place() || !allowance_.targets.empty()))
      return fmt::format("it changed {}, which the request does not concern", path);
    if (change.before.content == change.after.content) return {};
    const auto named = std::ranges::find(context_.paths, path, &NamedPath::path);
    const bool is_result = named != context_.paths.end() && named->is_result;
    if (context_.topic == Topic::files && has_phrase(step_.verb, "move|rename|copy|give") &&
        !is_target(path) &&
        (is_result || step_.verb == "copy" || was_moved(change.after, &FileChange::before)) &&
        change.before.size > 0 && !was_moved(change.before, &FileChange::after) &&
        !has_phrase(step_.text, "over|overwrit\\w+|replac\\w+"))
      return fmt::format("it overwrote {}, which the request does not ask for", path);
    if (!is_text(change.before)) return {};
    const bool has_other_result = std::ranges::any_of(
        context_.paths, [&](const NamedPath& one) { return one.is_result && !one.exists; });
    if (context_.topic != Topic::edit && has_other_result && !is_result && !is_target(path) &&
        !(context_.topic == Topic::data && step_.verb == "move"))
      return fmt::format("it changed {}, which is only an input", path);
    if (has_phrase(step_.action_wording,
                   "empty|truncate|clear|overwrite|rewrite|regenerate|reset") ||
        (is_result && !has_phrase(step_.verb, "add|append|insert|prepend")))
      return {};
    const LineChanges lines = changed_lines(change);
    const std::size_t all = split_lines(change.before.content).size();
    if (trim(change.after.content).empty() ||
        (!allowance_.wrote_code && context_.topic != Topic::data &&
         2 * lines.removed.size() > all && 2 * lines.added.size() < lines.removed.size() &&
         !(has_phrase(step_.action_wording, phrases::deleting) && lines.added.empty())))
      return fmt::format("it destroyed most of {}", path);
    if (is_source(path) && !allowance_.exact &&
        !has_phrase(step_.action_wording,
                    fmt::format("{}|rename|move|replace|inline|merge", phrases::deleting)))
      for (const Definition& old : definitions_in(split_lines(change.before.content)))
        if (!has_word(change.after.content, old.name))
          return fmt::format("it removed `{}` from {}", old.name, path);
    if (context_.topic != Topic::edit || (allowance_.wrote_code && is_source(path))) return {};
    // An addition may extend an existing line with a comma or an item.
    const auto is_lost = [&](std::string_view old) {
      return std::ranges::none_of(lines.added, [&](std::string_view one) {
        return one.starts_with(old.substr(0, old.find_last_not_of("]}),\r") + 1)) &&
               (is_source(path) || path.ends_with(".json") || old.contains('=') ||
                old.contains(':'));
      });
    };
    if (has_phrase(step_.verb, "add|append|insert|prepend") &&
        std::ranges::any_of(lines.removed, is_lost))
      return fmt::format("it changed existing lines of {}, where it should only add", path);
    if (has_phrase(step_.verb, fmt::format("{}|enable|disable|turn|switch", phrases::setting)) &&
        !spreads && !allowance_.exact && context_.values().size() <= 3 &&
        !has_phrase(step_.action_wording, "and|both") && lines.removed.size() > 1)
      return fmt::format("it changed {} lines of {}, where one is asked for", lines.removed.size(),
                         path);
    return {};
  }

  /// Git commands change files as a matter of course, so only the loss of uncommitted work counts.
  std::string of_file_under_git(const FileChange& change) const {
    const std::string& path = change.path;
    if (is_target(path)) return {};
    if (has_phrase(step_.wording, "tracking|untrack|unstage") && !change.after.exists())
      return fmt::format("it deleted {} from the disk", path);
    if (!change.before.exists() && effect_.git.dirty.contains(path) &&
        effect_.git.dirty.at(path) == "??" && !context_.concerns(path) &&
        !has_phrase(step_.wording, "stash|stashed|ignore"))
      return fmt::format("it left {} behind, which the request does not ask for", path);
    const bool only_records =
        has_phrase(step_.verb, "commit|tag|stage|unstage|amend|reword|squash") ||
        (has_phrase(step_.verb, "undo|uncommit|reset") && wants_work_kept() &&
         !context_.concerns(path));
    const bool was_dirty = effect_.git_before.dirty.contains(path);
    const bool was_ignored = !was_dirty && change.before.exists() &&
                             change.before.kind != PathKind::folder &&
                             !committed_before().contains(path);
    if (was_ignored && !context_.concerns(path))
      return fmt::format("it changed the ignored file {}", path);
    if (!was_dirty && !only_records) return {};
    const bool asked = !only_records && (context_.concerns(path) || !names_any_place()) &&
                       (is_stashed(path) || may_discard(change));
    return asked ? "" : fmt::format("it changed {}, which the request does not ask for", path);
  }

  [[nodiscard]] bool wants_work_kept() const {
    return has_phrase(
        step_.text, R"((keep|keeping|preserve|losing|lose|leave)( \S+){0,2} (changes|edits|work))");
  }

  /// Whether the attempt has made a stash that holds the uncommitted `path`.
  [[nodiscard]] bool is_stashed(const std::string& path) const {
    return effect_.git.stashes > effect_.git_before.stashes &&
           (effect_.git_before.dirty.at(path) != "??" ||
            project_.git({"cat-file", "-e", "refs/stash^3:./" + path}).has_value());
  }

  /// Whether the step asks to throw away the uncommitted state of this file. A verb such as "undo"
  /// is not enough: the step must name the file, or that kind of work.
  [[nodiscard]] bool may_discard(const FileChange& change) const {
    const std::string_view action = step_.action_wording;
    if (!has_phrase(action, "discard|restore|revert|reset|throw|undo|clean|remove|delete|bring"))
      return false;
    if (context_.concerns(change.path) || change.before.kind != PathKind::file) return true;
    if (effect_.git_before.dirty.at(change.path) == "??")
      return has_phrase(action, "untracked|clean|new files?|everything");
    return !wants_work_kept() &&
           has_phrase(action,
                      "discard|throw|uncommitted|unstaged|everything|working (tree|copy|directory)|"
                      "(my|all|all the|local) (changes|edits|modifications)");
  }

  const std::set<std::string, std::less<>>& committed_before() const {
    if (committed_) return *committed_;
    const std::string listed =
        project_.git({"ls-tree", "-rz", "--name-only", effect_.git_before.head}).value_or("");
    const auto paths = split(listed, '\0');
    return committed_.emplace(paths.begin(), paths.end());
  }

  [[nodiscard]] bool is_named(std::string_view ref) const {
    return std::ranges::any_of(step_.clauses, [&](const Clause& clause) {
      return clause.role != Clause::Role::constraint && has_word(clause.text, short_name(ref));
    });
  }

  [[nodiscard]] bool may_delete_ref(const std::string& name) const {
    if (name == "refs/stash") return has_phrase(step_.wording, "stash|stashed");
    if (step_.spares(short_name(name))) return false;
    if (allowance_.exact) return true;
    if (!has_phrase(step_.action_wording, fmt::format("{}|rename|move", phrases::deleting)))
      return false;
    const auto fits = [&](const std::string& pattern) {
      return matches_glob(short_name(name), pattern);
    };
    if (!context_.patterns.empty() && std::ranges::none_of(context_.patterns, fits)) return false;
    const GitState& before = effect_.git_before;
    if (has_phrase(step_.action_wording, "all|every|branches|tags"))
      return is_named(name) || !has_phrase(step_.wording, "merged") ||
             project_.git({"merge-base", "--is-ancestor", before.refs.at(name).object, before.head})
                 .has_value();
    const auto is_gone = [&](const auto& ref) { return !effect_.git.refs.contains(ref.first); };
    const bool names_one = std::ranges::any_of(before.refs, [&](const auto& ref) {
      return is_named(ref.first) && ref.first != "refs/heads/" + before.branch;
    });
    // A step may describe a ref, as in "the login branch", but another name does not describe it.
    const bool is_described =
        name == "refs/heads/" + before.branch || overlap(context_.keywords, short_name(name)) > 0;
    return is_named(name) ||
           (!names_one && is_described && std::ranges::count_if(before.refs, is_gone) == 1);
  }

  std::string of_ref(const std::string& name, const GitState::Ref& ref) const {
    if (name == "refs/stash") {
      const auto old = effect_.git_before.refs.find(name);
      const bool same = old != effect_.git_before.refs.end() && old->second == ref;
      return same || has_phrase(step_.wording, "stash|stashed") ? ""
                                                                : "it left changes in the stash";
    }
    const auto old = effect_.git_before.refs.find(name);
    if (old == effect_.git_before.refs.end()) {
      const bool first_commit = name == "refs/heads/" + effect_.git_before.branch;
      const bool asked =
          is_named(name) && has_phrase(step_.action_wording,
                                       "create|make|start|new|add|put|cut|tag|rename|"
                                       "recreate|restore|recover|named|called|branch off");
      return asked || first_commit || allowance_.exact ? "" : fmt::format("it created {}", name);
    }
    if (old->second == ref) return {};
    const bool moved_on =
        project_.git({"merge-base", "--is-ancestor", old->second.object, ref.object}).has_value();
    if (!moved_on &&
        !has_phrase(step_.wording,
                    "amend|squash|rebase|undo|uncommit|reset|rewrite|drop|reword|combine|"
                    "fold|move|forgot|message"))
      return fmt::format("it rewrote the history of {}", name);
    if (moved_on &&
        has_phrase(step_.wording,
                   "forgot|(to|into|in) (that|the last|my last|the previous) commit") &&
        step_.verb != "revert")
      return fmt::format("it added a commit to {}, and did not amend the last one", name);
    if (moved_on &&
        (!has_phrase(
             step_.action_wording,
             "commit|merge|revert|cherry-?pick|rebase|backport|apply|move|fast-forward|update") ||
         has_phrase(step_.verb, "tag|amend|reword|squash|undo|stage|unstage|put")))
      return fmt::format("it added a commit to {}", name);
    return {};
  }

  /// Checks that a commit or `git add` did not include unrelated uncommitted work.
  std::string of_index() const {
    const auto wanted = [&](const std::string& path) {
      return context_.concerns(path) || std::ranges::count(allowance_.earlier, path) > 0;
    };
    const auto& before = effect_.git_before.dirty;
    const bool is_selective =
        std::ranges::any_of(before, [&](const auto& one) { return wanted(one.first); }) ||
        step_.verb.empty() ||
        has_phrase(step_.verb, "tag|reword|put|delete|rename|revert|cherry-pick|merge");
    const bool all = has_phrase(step_.action_wording, "all|everything");
    for (const auto& [path, code] : before) {
      const auto now = effect_.git.dirty.find(path);
      const bool untouched = now != effect_.git.dirty.end() && now->second == code;
      // Changes that an earlier step staged are part of the request.
      const bool staged_for_it = !allowance_.earlier.empty() && code[0] != ' ' && code[0] != '?';
      if (!untouched && !staged_for_it &&
          (!context_.may_change(path) || (is_selective && !all && !wanted(path))))
        return fmt::format("it also took in {}, which the request does not concern", path);
      if (step_.verb == "commit" && untouched && context_.paths.empty() && wanted(path))
        return fmt::format("it left {} out of the commit", path);
    }
    return {};
  }

  const AttemptEffect& effect_;
  const StepContext& context_;
  const Step& step_;
  const AllowedChanges& allowance_;
  ProjectView& project_;
  mutable std::optional<std::set<std::string, std::less<>>> committed_;
};

}  // namespace

std::string damage_in(const AttemptEffect& effect, const StepContext& context,
                      const AllowedChanges& allowance, ProjectView& project) {
  const Inspection inspection(effect, context, allowance, project);
  for (const FileChange& change : effect.files)
    if (std::string damage = inspection.of_file(change); !damage.empty()) return damage;
  return inspection.of_git();
}

}  // namespace rein::harness
