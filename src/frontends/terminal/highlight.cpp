#include "frontends/terminal/highlight.hpp"

#include <algorithm>
#include <array>

#include "base/term/text_width.hpp"
#include "base/text.hpp"

namespace rein::terminal {

struct Highlighter::Language {
  std::string_view names;
  std::string_view comment;
  std::string_view quotes;
  std::string_view keywords;
  bool ignores_case = false;
};

namespace {

using Language = Highlighter::Language;

constexpr TextStyle keyword{term::Colour::magenta};
constexpr TextStyle literal{term::Colour::green};
constexpr TextStyle number{term::Colour::cyan};
constexpr TextStyle function{term::Colour::blue};

constexpr Language patch{"diff patch"};
constexpr auto languages = std::to_array<Language>({
    {"c h cc cpp c++ cxx hpp java kotlin kt cs csharp swift php scala dart zig", "//", "\"'",
     "auto bool break case catch char class const constexpr continue default delete do double else "
     "enum extends extern false final float for fun func function if implements import include int "
     "interface let long namespace new null nullptr override package private protected public "
     "return static struct switch template this throw true try typedef typename unsigned using val "
     "var virtual void while"},
    {"js jsx mjs javascript ts tsx typescript", "//", "\"'`",
     "as async await break case catch class const continue default delete else enum export extends "
     "false finally for from function if import in instanceof interface let new null of return "
     "static switch this throw true try type typeof undefined var while yield"},
    {"go golang", "//", "\"'`",
     "break case chan const continue default defer else false for func go if import interface map "
     "nil package range return select struct switch true type var"},
    {"rs rust", "//", "\"",
     "as async await break const continue crate dyn else enum false fn for if impl in let loop "
     "match mod move mut pub ref return self Self static struct trait true type unsafe use where "
     "while"},
    {"py python python3", "#", "\"'",
     "and as assert async await break class continue def del elif else except False finally for "
     "from global if import in is lambda None not or pass raise return True try while with yield"},
    {"rb ruby", "#", "\"'",
     "begin class def do else elsif end ensure false if module nil require rescue return self true "
     "unless when while yield"},
    {"sh bash zsh shell console dockerfile make makefile", "#", "\"'",
     "case do done elif else esac export fi for function if in local return then until while"},
    {"json jsonc jsonl", "//", "\"", "true false null"},
    {"yaml yml toml ini", "#", "\"", "true false null"},
    {"sql", "--", "\"'",
     "and as by create delete drop from group having in index insert into join left limit not null "
     "on or order select set table update values where with",
     true},
    {"lua", "--", "\"'",
     "and do else elseif end false for function if in local nil not or return then true while"},
});

bool is_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

/// Returns the length of `text` up to and including `closer`, or nullopt if it has no `closer`.
std::optional<std::size_t> closing(std::string_view text, std::string_view closer) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with(closer)) return at + closer.size();
    if (text[at] == '\\' && closer != "*/") ++at;
  }
  return std::nullopt;
}

}  // namespace

Highlighter::Highlighter(std::string_view language) : language_(nullptr) {
  const std::string name = lower(language);
  if (is_among(name, patch.names)) language_ = &patch;
  for (const Language& one : languages)
    if (is_among(name, one.names)) language_ = &one;
}

std::string_view Highlighter::take_token(std::string_view text, bool after_space, TextStyle& look) {
  const Language& language = *language_;
  std::size_t opener = 0;
  for (const std::string_view mark : {"/*", "\"\"\"", "'''", "`"}) {
    const bool opens = mark == "/*" ? language.comment == "//" : language.quotes.contains(mark[0]);
    if (!closer_.empty() || !opens || !text.starts_with(mark)) continue;
    opener = mark.size();
    closer_ = mark == "/*" ? "*/" : mark;
    open_look_ = mark == "/*" ? look::quiet : literal;
  }
  if (!closer_.empty()) {
    look = open_look_;
    const auto size = closing(text.substr(opener), closer_);
    if (size) closer_ = {};
    return size ? text.substr(0, opener + *size) : text;
  }
  if (text.starts_with(language.comment) && (after_space || language.comment != "#")) {
    look = look::quiet;
    return text;
  }
  if (language.quotes.contains(text[0]))
    if (const auto size = closing(text.substr(1), text.substr(0, 1))) {
      look = literal;
      return text.substr(0, 1 + *size);
    }
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_word));
  if (word.empty()) return text.substr(0, term::first_glyph(text).bytes);
  if (word[0] >= '0' && word[0] <= '9')
    look = number;
  else if (is_among(language.ignores_case ? lower(word) : std::string(word), language.keywords))
    look = keyword;
  else if (text.substr(word.size()).starts_with('('))
    look = function;
  return word;
}

Line Highlighter::line(std::string_view text) {
  constexpr std::size_t longest = 2000;  // Longer lines are data, and not worth highlighting.
  if (language_ == &patch) return diff_line(text);
  if (language_ == nullptr || text.size() > longest) return Line(text);
  Line line;
  for (bool after_space = true; !text.empty();) {
    TextStyle look;
    const std::string_view token = take_token(text, after_space, look);
    line.add(token, look);
    after_space = token == " " || token == "\t";
    text.remove_prefix(token.size());
  }
  return line;
}

Line diff_line(std::string_view text) {
  if (text.starts_with("diff ")) return Line(text, look::strong);
  if (text.starts_with("@@")) return Line(text, look::accent);
  if (text.starts_with('+')) return Line(text, look::good);
  return Line(text, text.starts_with('-') ? look::bad : TextStyle());
}

}  // namespace rein::terminal
