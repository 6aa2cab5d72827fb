#include "harness/attempts/exact_operations.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "harness/attempts/operation_helpers.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {
namespace {

using Topic = StepContext::Topic;

/// Returns the step's "from A to B", "A with B" or "A should be B" pair, if it has exactly one.
std::optional<Pair> pair_in(const StepContext& context) {
  const std::vector<const Mention*> values = context.values();
  // "It is called `a`. Rename it to `b`."
  if (values.size() == 2 && ends_with_phrase(values[0]->before, "rename (it|that) (to|as)"))
    return Pair{values[1]->text, values[0]->text};
  std::vector<Pair> pairs;
  for (std::size_t at = 1; at < values.size(); ++at) {
    const Mention& old = *values[at - 1];
    const Mention& with = *values[at];
    if (!with.before.starts_with(old.before) || with.before.size() <= old.before.size()) continue;
    const std::string_view between = std::string_view(with.before).substr(old.before.size());
    const bool adjacent = RE2::FullMatch(
        between,
        R"( ?\S+( function| method| class| variable| constant| key| setting| helper)?)"
        R"(( everywhere)?( (in|of|across|throughout|under)( the)? \S+)?,? (to|with|by|into|->|→|(it |which )?should (be|read|say)))");
    // In "change `timeout` to 90", the first value names the setting and is not the old text.
    const bool is_old_text =
        has_phrase(context.step.verb, "rename|replace|fix|correct|swap") ||
        ends_with_phrase(old.before, "from") || between.contains("should") ||
        (old.quoted && with.quoted &&
         (!is_identifier(old.text) || has_phrase(old.before, "word|typo|text")) &&
         old.text.contains(' ') == with.text.contains(' ') &&
         !RE2::FullMatch(old.text, R"([\w.-]+\.\w+|\w+(-\w+)+)"));
    if (adjacent && is_old_text) pairs.push_back({old.text, with.text});
  }
  return pairs.size() == 1 && pairs[0].old != pairs[0].with ? std::optional(pairs[0])
                                                            : std::nullopt;
}

bool defines_at_top(std::string_view text, const std::string& name) {
  return RE2::PartialMatch(
      text,
      fmt::format(
          R"((?m)^((export |async |pub )*(def|function|class|fn|func|const|let|var) {0}\b|{0}\s*(:[^=\n]*)?=))",
          name));
}

std::optional<Operation> rename_symbol(Pair pair, const StepContext& context,
                                       ProjectView& project) {
  pair = {symbol_in({.text = pair.old, .quoted = true}),
          symbol_in({.text = pair.with, .quoted = true})};
  if (pair.old.empty() || pair.with.empty() || context.values().size() != 2 ||
      !is_plain_order(context,
                      "rename function method class variable constant key setting config helper "
                      "option field to as in of from across throughout "
                      "everywhere everything that which uses use used its every each call calls "
                      "caller callers site sites usage usages reference "
                      "references import imports update fix adjust including tests test docs "
                      "documentation project codebase repo repository code "
                      "whole entire is it's defined where wherever so they still pass well both "
                      "definition accordingly module package file files "
                      "with along for any public private match places place no other edits changes",
                      "update|fix|adjust"))
    return std::nullopt;
  std::vector<std::string> paths = files_with(pair.old, context, project);
  if (paths.size() > most_rewritten_files) return std::nullopt;
  if (context.is_limited_to_folder())
    std::erase_if(paths, [&](const std::string& path) { return !context.concerns(path); });
  std::vector<std::string> definers;
  std::ranges::copy_if(paths, std::back_inserter(definers), [&](const std::string& path) {
    return is_source(path) && defines_at_top(project.read(path).value_or(""), pair.old);
  });
  auto named = std::ranges::find_if(
      definers, [&](const std::string& path) { return context.concerns(path); });
  if (definers.size() > 1 && named == definers.end()) {
    // The step may describe what the function does.
    std::vector<CodeLocation> hits = search_functions(context, definers, project);
    std::erase_if(hits, [&](const CodeLocation& hit) { return hit.definition.name != pair.old; });
    if (hits.size() > 1 && hits[0].score >= hits[1].score + 2)
      named = std::ranges::find(definers, hits[0].path);
  }
  if (definers.size() > 1 && named == definers.end()) return std::nullopt;
  const std::string home = definers.empty() ? "" : named == definers.end() ? definers[0] : *named;
  const bool is_method = home.empty() && !context.functions.empty() &&
                         context.functions[0].definition.name == pair.old;
  // Without type information, a call to `get` could belong to any class.
  const auto is_in_scope = [&](const CodeLocation& place) {
    return std::ranges::count(paths, place.path) > 0;
  };
  if (is_method &&
      (!is_distinctive(pair.old) ||
       std::ranges::count_if(find_definitions(pair.old, {}, project), is_in_scope) > 1))
    return std::nullopt;
  if (home.empty() && !is_method && !context.paths.empty() &&
      !has_phrase(context.step.wording, phrases::everywhere))
    std::erase_if(paths, [&](const std::string& path) { return !context.concerns(path); });
  // Rename a common word, or a name defined more than once, only where it refers to this
  // definition.
  const bool careful = !home.empty() && (definers.size() > 1 || !is_distinctive(pair.old));
  const std::string module(stem_of(home));
  return rewrite(
      fmt::format("rename `{}` to `{}`", pair.old, pair.with), paths, project,
      [&](const std::string& path, const std::string& text) {
        if (!careful) return replace_word(text, pair);
        const bool unqualified =
            path == home ||
            RE2::PartialMatch(
                text, fmt::format(R"(from \S*\b{0} import (\([^)]*|[^\n]*)\b{1}\b|)"
                                  R"(\{{[^}}]*\b{1}\b[^}}]*\}} (from |= require\()\S*\b{0}\b)",
                                  RE2::QuoteMeta(module), pair.old));
        return replace_word(text, pair, [&](std::string_view line, std::size_t at) {
          const std::string_view before = line.substr(0, at);
          if (before.ends_with('.'))
            return !before.ends_with(module + ".") && !before.ends_with("exports.");
          const bool is_prose =
              trim(line).starts_with('#') || trim(line).starts_with("//") ||
              line.contains(R"(""")") ||
              ((before.ends_with('"') || before.ends_with('\'')) && !line.contains("__all__"));
          return !unqualified || (is_prose && !line.substr(at + pair.old.size()).starts_with('('));
        });
      });
}

std::optional<Operation> replace_text(const Pair& pair, StepContext context, ProjectView& project) {
  context.keep_ordered_paths();
  const Step& step = context.step;
  std::vector<std::string> paths = files_with(pair.old, context, project);
  const bool names_place = !context.paths.empty() || !context.patterns.empty();
  if (names_place)
    std::erase_if(paths, [&](const std::string& path) { return !context.concerns(path); });
  for (const NamedPath& named : context.paths)  // The search skips ignored files.
    if (named.exists && !named.folder && std::ranges::count(paths, named.path) == 0)
      paths.push_back(named.path);
  const std::string name = fmt::format("replace `{}` with `{}`", pair.old, pair.with);
  const auto replace_each = [&](const std::string&, const std::string& text) {
    return replace_word(text, pair);
  };
  const bool is_number =
      parse_number(pair.old).has_value() || has_phrase(pair.old, "^(true|false)$");
  const bool all =
      has_phrase(step.action_wording,
                 "all|every|everywhere|throughout|across|wherever|each|both occurrences") ||
      (!is_number && context.functions.empty() && context.values().size() == 2 &&
       (has_phrase(step.verb, "replace") ||
        has_phrase(step.wording, "typos?|misspel\\w+|spelling")));
  if (all && !has_phrase(step.text,
                         "except|only (the|in|where|those)|but "
                         "not|first|last|section|function|heading|title|line")) {
    if (!is_plain_order(
            context,
            "replace change fix correct swap update typo typos misspelling misspelled spelling "
            "word text string name url address occurrence occurrences instance instances mention "
            "mentions use uses of with by to from in into "
            "across throughout under everywhere every each wherever appears occurs project repo "
            "repository codebase file files folder directory whole entire should be which read say "
            "says both copy only"))
      return std::nullopt;
    return rewrite(name, paths, project, replace_each);
  }

  // A step that lists several files means each, if the text stands only once in each.
  const auto has_it_once = [&](const NamedPath& named) {
    const std::string text = project.read(named.path).value_or("");
    const std::size_t at = find_word(text, pair.old);
    return at != std::string::npos && find_word(text, pair.old, at + 1) == std::string::npos;
  };
  if (context.paths.size() > 1 && has_phrase(step.wording, "_ and|and _") &&
      std::ranges::all_of(context.paths, has_it_once))
    return rewrite(name, paths, project, replace_each);

  std::vector<CodeLocation> hits =
      search_lines(context, names_place ? paths : std::vector<std::string>(), project);
  const auto line_of = [&](const CodeLocation& hit) {
    return split_lines(*project.read(hit.path))[hit.definition.begin];
  };
  std::erase_if(hits, [&](const CodeLocation& hit) { return !has_word(line_of(hit), pair.old); });
  if (!is_clear_hit(hits, context, project)) return std::nullopt;
  const std::string_view line = line_of(hits[0]);
  // Any other identifier that the request names must occur in the same file.
  for (const Mention* value : context.values())
    if (value->text != pair.with && is_distinctive(value->text) && is_identifier(value->text) &&
        !has_word(*project.read(hits[0].path), value->text))
      return std::nullopt;
  if (find_word(line, pair.old, find_word(line, pair.old) + 1) != std::string_view::npos)
    return std::nullopt;
  return rewrite(name, {hits[0].path}, project, [&](const std::string&, const std::string& text) {
    return replace_line(text, hits[0].definition.begin, replace_word(line, pair));
  });
}

std::optional<Operation> append_line(const StepContext& context, ProjectView& project) {
  const std::vector<const Mention*> values = context.values();
  if (context.paths.size() != 1 || values.size() != 1 || !context.patterns.empty())
    return std::nullopt;
  const Mention& line = *values[0];
  const std::string& path = context.paths[0].path;
  // Append only to plain text, which has no structure that the line must fit into.
  const bool wants_end = context.step.verb == "append" || has_phrase(line.after, "end");
  if (!(language_of(path) == "text" || (language_of(path) == "markdown" && wants_end)) ||
      line.plain ||
      !ends_with_phrase(line.before, "(add|append)( the| a)?( line| entry| pattern)?") ||
      !RE2::FullMatch(
          line.after,
          R"((as a new line )?(to|at the end of|to the end of)( the| our| my)? _( file)?( in the (project )?root)?( too| please)?,?)"))
    return std::nullopt;
  return rewrite(
      fmt::format("add the line `{}` to {}", line.text, path), {path}, project,
      [&](const std::string&, const std::string& text) { return with_line(text, line.text); });
}

/// Handles a step such as "Set DEBUG=true in .env", if one line sets that key.
std::optional<Operation> set_assignment(const StepContext& context, ProjectView& project) {
  const std::vector<const Mention*> values = context.values();
  std::string key;
  if (values.size() != 1 || context.paths.size() != 1 || !context.says_only("set in copy file") ||
      !RE2::FullMatch(values[0]->text, R"(([\w.-]+) ?= ?[^=]+)", &key))
    return std::nullopt;
  return rewrite(fmt::format("set `{}`", values[0]->text), {context.paths[0].path}, project,
                 [&](const std::string&, const std::string& text) {
                   const RE2 assignment(fmt::format(R"(\s*{}\s*=.*)", RE2::QuoteMeta(key)));
                   const auto sets_key = [&](std::string_view line) {
                     return RE2::FullMatch(line, assignment);
                   };
                   const Lines lines = split_lines(text);
                   if (std::ranges::count_if(lines, sets_key) != 1) return text;
                   const auto at = std::ranges::find_if(lines, sets_key) - lines.begin();
                   return replace_line(text, static_cast<std::size_t>(at), values[0]->text);
                 });
}

/// Removes a named function, or the lines that start with a named word.
std::optional<Operation> remove_code(const StepContext& context, ProjectView& project) {
  const std::vector<const Mention*> values = context.values();
  if (values.size() != 1 ||
      std::ranges::count(context.step.clauses, Clause::Role::action, &Clause::role) > 1 ||
      !is_plain_order(
          context,
          "remove delete drop unused leftover dead old stray debug deprecated function method line "
          "lines "
          "call calls statement statements from in we don't use need anymore any more") ||
      !RE2::FullMatch(
          values[0]->before,
          R"((\w+ )*(remove|delete|drop)( the| all)?( (unused|leftover|dead|old|stray|debug|deprecated))*( function| method| line)?)"))
    return std::nullopt;
  const std::string& word = values[0]->text;
  const bool is_function = context.functions.size() == 1;
  if (!is_function && context.paths.size() != 1) return std::nullopt;
  const std::string path = is_function ? context.functions[0].path : context.paths[0].path;
  if (is_function && !context.paths.empty() && !context.concerns(path)) return std::nullopt;
  return rewrite(
      fmt::format("remove `{}` from {}", word, path), {path}, project,
      [&](const std::string&, const std::string& text) {
        const Lines lines = split_lines(text);
        if (is_function) {
          std::size_t begin = context.functions[0].definition.begin;
          while (begin > 0 &&
                 (trim(lines[begin - 1]).empty() || trim(lines[begin - 1]).starts_with('@')))
            --begin;
          const std::string rest =
              text_of(lines, 0, begin) +
              text_of(lines, context.functions[0].definition.end, lines.size());
          return has_word(rest, symbol_in(*values[0]))
                     ? text
                     : rest.substr(std::min(rest.find_first_not_of('\n'), rest.size()));
        }
        const bool is_whole_line =
            std::ranges::any_of(lines, [&](std::string_view line) { return trim(line) == word; }) &&
            !word.ends_with(':');
        std::string kept;
        for (const std::string_view line : lines) {
          const std::string_view code = trim(line);
          const bool whole = std::ranges::count(code, '(') == std::ranges::count(code, ')') &&
                             !std::string_view("{[:").contains(code.empty() ? ' ' : code.back());
          const bool starts_with_word =
              find_word(code, word) == 0 && code.substr(word.size()).find_first_of("-.") != 0;
          if (is_whole_line ? code != word : !starts_with_word || !whole)
            kept.append(line).push_back('\n');
        }
        return kept.size() >= text.size() ? text : kept;
      });
}

/// Handles a step such as "Bump the minor version", for a three-part version number.
std::optional<Operation> bump_version(const StepContext& context, ProjectView& project) {
  std::string part;
  if (!has_phrase(context.step.action_wording, "version") || context.paths.size() != 1 ||
      !RE2::PartialMatch(context.step.action_wording, R"(\b(major|minor|patch)\b)", &part) ||
      std::ranges::any_of(context.values(),
                          [](const Mention* value) { return value->text != "0"; }))
    return std::nullopt;
  return rewrite(
      fmt::format("raise the {} version", part), {context.paths[0].path}, project,
      [&](const std::string&, std::string text) {
        static const RE2 version(
            R"((?im)^(\s*"?_*version_*"?\s*[:=]\s*["']?v?)(\d+)\.(\d+)\.(\d+)(["',\s]|$))");
        std::array<unsigned, 3> number{};
        std::string copy = text;
        if (!RE2::PartialMatch(text, version, nullptr, number.data(), &number[1], &number[2]) ||
            RE2::GlobalReplace(&copy, version, "") != 1)
          return text;
        const std::size_t raised = part == "major" ? 0 : part == "minor" ? 1 : 2;
        ++number.at(raised);
        std::ranges::fill(std::span(number).subspan(raised + 1), 0U);
        RE2::Replace(&text, version,
                     fmt::format(R"(\1{}.{}.{}\5)", number[0], number[1], number[2]));
        return text;
      });
}

}  // namespace

