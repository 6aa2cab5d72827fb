#include "harness/request_parser.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "harness/word_matching.hpp"

namespace rein::harness {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_request = 1500;

constexpr std::string_view verbs =
    "add amend append apply archive average back bring build bump calculate change check checkout "
    "cherry-pick chmod clean clear collect combine comment commit compress compute concatenate "
    "convert copy correct count create debug decrease dedupe deduplicate delete disable discard "
    "drop duplicate edit empty enable export extend extract figure fill filter find finish fix "
    "flatten gather generate get give grab gzip have identify ignore implement increase insert "
    "install join link list look lower make mark merge modify move nuke pack pin point pop prepend "
    "produce prune pull purge push put raise read rebase record recover recreate reduce refactor "
    "remove rename repair replace reset resolve restore revert reword rewrite run save search set "
    "sort split squash stage start stash stop store strip sum summarize swap switch symlink tag "
    "take "
    "tally tar throw total touch truncate turn uncomment undo unpack unstage untrack unzip update "
    "wipe work write zip backport capitalize define document dump format lowercase normalize "
    "prefix reorder "
    "sync tidy trim uppercase wrap scale adjust regenerate rebuild rerun rewind upgrade downgrade";

/// Words that may precede a clause's verb.
constexpr std::string_view fillers =
    "and then but also now please pls just first finally next lastly afterwards after that so ok "
    "okay hey can could would will you i we i'd need want like to let's lets go ahead help me "
    "kindly "
    "simply quickly u";

/// Words that start a phrase such as "In the copy," before a clause's verb.
constexpr std::string_view placing = "in inside under on";

constexpr std::string_view restricting =
    "don't|dont|do not|never|keep|leave|without|no need|nothing|make sure|stay|finish with|"
    "not|no other|(make|change|touch|modify|add|create|delete|commit|bring over) (no|nothing)";

/// Phrases that mark a statement about what must not change.
constexpr std::string_view preserving =
    "stays?|remains?|unchanged|untouched|(is|are) (fine|correct|right)|keeps? (its|their) names?|"
    "off limits|(not|aren't|isn't) part of|(should|must) (still|go on)|"
    "^only (that|this) \\w+ (should|may) change";

/// An ordinary word next to one of these nouns is a name.
constexpr std::string_view nouns =
    "folder subfolder directory subdirectory dir package branch tag function method class column "
    "field key setting variable "
    "constant section";

constexpr std::string_view grammar =
    "annotated lightweight signed remote unused dead deprecated leftover helper private public "
    "first last wrong broken config itself "
    "a an the this that these those it its my our your new old same each every all any one other "
    "another to from in into on of for with and or is are was has have as at by so but if which "
    "named called current local existing empty whole entire own there here then only not no i we "
    "should must can will returns under inside off up out already now does they them per git";

struct Token {
  std::string_view source;  ///< As typed, with quotes and punctuation.
  std::string text;
  std::string word;  ///< In lower case; empty if it is quoted.
  char punctuation = 0;
  bool ends_line = false;
};

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// If `text` starts with a quotation or a call such as `f(1, 2)`, returns its content and its total
/// length.
std::optional<std::pair<std::string_view, std::size_t>> literal_at(std::string_view text) {
  constexpr auto quotes = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"```", "```"}, {"`", "`"}, {"\"", "\""}, {"“", "”"}, {"‘", "’"}, {"'", "'"}});
  for (const auto& [open, close] : quotes) {
    if (!text.starts_with(open)) continue;
    auto end = text.find(close, open.size());
    // An apostrophe inside a word does not close the quotation.
    while (end != npos && close.size() == 1 && close != "`" && end + 1 < text.size() &&
           std::isalpha(static_cast<unsigned char>(text[end + 1])) != 0)
      end = text.find(close, end + 1);
    if (end != npos) return {{text.substr(open.size(), end - open.size()), end + close.size()}};
  }
  static const RE2 call_start(R"(^[A-Za-z_][\w.]*\()");
  if (!RE2::PartialMatch(text, call_start)) return std::nullopt;
  int depth = 0;
  for (std::size_t at = text.find('('); at < text.size(); ++at) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    if (depth == 0) return {{text.substr(0, at + 1), at + 1}};
  }
  return std::nullopt;
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < text.size();) {
    if (is_space(text[at])) {
      if (text[at++] == '\n' && !tokens.empty()) tokens.back().ends_line = true;
      continue;
    }
    const std::size_t start = at;
    if (text[at] == '(') ++at;
    const auto literal = literal_at(text.substr(at));
    std::size_t end = at + (literal ? literal->second : 0);
    while (end < text.size() && !is_space(text[end])) ++end;
    Token token{.source = text.substr(start, end - start)};
    std::string_view bare = text.substr(at, end - at);
    while (bare.size() > 1 && std::string_view(",.;:!?)").contains(bare.back())) {
      if (token.punctuation == 0 && bare.back() != ')') token.punctuation = bare.back();
      bare.remove_suffix(1);
    }
    if (bare.ends_with("'s")) bare.remove_suffix(lower(bare) == "let's" ? 0 : 2);
    token.text = literal ? literal->first : bare;
    if (!literal) token.word = replace_all(lower(bare), "’", "'");
    if (is_among(token.word, "e.g i.e vs") && !token.word.empty()) token.punctuation = 0;
    tokens.push_back(std::move(token));
    at = end;
  }
  return tokens;
}

