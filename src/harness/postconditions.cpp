#include "harness/postconditions.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "harness/git_history.hpp"
#include "harness/preconditions.hpp"

namespace rein::harness {
namespace {

using Kind = Expectation::Kind;
using Topic = StepContext::Topic;

std::string without_spacing(std::string text) {
  RE2::GlobalReplace(&text, R"([\s"'`])", "");
  return lower(text);
}

class Deriver {
 public:
  Deriver(const StepContext& context, ProjectView& project)
      : context_(context), project_(project) {}

  std::vector<Expectation> derive() {
    for (const NamedPath& named : context_.paths)
      if (named.is_result && !named.exists && (context_.topic != Topic::git || !named.folder))
        expect(Kind::path_exists, named.path);
    for (const Clause& clause : context_.step.clauses) {
      if (clause.role !=
          (context_.step.verb.empty() ? Clause::Role::context : Clause::Role::action))
        continue;
      if (context_.topic == Topic::git) of_git(clause);
      if (context_.topic == Topic::files) of_files(clause);
      if (context_.topic == Topic::edit || context_.topic == Topic::files) of_text(clause);
    }
    if (context_.topic == Topic::data && context_.functions.size() == 1 &&
        has_phrase(context_.step.wording, "defines?|defined") &&
        has_phrase(context_.step.wording, "path") &&
        !has_phrase(context_.step.wording, "line|calls?|imports?|uses"))
      expect(Kind::text_added, context_.functions[0].path);
    if (context_.topic == Topic::edit) of_listed_files();
    for (const NamedPath& named : context_.paths)
      if (context_.topic == Topic::data && context_.step.verb == "move" && named.exists &&
          !named.folder)
        expect(Kind::path_changed, named.path);
    return std::move(all_);
  }

 private:
  void expect(Kind kind, std::string subject = {}) {
    const bool removes =
        kind == Kind::path_gone || kind == Kind::matches_gone || kind == Kind::ref_gone;
    if (!removes || !deletes_conditionally(context_)) all_.push_back({kind, std::move(subject)});
  }

  /// "Change it in a.py and b.py" is not done until both have changed.
  void of_listed_files() {
    for (std::size_t at = 1; at < context_.paths.size(); ++at) {
      const NamedPath& one = context_.paths[at - 1];
      const NamedPath& next = context_.paths[at];
      if (one.exists && next.exists && !one.folder && !next.folder && !is_test(one.path) &&
          !is_test(next.path) &&
          (next.mention == nullptr
               ? has_phrase(context_.step.wording, "both")
               : ends_with_phrase(next.mention->before,
                                  "(in|to|from|update|edit)( both)? _,? and( in)?")))
        for (const NamedPath* named : {&one, &next}) expect(Kind::path_changed, named->path);
    }
  }

  void of_files(const Clause& clause) {
    const bool moves = has_phrase(clause.verb, "move|rename");
    const bool deletes =
        has_phrase(clause.wording, fmt::format("^(\\w+ )?({})", phrases::deleting));
    const NamedPath* source = nullptr;
    for (const Mention& mention : clause.mentions) {
      const NamedPath* named = context_.path_of(mention);
      if (named == nullptr) continue;
      if (named->exists && is_object_of(mention, "move|rename|copy|delete|remove|rm|rid of") &&
          !starts_with_phrase(mention.after, "files|contents?")) {
        source = named;
        if (moves || deletes) expect(Kind::path_gone, named->path);
      }
      const bool as_folder = named->folder || (!looks_like_path(mention.text) &&
                                               ends_with_phrase(mention.before, "into"));
      if (source != nullptr && !source->folder && named->is_result && as_folder &&
          clause.verb != "rename")
        expect(Kind::path_exists, fmt::format("{}/{}", named->path, base_name(source->path)));
    }
    if ((has_phrase(clause.wording, "executable") ||
         has_phrase(context_.step.text, "run\\w* .*permission denied")) &&
        !has_phrase(clause.wording, "not|no longer|non-executable|remove"))
      for (const NamedPath& named : context_.paths)
        if (!named.folder) expect(Kind::executable, named.path);
    std::string conditions = context_.step.text;
    RE2::GlobalReplace(&conditions,
                       "(?i)(keep|leave) (everything|anything|all|the|every)( the)? "
                       "(else|other|rest)|but nothing outside",
                       "");
    const bool takes_every_match = context_.says_only(
        "delete remove clean clear purge rm get rid of up out rename give change to instead "
        "every any each file files ending end with extension extensions suffix in under inside "
        "from "
        "folder folders directory directories subfolders subdirectories including nested project "
        "repo repository tree this whole anywhere everywhere recursively at depth stray leftover "
        "temporary temp backup editor but nothing outside them");
    if (has_phrase(clause.verb, "rename|give|change") && context_.patterns.size() == 2 &&
        std::ranges::all_of(
            context_.patterns,
            [](const std::string& one) { return RE2::FullMatch(one, R"(\*\.\w+)"); }) &&
        takes_every_match)
      expect(Kind::extension_changed, fmt::format("{} to {}", context_.patterns[0].substr(1),
                                                  context_.patterns[1].substr(1)));
    if (!context_.untouchable.empty())
      RE2::Replace(&conditions, fmt::format(R"((?i)\b({}) .*)", phrases::excepting), "");
    if (deletes && !context_.patterns.empty() && takes_every_match &&
        !has_phrase(
            conditions,
            "older|newer|empty|larger|smaller|except|but|keep|only|that|which|whose|not|leave"))
      expect(Kind::matches_gone, join(context_.patterns, ", "));
  }

  void of_git(const Clause& clause) {
    const GitState& git = project_.git_state();
    bool first = true;
    for (const Mention& mention : clause.mentions) {
      if (mention.quoted &&
          has_phrase(context_.step.wording, "message|saying|reword|commit .*as") &&
          ends_with_phrase(mention.before, "message|saying|says?|reads?|be|to|as") &&
          !starts_with_phrase(mention.after, "should|to|with") &&
          !has_phrase(clause.wording, "tag|stash"))
        expect(Kind::commit_subject, mention.text.substr(0, mention.text.find('\n')));
      if (const NamedPath* named = context_.path_of(mention);
          named != nullptr && clause.verb == "commit" && context_.may_change(named->path) &&
          !has_phrase(mention.before, "not|without|except"))
        expect(Kind::committed, named->path);
      const std::string ref =
          context_.path_of(mention) == nullptr ? ref_in(mention, clause, git) : "";
      if (ref.empty() || context_.step.spares(mention.text)) continue;
      const bool there = git.refs.contains(ref);
      if (!there && has_phrase(clause.wording, fmt::format("{}|rename", phrases::creating)))
        expect(Kind::ref_exists, ref);
      if (there && first && has_phrase(clause.verb, "delete|remove|drop|rename"))
        expect(Kind::ref_gone, ref);
      if (there && first && clause.verb == "merge" &&
          !has_phrase(context_.step.wording, "squash") && !ends_with_phrase(mention.before, "into"))
        expect(Kind::merged, ref);
      if (first && has_phrase(clause.verb, "switch|checkout|check") &&
          ref.starts_with("refs/heads/"))
        expect(Kind::on_branch, mention.text);
      first = false;
    }
    if (has_phrase(clause.wording, "untrack|stop tracking") && context_.paths.size() == 1 &&
        context_.patterns.empty())
      expect(Kind::untracked, context_.paths[0].path);
    // Resolve "it" in a request such as "The fix branch is merged. Delete it."
    if (clause.mentions.empty() &&
        has_phrase(clause.wording,
                   fmt::format("({}) (it|(the|that) (branch|tag))", phrases::deleting)))
      for (const Mention* mention : context_.step.mentions())
        if (const std::string ref = ref_in(*mention, clause, git);
            git.refs.contains(ref) && ref != "refs/heads/" + git.branch && all_.empty())
          expect(Kind::ref_gone, ref);
    if (has_phrase(clause.wording, "switch to it|check it out"))
      if (const auto made = std::ranges::find(all_, Kind::ref_exists, &Expectation::kind);
          made != all_.end())
        expect(Kind::on_branch, made->subject.substr(std::string_view("refs/heads/").size()));
    if (const auto commits = described_commits(context_, project_);
        commits && commits->size() == 1 && !creates_ref(context_.step))
      expect(Kind::applies_commit, commits->front().subject);
    if (has_phrase(clause.verb, "commit|amend|squash|cherry-pick|reword") ||
        (clause.verb == "revert" && has_phrase(clause.wording, "commit")))
      if (!context_.step.forbids("commit|committing")) expect(Kind::new_commit);
  }

  void of_text(const Clause& clause) {
    for (const Mention& mention : clause.mentions) {
      if (context_.path_of(mention) != nullptr) continue;
      const std::string symbol = symbol_in(mention);
      const bool has_unit = starts_with_phrase(
          mention.after,
          "seconds?|minutes?|hours?|days?|weeks?|percent|times|decimals?|digits|characters|_");
      const bool is_new_value =
          ((has_phrase(clause.verb,
                       fmt::format("{}|replace|update|rename|correct", phrases::setting)) &&
            ends_with_phrase(mention.before, clause.verb == "replace" ? "with|by" : "to")) ||
           (ends_with_phrase(mention.before, "make it|want|need") && parse_number(mention.text))) &&
          (!mention.plain || clause.verb == "set") && !has_unit && !mention.text.ends_with('%') &&
          !has_phrase(mention.before, "so|that|if|when|next|back");
      const bool is_content =
          (mention.quoted &&
           ends_with_phrase(mention.before,
                            "(containing|contains|content|text|line)( just| only)?")) ||
          (!mention.plain && ends_with_phrase(mention.before, "put|write") &&
           starts_with_phrase(mention.after, "in|into|to"));
      if (context_.topic == Topic::files && !is_content) continue;
      if (clause.verb == "rename" && context_.functions.size() == 1 &&
          context_.functions[0].definition.name == symbol && is_distinctive(symbol) &&
          !has_phrase(context_.step.text, "alias|compatib\\w+") &&
          find_definitions(symbol, {}, project_).size() == 1)
        expect(Kind::name_gone, symbol);
      if (has_phrase(clause.verb, "remove|delete|drop")) {
        if (&mention == clause.mentions.data() &&
            (!mention.plain || starts_with_phrase(mention.after, "from")) &&
            starts_with_phrase(mention.after + " from",
                               "from|in|function|method|lines?|entry|calls?|key|setting") &&
            !ends_with_phrase(mention.before, "(in|from|of)( the( \\w+)?)?"))
          expect(Kind::text_removed,
                 symbol.empty() ? mention.text : mention.text.substr(0, mention.text.find('(')));
      } else if (is_new_value || is_content) {
        expect(Kind::text_added,
               clause.verb == "rename" && !symbol.empty() ? symbol : mention.text);
      } else if (has_phrase(clause.verb, "add|append|insert") &&
                 &mention == clause.mentions.data() &&
                 !ends_with_phrase(mention.before, "for|to|in|of") && !mention.plain) {
        const bool is_flag = mention.text.starts_with("--");
        expect(Kind::text_added, is_flag ? mention.text.substr(0, mention.text.find_first_of(" ="))
                                 : symbol.empty() ? mention.text
                                                  : symbol);
      }
    }
  }

  const StepContext& context_;
  ProjectView& project_;
  std::vector<Expectation> all_;
};

bool has_line_with(const AttemptEffect& effect, bool added, const std::string& text) {
  const std::string wanted = without_spacing(text);
  return std::ranges::any_of(effect.files, [&](const FileChange& change) {
    const LineChanges lines = changed_lines(change);
    const auto holds = [&](const auto& some) {
      return without_spacing(join(some, "")).contains(wanted);
    };
    return added ? holds(lines.added) : holds(lines.removed) && !holds(lines.added);
  });
}

bool has_new_extensions(const StepContext& context, const AttemptEffect* effect,
                        ProjectView& project) {
  const std::string old = context.patterns[0].substr(1);
  const auto is_left = [&](const std::string& path) {
    return path.ends_with(old) && context.concerns(path) && context.may_change(path);
  };
  if (std::ranges::any_of(project.files(), is_left)) return false;
  return effect == nullptr || std::ranges::all_of(effect->files, [&](const FileChange& change) {
           if (!change.before.exists()) return true;
           const std::string renamed =
               change.path.substr(0, change.path.rfind('.')) + context.patterns[1].substr(1);
           const auto now = std::ranges::find(effect->files, renamed, &FileChange::path);
           return change.path.ends_with(old) && now != effect->files.end() &&
                  now->after.content == change.before.content;
         });
}

/// For a step such as "create a branch from v1.0", whether `ref` points at the named commit.
bool starts_where_told(const std::string& ref, const StepContext& context, ProjectView& project) {
  const auto commit_of = [&](const std::string& name) {
    return project.git({"rev-parse", "-q", "--verify", "--end-of-options", name + "^{commit}"});
  };
  if (const auto commits = described_commits(context, project);
      commits && commits->size() == 1 && commit_of(commits->front().hash) != commit_of(ref))
    return false;
  return std::ranges::all_of(context.values(), [&](const Mention* value) {
    const auto start =
        ends_with_phrase(value->before, "(from|off|at)( of)?( the)?( tag| branch| commit)?")
            ? commit_of(value->text)
            : std::nullopt;
    return !start || start == commit_of(ref);
  });
}

}  // namespace

bool deletes_conditionally(const StepContext& context) {
  const Step& step = context.step;
  return (context.topic == Topic::files || context.topic == Topic::git) &&
         has_phrase(step.action_wording, phrases::deleting) &&
         has_phrase(step.wording, "if|unless|provided|as long as|(older|newer) than") &&
         !has_phrase(step.wording,
                     "if (it|they) (still )?exists?|if present|even if|if you|if necessary");
}

std::string Expectation::text() const {
  constexpr auto forms = std::to_array<std::string_view>(
      {"{} exists", "{} is gone", "{} has changed", "no file matches {}",
       "the extensions went from {}", "{} is executable", "{} exists", "{} is gone",
       "the branch {} is checked out", "{} is merged", "there is a new commit",
       "the commit's subject is `{}`", "the new commit's subject has `{}`", "{} is committed",
       "git does not track {}", "`{}` was added", "`{}` was removed", "no code uses `{}`"});
  std::string shown = excerpt(subject, 80);
  if (!RE2::Replace(&shown, "^refs/heads/", "the branch "))
    RE2::Replace(&shown, "^refs/tags/", "the tag ");
  return replace_all(forms.at(static_cast<std::size_t>(kind)), "{}", shown);
}

std::vector<Expectation> expectations_of(const StepContext& context, ProjectView& project) {
  return Deriver(context, project).derive();
}

bool is_met(const Expectation& expectation, const StepContext& context, const AttemptEffect* effect,
            ProjectView& project) {
  const std::string& subject = expectation.subject;
  const auto any_change = [&](auto test) {
    return effect == nullptr || std::ranges::any_of(effect->files, test);
  };
  switch (expectation.kind) {
    case Kind::path_exists:
      // A bare name may be meant relative to a folder that the step names, or next to a named file.
      return project.exists(subject) ||
             std::ranges::any_of(context.paths, [&](const NamedPath& named) {
               const std::string folder = named.folder
                                              ? named.path + "/"
                                              : named.path.substr(0, named.path.rfind('/') + 1);
               return (named.folder || has_phrase(context.step.verb, "rename|copy")) &&
                      (context.topic != Topic::data || !named.exists) &&
                      project.exists(folder + subject);
             });
    case Kind::path_gone:
      return !project.exists(subject);
    case Kind::path_changed:
      return any_change([&](const FileChange& one) { return one.path == subject; });
    case Kind::matches_gone:
      return std::ranges::none_of(project.files(), [&](const std::string& path) {
        return context.concerns(path) && context.may_change(path);
      });
    case Kind::extension_changed:
      return has_new_extensions(context, effect, project);
    case Kind::untracked:
      return project.git({"ls-files", "--", ":(literal)" + subject}) == "";
    case Kind::executable:
      return any_change([&](const FileChange& one) {
        return one.path == subject && (one.after.mode & 0100U) != 0;
      });
    case Kind::ref_exists:
      return project.git_state().refs.contains(subject) &&
             starts_where_told(subject, context, project) &&
             (!has_phrase(context.step.action_wording, "an annotated") ||
              project.git_state().refs.at(subject).content.starts_with("tag"));
    case Kind::ref_gone:
      return !project.git_state().refs.contains(subject);
    case Kind::on_branch:
      return project.git_state().branch == subject;
    case Kind::merged:
      return project.git({"merge-base", "--is-ancestor", subject, "HEAD"}).has_value() &&
             "refs/heads/" + project.git_state().branch != subject;
    case Kind::new_commit:
      return effect == nullptr || effect->git.refs != effect->git_before.refs;
    case Kind::commit_subject:
      return project.git_state().subject == subject;
    case Kind::applies_commit:
      return effect == nullptr || std::ranges::any_of(effect->git.refs, [&](const auto& one) {
               const auto old = effect->git_before.refs.find(one.first);
               return (old == effect->git_before.refs.end() || old->second != one.second) &&
                      one.second.content.contains(subject);
             });
    case Kind::committed:
      return std::ranges::none_of(project.git_state().dirty,
                                  [&](const auto& one) { return is_within(one.first, subject); });
    case Kind::name_gone:
      return std::ranges::none_of(
          project.containing(fmt::format(R"(\b{}\b)", subject)), [&](const std::string& path) {
            return is_source(path) && context.may_change(path) &&
                   (!context.is_limited_to_folder() || context.concerns(path)) &&
                   !has_phrase(path, "vendor|third_party");
          });
    case Kind::text_added:
    case Kind::text_removed:
      return effect == nullptr ||
             has_line_with(*effect, expectation.kind == Kind::text_added, subject);
  }
  std::unreachable();
}

bool pins_result(const std::vector<Expectation>& expectations, const StepContext& context) {
  const bool qualified =
      has_phrase(
          context.step.action_wording,
          "that|which|whose|where|except|only|second|previous|ago|before|after|parent|squash|"
          "cherry-?pick|revert|rebase|each|contents?|an "
          "archive|tarball|link|symlink|so|from|off|under|above|below|top|between") ||
      has_phrase(context.step.action_wording, "all|every|without");
  if (std::ranges::any_of(expectations, [](const Expectation& one) {
        return one.kind == Kind::applies_commit || one.kind == Kind::extension_changed ||
               one.kind == Kind::matches_gone;
      }))
    return true;
  // These leave nothing open, whatever else the step says about their subjects.
  const auto is_complete = [](const Expectation& one) {
    return one.kind == Kind::executable || one.kind == Kind::ref_gone ||
           one.kind == Kind::untracked || one.kind == Kind::on_branch;
  };
  if (!expectations.empty() && std::ranges::all_of(expectations, is_complete) &&
      !has_phrase(context.step.action_wording, "and|all|every|each"))
    return true;
  const bool says_what = std::ranges::any_of(expectations, [&](const Expectation& one) {
    return one.kind != Kind::path_changed &&
           (one.kind != Kind::new_commit || !has_phrase(context.step.action_wording, "message"));
  });
  // A second instruction or wish in the step may have no postcondition that covers it.
  const bool asks_more = context.topic == Topic::edit &&
                         std::ranges::count_if(context.step.clauses, [](const Clause& clause) {
                           return clause.role == Clause::Role::action ||
                                  (clause.role == Clause::Role::context &&
                                   has_phrase(clause.wording, "should|must|needs?|also"));
                         }) > 1;
  return says_what && !qualified && !asks_more && context.topic != Topic::data;
}

}  // namespace rein::harness
