#pragma once

#include <string>
#include <string_view>
#include <vector>

/// A rule-based parser for English requests. It splits a request into steps and extracts their
/// names and values. No I/O.
namespace rein::harness {

/// A name or a value in a request: something quoted, or spelled unlike an ordinary word.
struct Mention {
  std::string text;
  bool quoted = false;
  /// An ordinary word that is a name only by position, as in "the logs folder".
  bool plain = false;
  /// `before` and `after` hold the clause's wording on each side of the mention.
  std::string before;
  std::string after;
};

struct Clause {
  enum class Role {
    action,      ///< "Rename a to b."
    constraint,  ///< "Leave c alone."
    context,     ///< "It fails on Mondays."
  };
  Role role = Role::context;
  std::string text;
  std::string verb;     ///< Set only for an action.
  std::string wording;  ///< The text in lower case, with `_` for each mention that is not plain.
  std::vector<Mention> mentions;
};

/// One thing to do, with the clauses that explain or restrict it.
struct Step {
  std::string text;
  std::string verb;            ///< The verb of the first action; empty if there is no action.
  std::string action_wording;  ///< The wording of the action clauses.
  std::string wording;  ///< The wording of the action and context clauses, without constraints.
  std::vector<Clause> clauses;

  /// Whether the step negates one of `verbs`, as in "but do not commit".
  [[nodiscard]] bool forbids(std::string_view verbs) const;

  /// Whether the step exempts `name`, as in "all but main" or "keep main".
  [[nodiscard]] bool spares(std::string_view name) const;

  /// Returns the mentions in the action clauses, then those in the context clauses.
  [[nodiscard]] std::vector<const Mention*> mentions() const;
};

struct ParsedRequest {
  std::string text;
  std::vector<Step> steps;

  [[nodiscard]] bool has_action() const { return !steps.empty() && !steps[0].verb.empty(); }
};

/// Returns no steps for a text of over 1,500 bytes, which is too complex for these rules.
ParsedRequest parse_request(std::string_view text);

/// Whether `name` has the form of a path. The path need not exist.
bool looks_like_path(std::string_view name);

/// Word patterns that several rules share.
namespace phrases {

constexpr std::string_view git =
    "git|commits?|committed|uncommitted|branch|branches|tags?|stash|stashed|rebase|cherry-?pick|"
    "amend|squash|unstage|staged?|untrack|tracking|check ?out|head";

/// Verbs that produce a result to write down, and leave their input unchanged.
constexpr std::string_view computing =
    "count|sum|total|add up|find|list|extract|sort|filter|read|calculate|compute|combine|join|"
    "concatenate|work out|figure out|search|identify|collect|gather|tally|produce|generate|export|"
    "convert|pull|grab|look|go through|take|dedupe|deduplicate|summari[sz]e|split|average";

/// Verbs for which "to X" gives a new value.
constexpr std::string_view setting =
    "change|set|bump|raise|increase|lower|decrease|reduce|pin|scale|adjust";

constexpr std::string_view creating =
    "create|make|start|new|add|put|cut|tag|recreate|restore|recover";

constexpr std::string_view deleting =
    "delete|remove|drop|clean|clear|purge|prune|wipe|rm|nuke|erase|get rid of|throw away|discard";

/// All the words of a plain order to pack files into an archive, separated by spaces.
constexpr std::string_view packing =
    "pack create make tar compress archive tarball gzipped of folder directory into to as named "
    "called";

/// Verbs that ask for one of the project's scripts to be run.
constexpr std::string_view running = "regenerate|rebuild|run|rerun";

constexpr std::string_view excepting = "except|excluding|but not|other than|apart from";

/// Words which say that a change extends beyond the files that the request names.
constexpr std::string_view everywhere =
    "everywhere|everything|throughout|across|all|every|each|callers?|call sites?|uses|usages?|"
    "references?|imports|wherever|anywhere";

}  // namespace phrases

}  // namespace rein::harness