bool is_one_of(const Token& token, std::string_view words) {
  return !token.word.empty() && is_among(token.word, words);
}

std::string words_of(std::span<const Token> tokens) {
  std::string words;
  for (const Token& token : tokens.first(std::min<std::size_t>(tokens.size(), 4)))
    words += (token.word.empty() ? "_" : token.word) + " ";
  return words;
}

std::span<const Token> after_fillers(std::span<const Token> tokens) {
  while (!tokens.empty() && is_one_of(tokens.front(), fillers)) tokens = tokens.subspan(1);
  return tokens;
}

bool starts_order(std::span<const Token> tokens) {
  tokens = after_fillers(tokens);
  // In "the name and tag." or "list is empty", the apparent verb is a noun.
  return tokens.size() > 1 && tokens[0].punctuation == 0 &&
                 !is_one_of(tokens[1], "is are was has must should may can will")
             ? is_one_of(tokens[0], verbs) || starts_with_phrase(words_of(tokens), restricting)
             : !tokens.empty() && is_one_of(tokens[0], "commit fix");
}

bool ends_clause(const Token& token, std::span<const Token> rest) {
  // A line that starts in lower case continues a wrapped line.
  const bool new_line =
      token.ends_line && (rest[0].word != rest[0].text || rest[0].word.size() < 2);
  if (new_line || is_one_of(token, "- -- —") ||
      std::string_view(".!?;").contains(token.punctuation))
    return true;
  if (token.punctuation == ',' && is_one_of(token, "new fresh single") &&
      is_one_of(rest[0], "empty clean"))
    return false;  // The comma in "a new, empty file" does not end the clause.
  const bool connects = is_one_of(rest[0], "and then but") && !is_one_of(token, "and");
  return (token.punctuation != 0 || connects || token.ends_line) && starts_order(rest);
}

bool is_special(const Token& token) {
  static const RE2 shape(R"([\d_/*=]|\.\w|[a-z][A-Z]|^--?[a-zA-Z]|^[A-Z]{3,}$|^\w+file$)");
  return token.word.empty() ||
         (RE2::PartialMatch(token.text, shape) && !is_one_of(token, "e.g i.e")) ||
         is_one_of(token, "readme changelog gitignore true false");
}

bool is_plain_name(std::span<const Token> tokens, std::size_t at) {
  if (at > 0 && is_one_of(tokens[at - 1], "named called") &&
      !is_one_of(tokens[at], "the a an by with from in"))
    return true;
  if (is_one_of(tokens[at], grammar) || is_one_of(tokens[at], nouns) || at == 0) return false;
  const auto is = [&](std::size_t index, std::string_view words) {
    return index < tokens.size() && is_one_of(tokens[index], words);
  };
  const bool is_new_value = is(at - 1, "to") && (at + 1 == tokens.size() || is(at + 1, "in")) &&
                            std::ranges::any_of(tokens.first(at), [](const Token& one) {
                              return is_one_of(one, "set change switch");
                            });
  const bool joined = tokens[at - 1].punctuation == 0;
  return (joined && is(at - 1, nouns)) || (is(at + 1, nouns) && tokens[at].punctuation == 0) ||
         (is(at - 1, "from") && is(at + 1, "to")) ||
         (is(at - 1, "remove delete drop") && is(at + 1, "from")) || is_new_value ||
         (is(at - 1, "to") && at >= 3 &&
          (is(at - 3, "from") || is(at - 3, nouns) || is(at - 2, nouns)));
}

