#include "harness/attempts/apply_block.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "harness/word_matching.hpp"

namespace rein::harness {
namespace {

/// Returns the functions in a block that are not nested in another function.
std::vector<Definition> outer_functions(const Lines& lines) {
  std::vector<Definition> outer;
  for (Definition& one : definitions_in(lines))
    if (!one.is_class && (outer.empty() || one.begin >= outer.back().end))
      outer.push_back(std::move(one));
  return outer;
}

bool defines(const Lines& lines, const std::string& name) {
  return std::ranges::count(definitions_in(lines), name, &Definition::name) > 0;
}

/// Returns the line after the last import, or else after the file's opening comments and docstring.
std::size_t place_for_imports(const Lines& lines) {
  std::size_t at = 0;
  while (at < lines.size() && (lines[at].starts_with("#!") || lines[at].starts_with("# ") ||
                               has_phrase(lines[at], "use strict")))
    ++at;
  at = after_docstring(lines, at);
  for (std::size_t line = at; line < lines.size(); ++line) {
    if (!is_import(lines[line])) continue;
    if (lines[line].ends_with('(') || lines[line].ends_with('{'))
      while (line + 1 < lines.size() && !lines[line].starts_with(')') &&
             !lines[line].starts_with('}'))
        ++line;
    at = line + 1;
  }
  return at;
}

/// Adds the block's imports and constants that `code` uses and the file lacks.
std::string with_needs(std::string_view path, const std::string& text, const Lines& block,
                       std::string_view code) {
  static const RE2 constant(R"(^(?:const )?([A-Z_][A-Z0-9_]+) = .*[^({\[,]$)");
  static const RE2 imported_name(R"((\w+)(?:\s*[,}]|\s*=|\s+from|;?$))");
  const Lines lines = split_lines(text);
  const auto is_bound = [&](const std::string& name) {
    return defines(lines, name) || std::ranges::any_of(lines, [&](std::string_view line) {
             return (is_import(line) &&
                     has_word(line.substr(line.starts_with("from") ? line.find(" import ") : 0),
                              name)) ||
                    line.starts_with(name + " =") || line.starts_with("const " + name + " =");
           });
  };
  std::string needs;
  for (const std::string_view line : block) {
    std::string name;
    bool needed =
        RE2::PartialMatch(line, constant, &name) && has_word(code, name) && !is_bound(name);
    for (re2::StringPiece rest(line);
         is_import(line) && RE2::FindAndConsume(&rest, imported_name, &name);)
      needed = needed || (has_word(code, name) && !is_bound(name));
    if (needed) needs.append(line).push_back('\n');
  }
  if (language_of(path) == "python") needs += forgotten_imports(code, text + needs);
  if (needs.empty()) return text;
  const std::size_t at = place_for_imports(lines);
  const bool first = at == 0 || !is_import(lines[at - 1]);
  return text_of(lines, 0, at) + (first && at > 0 ? "\n" : "") + needs +
         (at < lines.size() && !trim(lines[at]).empty() ? "\n\n" : "") +
         text_of(lines, at, lines.size());
}

std::string_view gap_in(std::string_view path, std::string_view indentation) {
  return language_of(path) == "python" && indentation.empty() ? "\n\n" : "\n";
}

/// Exports a new JavaScript function in the same way as the module's other functions.
void export_like_others(std::string& text, std::string& code, const std::string& name) {
  static const RE2 list(R"((module\.exports = \{[^}]*?[\w]),?(\s*\}))");
  if (RE2::PartialMatch(text, "(?m)^export (async )?function") && !code.starts_with("export "))
    code.insert(0, "export ");
  RE2::Replace(&text, list, "\\1, " + name + "\\2");
}

/// Reindents a function's body to match its docstring. rein prefills the docstring, and the model
/// may indent the rest differently.
std::string align_with_docstring(const std::string& code) {
  const Lines lines = split_lines(code);
  std::size_t body = after_docstring(lines, 1);
  while (body > 1 && body < lines.size() && trim(lines[body]).empty()) ++body;
  if (body == 1 || body >= lines.size()) return code;
  return text_of(lines, 0, body) +
         reindent(text_of(lines, body, lines.size()), indentation_of(lines[1]));
}

/// Whether a function has no code but its header, a docstring and a placeholder.
bool is_stub(std::string_view code) {
  static const RE2 stub(R"re(.*[:{]\n(\s|"""("?"?[^"])*"""|(#|//).*|\.\.\.|pass)*\}?\s*)re");
  return RE2::FullMatch(code, stub);
}

}  // namespace

std::string forgotten_imports(std::string_view code, std::string_view file) {
  std::string imports;
  for (const char* module : {"csv", "glob", "itertools", "json", "math", "os", "pathlib", "re",
                             "shutil", "string", "sys"})
    if (RE2::PartialMatch(code, fmt::format(R"((^|[^\w.'"/]){}\.\w+[.(\w])", module)) &&
        !RE2::PartialMatch(code, fmt::format(R"(\b{}\s*[=,:)])", module)) &&
        !RE2::PartialMatch(file, fmt::format(R"((?m)^\s*(import (.*, )?{0}\b|{0} =))", module)))
      imports += fmt::format("import {}\n", module);
  return imports;
}

Calls run_command(std::string_view command) { return {{"bash", {{"command", command}}}}; }

Calls change_file(const std::string& path, std::string_view before, std::string_view after) {
  if (before == after) return {};
  if (trim(before).empty()) return {{"write", {{"path", path}, {"content", after}}}};
  // Take whole lines around the difference, and widen the range until its text is unique.
  std::size_t head =
      static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  const auto ends = std::ranges::mismatch(before.substr(head) | std::views::reverse,
                                          after.substr(head) | std::views::reverse);
  std::size_t tail = static_cast<std::size_t>(ends.in1 - before.rbegin());
  const auto old = [&] { return before.substr(head, before.size() - tail - head); };
  do {
    head = head < 2 ? 0 : before.rfind('\n', head - 2) + 1;
    const auto line_end = before.find('\n', before.size() - tail);
    tail = line_end == std::string_view::npos ? 0 : before.size() - line_end - 1;
  } while (head + tail > 0 && (trim(old()).empty() || before.find(old()) != before.rfind(old())));
  return {
      {"edit",
       {{"path", path}, {"old", old()}, {"new", after.substr(head, after.size() - tail - head)}}}};
}

std::optional<std::string> block_in(std::string_view reply) {
  if (const auto thought = reply.find("</think>"); thought != std::string_view::npos)
    reply.remove_prefix(thought);
  const Lines lines = split_lines(reply);
  const auto open =
      std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with("```"); });
  if (open == lines.end()) return std::nullopt;
  const std::string_view fence = open->substr(0, open->find_first_not_of('`'));
  std::string block;
  for (auto line = open + 1; line != lines.end() && trim(*line) != fence; ++line) {
    // A small model may close the block on its last line of code.
    const std::size_t glued = line->find(fence);
    const bool closes = glued != std::string_view::npos && trim(line->substr(glued)) == fence;
    block.append(closes ? line->substr(0, glued) : *line).push_back('\n');
    if (closes) break;
  }
  return block;
}

std::string replace_functions(std::string_view path, std::string_view text,
                              std::span<const Definition> targets, std::string_view block) {
  const Lines lines = split_lines(text);
  const Lines written = split_lines(block);
  const std::vector<Definition> functions = outer_functions(written);
  std::vector<Definition> in_order(targets.begin(), targets.end());
  std::ranges::sort(in_order, {}, &Definition::begin);
  std::string result;
  std::string new_code;
  std::size_t done = 0;
  for (const Definition& target : in_order) {
    const auto version = std::ranges::find(functions, target.name, &Definition::name);
    if (version == functions.end() || target.begin < done) continue;
    const std::string_view indentation = indentation_of(lines[target.begin]);
    std::string code = reindent(text_of(written, version->begin, version->end), indentation);
    if (is_stub(code)) continue;
    code = align_with_docstring(code);
    if (lines[target.begin].starts_with("export ") && !code.starts_with("export "))
      code.insert(0, "export ");
    for (const Definition& helper : functions)
      if (!defines(lines, helper.name) && has_word(code, helper.name) &&
          !has_word(new_code, helper.name))
        code.append(gap_in(path, indentation))
            .append(reindent(text_of(written, helper.begin, helper.end), indentation));
    result += text_of(lines, done, target.begin) + code;
    new_code += code;
    done = target.end;
  }
  if (new_code.empty()) return std::string(text);
  return with_needs(path, result + text_of(lines, done, lines.size()), written, new_code);
}

std::string add_functions(std::string_view path, std::string_view text,
                          const std::optional<Definition>& owner, std::string_view block) {
  const Lines lines = split_lines(text);
  const Lines written = split_lines(block);
  std::size_t at = lines.size();
  std::string indentation;
  if (owner) {
    at = trim(lines[owner->end - 1]).starts_with('}') ? owner->end - 1 : owner->end;
    indentation = fmt::format("{}{}", indentation_of(lines[owner->begin]),
                              language_of(path) == "python" ? "    " : "  ");
    for (const Definition& member : definitions_in(lines))
      if (member.begin > owner->begin && member.end <= owner->end) {
        indentation = indentation_of(lines[member.begin]);
        break;
      }
  } else {
    for (std::size_t line = lines.size(); line-- > 0;)
      if (lines[line].starts_with("if __name__") || lines[line].starts_with("module.exports ="))
        at = line;
  }
  while (at > 0 && trim(lines[at - 1]).empty()) --at;
  std::string rest = text_of(lines, at, lines.size());
  std::string head = text_of(lines, 0, at);
  std::string added;
  for (const Definition& one : outer_functions(written)) {
    if (defines(lines, one.name)) continue;
    std::string code = reindent(text_of(written, one.begin, one.end), indentation);
    if (language_of(path) == "javascript" && !owner)
      export_like_others(rest.empty() ? head : rest, code, one.name);
    added.append(gap_in(path, indentation)).append(code);
  }
  return added.empty() ? std::string(text) : with_needs(path, head + added + rest, written, added);
}

std::string replace_line(std::string_view text, std::size_t line, std::string_view with) {
  const Lines lines = split_lines(text);
  const std::string_view old = lines.at(line);
  std::string fresh(trim(with));
  if (fresh.ends_with(',')) fresh.pop_back();
  if (trim(old).ends_with(',')) fresh += ',';
  static const RE2 comment(R"((\s+(?:#|//) [^'"]*)$)");
  if (std::string remark;
      RE2::PartialMatch(trim(old), comment, &remark) && !RE2::PartialMatch(fresh, comment))
    fresh += remark;
  const auto start = static_cast<std::size_t>(old.data() - text.data());
  return fmt::format("{}{}{}{}", text.substr(0, start), indentation_of(old), fresh,
                     text.substr(start + old.size()));
}

std::string append_new_lines(std::string_view text, std::string_view block) {
  const Lines old = split_lines(text);
  const Lines lines = split_lines(block);
  const auto first = std::ranges::find_if(lines, [&](std::string_view line) {
    return !trim(line).empty() && std::ranges::count(old, line) == 0;
  });
  if (first == lines.end()) return std::string(text);
  const bool has_paragraphs = trim(text).contains("\n\n") && !text.ends_with("\n\n");
  const std::string added =
      text_of(lines, static_cast<std::size_t>(first - lines.begin()), lines.size());
  return fmt::format("{}{}{}\n", text_of(old, 0, old.size()), has_paragraphs ? "\n" : "",
                     added.substr(0, added.find_last_not_of('\n') + 1));
}

std::string with_comments_of(std::string_view old, std::string_view rewritten) {
  const Lines before = split_lines(old);
  Lines after = split_lines(rewritten);
  // Work backwards, so that a multi-line comment is restored line by line.
  for (std::size_t next = before.size(); next-- > 1;) {
    const std::string_view line = before[next - 1];
    if (!is_comment(line) || std::ranges::count(after, line) > 0 ||
        std::ranges::count(after, before[next]) != 1)
      continue;
    const auto place = std::ranges::find(after, before[next]);
    // If a comment is already there, assume that it is a rewording of this one.
    if (place == after.begin() || !is_comment(*std::prev(place))) after.insert(place, line);
  }
  return after.size() == split_lines(rewritten).size() ? std::string(rewritten)
                                                       : text_of(after, 0, after.size());
}

}  // namespace rein::harness
