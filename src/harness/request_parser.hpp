#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Reads a request in English as far as rules can: its steps, and the names and values in them.
/// No I/O.
namespace rein::harness {

/// A name or a value in a request: something quoted, or spelled unlike an ordinary word.
struct Mention {
  std::string text;
  bool quoted = false;
  bool plain = false;  ///< An ordinary word, which only its place marks: "the logs folder".
  std::string before;  ///< The prose of its clause, on either side.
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
  std::string verb;   ///< Of an action.
  std::string prose;  ///< In lower case, with `_` for each mention that is not plain.
  std::vector<Mention> mentions;
};

/// One thing to do, with the clauses that explain or restrict it.
struct Step {
  std::string text;
  std::string verb;          ///< Its first action's; empty if it has none.
  std::string action_prose;  ///< The prose of its actions.
  std::string prose;         ///< The same with its context, and without its constraints.
  std::vector<Clause> clauses;

  /// Whether a constraint says not to do that, as in "but do not commit".
  [[nodiscard]] bool forbids(std::string_view verbs) const;

  /// Whether it makes an exception of that name, as in "all but main" or "keep main".
  [[nodiscard]] bool spares(std::string_view name) const;

  /// Those of its actions, and then those of its context.
  [[nodiscard]] std::vector<const Mention*> mentions() const;
};

struct ParsedRequest {
  std::string text;
  std::vector<Step> steps;

  [[nodiscard]] bool has_action() const { return !steps.empty() && !steps[0].verb.empty(); }
};

/// A text of over 1,500 bytes is more than rules can read, and gives no steps.
ParsedRequest parse_request(std::string_view text);

/// Whether a name has the form of a path, whether or not anything is there.
bool looks_like_path(std::string_view name);

/// Words that more than one rule looks for.
namespace provider_names {

constexpr std::string_view git =
    "git|commits?|committed|uncommitted|branch|branches|tags?|stash|stashed|rebase|cherry-?pick|"
    "amend|squash|unstage|staged?|untrack|tracking|check ?out|head";

/// Verbs whose result is something to be written down, and no change to their input.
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

/// The change reaches beyond the files that the request names.
constexpr std::string_view everywhere =
    "everywhere|everything|throughout|across|all|every|each|callers?|call sites?|uses|usages?|"
    "references?|imports|wherever|anywhere";

}  // namespace provider_names

}  // namespace rein::harness