Clause clause_of(std::span<const Token> tokens) {
  Clause clause{.text = {tokens.front().source.begin(), tokens.back().source.end()}};
  std::vector<std::pair<std::size_t, std::size_t>> places;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const bool special = is_special(token);
    const std::size_t start = clause.wording.size();
    clause.wording += special ? "_" : token.word;
    if (special || is_plain_name(tokens, at)) {
      clause.mentions.push_back({token.text, token.word.empty(), !special});
      places.emplace_back(start, clause.wording.size());
    }
    clause.wording += token.punctuation == ',' ? ", " : " ";
  }
  for (std::size_t i = 0; i < places.size(); ++i) {
    clause.mentions[i].before = trim(clause.wording.substr(0, places[i].first));
    clause.mentions[i].after = trim(clause.wording.substr(places[i].second));
  }
  std::span<const Token> rest = after_fillers(tokens);
  if (rest.size() > 2 && is_one_of(rest[0], placing)) {
    const auto comma = std::ranges::find(rest, ',', &Token::punctuation);
    const std::span<const Token> after =
        comma == rest.end() ? rest.last(0) : std::span(comma + 1, rest.end());
    if (starts_order(after))
      rest = after_fillers(after);
    else if (is_special(rest[1]))
      rest = after_fillers(rest.subspan(2));
  }
  const bool restricts = starts_with_phrase(words_of(rest), restricting);
  if (!restricts && starts_order(rest))
    clause.verb = rest[0].word;
  else if (!restricts &&
           starts_with_phrase(clause.wording, "(and |also )*(i|we) (also )?(need|want)") &&
           // "I need to know…" only gives a reason.
           !starts_with_phrase(clause.wording, "(\\w+ )+?(need|want) to"))
    clause.verb = "need";
  if (!clause.verb.empty())
    clause.role = Clause::Role::action;
  else if (restricts ||
           (has_phrase(clause.wording, preserving) && !has_phrase(clause.wording, "but")))
    clause.role = Clause::Role::constraint;
  return clause;
}

std::vector<Clause> clauses_of(std::string_view text) {
  const std::vector<Token> tokens = tokens_of(text);
  std::vector<Clause> clauses;
  const std::span all(tokens);
  bool in_parentheses = false;
  for (std::size_t start = 0, at = 0; at < all.size(); ++at) {
    // A remark in parentheses does not end the clause that it interrupts.
    in_parentheses =
        (in_parentheses || all[at].source.starts_with('(')) && !all[at].source.contains(')');
    const bool interrupts = in_parentheses && at + 1 < all.size() && is_one_of(all[at + 1], "not");
    if (at + 1 < all.size() && (interrupts || !ends_clause(all[at], all.subspan(at + 1)))) continue;
    const auto part = all.subspan(start, at + 1 - start);
    // "In a.py, change..." is one clause, and a list marker is not a clause.
    if (at + 1 < all.size() && all[at].punctuation == ',' && is_one_of(part[0], placing) &&
        std::ranges::count(part, ',', &Token::punctuation) == 1)
      continue;
    if (part.size() > 1 || !RE2::FullMatch(part[0].source, R"([-*]|\d+[.)])"))
      clauses.push_back(clause_of(part));
    start = at + 1;
  }
  return clauses;
}

std::vector<std::string> paths_in(std::span<const Clause> clauses) {
  std::vector<std::string> paths;
  for (const Clause& clause : clauses)
    for (const Mention& mention : clause.mentions)
      if (looks_like_path(mention.text) && mention.text != "./") paths.push_back(mention.text);
  return paths;
}