std::optional<Operation> exact_operation(const StepContext& context,
                                         const std::vector<std::string>& earlier,
                                         ProjectView& project) {
  const Step& step = context.step;
  if (auto operation = exact_file_operation(context, earlier, project)) return operation;
  if (context.topic == Topic::git) return exact_git_operation(context, earlier, project);
  if (context.topic == Topic::edit && has_phrase(step.verb, "remove|delete|drop"))
    return remove_code(context, project);
  if (context.topic == Topic::edit && has_phrase(step.verb, "add|append"))
    return append_line(context, project);

  if (context.topic == Topic::edit && has_phrase(step.verb, "bump|raise|increase"))
    if (auto operation = bump_version(context, project)) return operation;

  if (context.topic == Topic::edit && step.verb == "set")
    if (auto operation = set_assignment(context, project)) return operation;

  const auto pair = context.topic == Topic::edit ? pair_in(context) : std::nullopt;
  if (!pair || pair->old.contains('\n')) return std::nullopt;
  if (step.verb == "rename") return rename_symbol(*pair, context, project);
  // A replacement would ignore a second instruction in the same step.
  if (std::ranges::count(step.clauses, Clause::Role::action, &Clause::role) > 1)
    return std::nullopt;
  return replace_text(*pair, context, project);
}

}  // namespace rein::harness
