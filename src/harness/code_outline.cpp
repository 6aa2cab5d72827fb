#include "harness/code_outline.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rein::harness {
namespace {

std::optional<Definition> header_in(std::string_view line) {
  static const RE2 type(R"(^\s*(?:(?:export|default|public|final|abstract) )*class (\w+))");
  static const RE2 keyword(R"(^\s*(?:(?:export|default|async|pub(?:\(\w+\))?|static|local) )*)"
                           R"((?:def (?:self\.)?|function\*? |fn |func (?:\(.*?\) )?)(\w+))");
  static const RE2 assigned(
      R"(^\s*(?:export )?(?:const |let |var |(?:module\.)?exports\.)(\w+) = (?:async )?(?:function\b|\(.*\).*=>|\w+ =>))");
  static const RE2 braced(
      R"(^\s*(?:[\w:<>*&\[\],]+\s+)*[*&]?(?:\w+::)*(\w+) ?\([^;"']*\)[^;=]*\{\s*$)");
  Definition found;
  found.is_class = RE2::PartialMatch(line, type, &found.name);
  if (found.is_class || RE2::PartialMatch(line, keyword, &found.name) ||
      RE2::PartialMatch(line, assigned, &found.name) ||
      (RE2::PartialMatch(line, braced, &found.name) &&
       !is_among(found.name, "if for while switch catch function return with")))
    return found;
  return std::nullopt;
}

std::size_t end_of(const Lines& lines, std::size_t header) {
  const std::size_t depth = indentation_of(lines[header]).size();
  std::size_t end = header + 1;
  bool in_string = false;
  for (std::size_t at = header + 1; at < lines.size(); ++at) {
    const std::string_view text = trim(lines[at]);
    const bool outer = !in_string && !text.empty() && indentation_of(lines[at]).size() <= depth;
    if (outer && (text[0] == '}' || text == "end")) return text.ends_with('{') ? end : at + 1;
    if (outer && text[0] != ')' && text[0] != '{') break;
    if (!text.empty()) end = at + 1;
    if (const auto quotes = text.find(R"(""")");
        quotes != text.npos && quotes == text.rfind(R"(""")"))
      in_string = !in_string;
  }
  return end;
}

std::string_view extension_of(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.contains('.') ? name.substr(name.rfind('.') + 1) : "";
}

}  // namespace

std::vector<Definition> definitions_in(const Lines& lines) {
  std::vector<Definition> all;
  for (std::size_t at = 0; at < lines.size(); ++at)
    if (auto found = lines[at].size() < 400 ? header_in(lines[at]) : std::nullopt) {
      found->begin = at;
      found->end = end_of(lines, at);
      all.push_back(std::move(*found));
    }
  return all;
}

std::optional<Definition> definition_at(const Lines& lines, std::size_t line) {
  std::optional<Definition> innermost;
  for (Definition& one : definitions_in(lines))
    if (one.begin <= line && line < one.end) innermost = std::move(one);
  return innermost;
}

std::string text_of(const Lines& lines, std::size_t begin, std::size_t end) {
  std::string text;
  for (std::size_t at = begin; at < std::min(end, lines.size()); ++at)
    text.append(lines[at]).push_back('\n');
  return text;
}

std::string_view indentation_of(std::string_view line) {
  return line.substr(0, line.find_first_not_of(" \t"));
}

std::size_t after_docstring(const Lines& lines, std::size_t at) {
  constexpr std::string_view quotes = R"(""")";
  if (at >= lines.size() || !trim(lines[at]).starts_with(quotes)) return at;
  if (trim(lines[at]).substr(quotes.size()).contains(quotes)) return at + 1;
  for (std::size_t line = at + 1; line < lines.size(); ++line)
    if (lines[line].contains(quotes)) return line + 1;
  return lines.size();
}

std::string reindent(std::string_view text, std::string_view indentation) {
  const std::string_view old = indentation_of(text);
  std::string shifted;
  for (const std::string_view line : split_lines(text)) {
    if (!trim(line).empty() && line.starts_with(old))
      shifted.append(indentation).append(line.substr(old.size()));
    else if (!trim(line).empty())
      shifted += line;
    shifted += '\n';
  }
  return shifted;
}

std::string language_of(std::string_view path) {
  constexpr auto languages = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"py", "python"},
       {"js mjs cjs jsx", "javascript"},
       {"ts tsx", "typescript"},
       {"sh bash", "bash"},
       {"rs", "rust"},
       {"rb", "ruby"},
       {"md", "markdown"},
       {"yml", "yaml"},
       {"h", "c"},
       {"hpp cc", "cpp"},
       {"cfg conf", "ini"},
       {"txt log", "text"}});
  std::string extension = lower(extension_of(path));
  if (extension.empty() || base_name(path).starts_with('.'))
    return base_name(path) == "Makefile" ? "makefile" : "text";
  for (const auto& [extensions, language] : languages)
    if (is_among(extension, extensions)) return std::string(language);
  return extension;
}

bool is_import(std::string_view line) {
  static const RE2 import(
      R"(^(import \S|from \S+ import |#include |use \w|(const|var|let) .*= require\())");
  return RE2::PartialMatch(line, import);
}

bool is_comment(std::string_view line) {
  static const RE2 comment(R"(^\s*(#|;|//|/\*|\* |\*/))");
  return RE2::PartialMatch(line, comment);
}

bool is_source(std::string_view path) {
  return is_among(language_of(path),
                  "python javascript typescript bash rust ruby go c cpp java kt php lua swift");
}

bool is_test(std::string_view path) {
  static const RE2 test(
      R"((^|/)(tests?|__tests__|spec)/|(^|/)(tests?[_.]|conftest)[^/]*$|[._](test|spec)\.\w+$)");
  return RE2::PartialMatch(path, test);
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view stem_of(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.substr(0, name.find('.', 1));
}

std::string python_module(std::string_view path) {
  if (path.starts_with("src/")) path.remove_prefix(4);
  path.remove_suffix(path.ends_with("/__init__.py") ? 12 : path.ends_with(".py") ? 3 : 0);
  return replace_all(path, "/", ".");
}

}  // namespace rein::harness