bool names_output(const Step& step) {
  return std::ranges::any_of(step.mentions(), [](const Mention* mention) {
    return looks_like_path(mention->text) &&
           (has_phrase(mention->before, "write|save|put|store|create") ||
            ends_with_phrase(mention->before, "(into|to|as)( \\w+){0,3}"));
  });
}

/// Whether an action clause continues the previous step instead of starting a new one.
bool continues(const Step& step, const Clause& action) {
  if (step.verb.empty()) return true;
  if (action.verb == "commit") return false;
  if (is_among(step.verb, "run rerun") && has_phrase(action.wording, "output")) return true;
  if (is_among(action.verb, "run rerun") &&
      !has_phrase(action.text, "\\w*tests?|check|verify|confirm"))
    return false;
  const bool after_git = has_phrase(step.action_wording, phrases::git);
  const std::vector<std::string> known = paths_in(step.clauses);
  const bool new_path = std::ranges::any_of(paths_in({&action, 1}), [&](const std::string& path) {
    return std::ranges::count(known, path) == 0;
  });
  if (starts_with_phrase(step.action_wording, fmt::format("(\\w+ )*?({})", phrases::computing)) &&
      has_phrase(step.verb, fmt::format("add|work|figure|{}", phrases::computing)) &&
      (step.verb != "add" || has_phrase(step.action_wording, "add up")) && !names_output(step))
    return true;
  const bool names_something = std::ranges::any_of(action.mentions, [&](const Mention& mention) {
    return !mention.plain || has_phrase(action.wording, "folder|directory");
  });
  if (has_phrase(action.wording, phrases::git) || is_among(action.verb, "merge push revert"))
    return after_git && action.mentions.empty() && is_among(action.verb, "check checkout");
  if (new_path || has_phrase(action.wording, "executable|(add|write) (an?|one)( \\w+)? test"))
    return false;
  if (after_git && is_among(action.verb, "delete remove")) return false;
  // Verbs also describe what code or data should do: "...and replace spaces with `-`".
  if (has_phrase(step.action_wording, "implement|function|method|script|option|flag") ||
      has_phrase(step.verb, fmt::format("write|{}", phrases::computing)))
    return true;
  return !names_something && !has_phrase(action.wording, "empty");
}

void add(Step& step, Clause clause) {
  if (!step.text.empty()) step.text += ' ';
  step.text += clause.text;
  if (clause.role != Clause::Role::constraint) step.wording += clause.wording;
  if (clause.role == Clause::Role::action) step.action_wording += clause.wording;
  if (step.verb.empty()) step.verb = clause.verb;
  step.clauses.push_back(std::move(clause));
}

/// Splits a step such as "Fix it in a new commit" into the change and the commit.
void split_off_commit(std::vector<Step>& steps) {
  static const RE2 in_a_commit(
      R"((?i),? (in|as) (a|one)( new| single| separate)* commit\b( on \w+)?)");
  const Step last = steps.back();
  std::string text = last.text;
  if (has_phrase(last.verb, "commit|squash|revert|merge|combine|cherry-pick|amend|undo") ||
      !RE2::Replace(&text, in_a_commit, ""))
    return;
  steps.back() = {};
  for (Clause& clause : clauses_of(text)) add(steps.back(), std::move(clause));
  std::string commit = "Commit that change";
  for (const Mention* mention : last.mentions())
    if (mention->quoted && ends_with_phrase(mention->before, "message"))
      commit += fmt::format(" with the message `{}`", mention->text);
  add(steps.emplace_back(), clauses_of(commit + ".").front());
}

/// Splits a clause such as "Set the version to 2 in a.toml and in the package" into one for each
/// place.
std::vector<Clause> for_each_place(Clause clause) {
  static const RE2 places(R"((.+?) in (?:both )?(.+?),? and (?:also )?(in )?(\S+)(.*))");
  std::string head;
  std::string first;
  std::string repeats_in;
  std::string second;
  std::string rest;
  if (!has_phrase(clause.verb, phrases::setting) ||
      !RE2::FullMatch(clause.text, places, &head, &first, &repeats_in, &second, &rest) ||
      !has_phrase(head, "to") || (repeats_in.empty() && paths_in(clauses_of(second)).empty()))
    return {std::move(clause)};
  return {clause_of(tokens_of(fmt::format("{} in {}.", head, first))),
          clause_of(tokens_of(fmt::format("{} in {}{}", head, second, rest)))};
}

/// Turns a wish such as "Leave me on main afterwards" into a last step.
void add_final_switch(const std::string& text, std::vector<Step>& steps) {
  static const RE2 wish(
      R"((?i)\b(?:leave me|finish|end up|switch back) (?:back )?(?:on|to|with) (?:the )?(?:branch )?`?([\w./-]*\w)`?(?: checked out| afterwards| at the end| when|[.,;]|$))");
  std::string branch;
  if (RE2::PartialMatch(text, wish, &branch) && has_phrase(text, phrases::git) &&
      steps.back().verb != "switch" && !is_among(lower(branch), grammar))
    add(steps.emplace_back(),
        clauses_of(fmt::format("Switch to the branch `{}`.", branch)).front());
}

}  // namespace

bool Step::spares(std::string_view name) const {
  return std::ranges::any_of(clauses, [&](const Clause& clause) {
    // "Anything under release/" also spares release/2.0.
    const std::string_view prefix = name.substr(0, name.find('/') + 1);
    std::size_t at = npos;
    for (const Mention& mention : clause.mentions)
      if (!prefix.empty() && mention.text.substr(0, mention.text.find('*')) == prefix)
        at = clause.text.find(mention.text);
    if (at == npos) at = find_word(clause.text, name);
    return at != std::string::npos &&
           has_phrase(clause.text.substr(0, at),
                      "except|but not|all but|other than|apart from|besides|keep|leave");
  });
}

bool Step::forbids(std::string_view these) const {
  return has_phrase(text, fmt::format("(not|don['’]t|without|never) ({})", these));
}

std::vector<const Mention*> Step::mentions() const {
  std::vector<const Mention*> all;
  for (const Clause::Role role : {Clause::Role::action, Clause::Role::context})
    for (const Clause& clause : clauses)
      for (const Mention& mention : clause.mentions)
        if (clause.role == role) all.push_back(&mention);
  return all;
}

bool looks_like_path(std::string_view name) {
  static const RE2 path(
      R"([\pL\pN_./@+-]+/|([\pL\pN_./@+-]*/)?\.[a-z][\w.-]*(ignore|env|rc|keep|config|attributes)|\.env[\w.]*|)"
      R"([\pL\pN_./@+-]*[\pL\pN_]\.(?i:txt|md|rst|py|[cm]?js|jsx|tsx?|json|jsonl|ya?ml|toml|ini|cfg|conf|csv|tsv|log|sh|)"
      R"(bash|html?|css|scss|xml|sql|go|rs|c|h|cpp|hpp|cc|java|kt|rb|php|lua|swift|lock|gz|tgz|tar|zip|)"
      R"(bak|tmp|png|jpe?g|gif|svg|pdf|dat|out|env|example|properties|patch|diff|sha256|list))");
  return RE2::FullMatch(name, path) && lower(name) != "node.js";
}

ParsedRequest parse_request(std::string_view text) {
  ParsedRequest request{.text = std::string(trim(text))};
  if (request.text.size() > longest_request) return request;
  for (Clause& whole : clauses_of(request.text)) {
    std::vector<Clause> parts = for_each_place(std::move(whole));
    for (Clause& clause : parts) {
      if (request.steps.empty() || &clause != parts.data() ||
          (clause.role == Clause::Role::action && !continues(request.steps.back(), clause)))
        request.steps.emplace_back();
      add(request.steps.back(), std::move(clause));
    }
  }
  if (request.has_action()) {
    split_off_commit(request.steps);
    add_final_switch(request.text, request.steps);
  }
  for (Step& step : request.steps) {
    RE2::Replace(&step.text, "^(?i)(and then|and|then) ", "");
    RE2::Replace(&step.text, ",$", ".");
    if (step.verb.empty())
      step.action_wording = step.wording;  // "The message should say..." is an instruction too.
  }
  return request;
}

}  // namespace rein::harness
