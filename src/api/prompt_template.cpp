#include "api/prompt_template.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/code_fences.hpp"
#include "base/limits.hpp"
#include "base/markdown_spans.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

using markdown::SourceSpan;

constexpr std::size_t most_template_calls = 64;

std::vector<std::string> argument_words(std::string_view arguments) {
  static const RE2 word(R"re("([^"]*)"|'([^']*)'(?:\s|$)|(\S+))re");
  std::vector<std::string> words;
  re2::StringPiece rest(arguments);
  for (std::string doubled, single, bare;
       RE2::FindAndConsume(&rest, word, &doubled, &single, &bare);)
    words.push_back(doubled.append(single).append(bare));
  return words;
}

/// Follows the quotes of the awk programs that prose shows.
struct AwkQuotes {
  char open = 0;
  bool in_awk = false;

  void pass(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (c == '\n' && open != '\'') *this = {};
      if (!in_awk) in_awk = text.substr(at).starts_with("awk ");
      if (!in_awk) continue;
      if (c == '\\' && open != '\'')
        ++at;
      else if (c == open)
        open = 0;
      else if (open == 0 && (c == '\'' || c == '"') &&
               (at == 0 || text[at - 1] < 'a'))  // Not an apostrophe.
        open = c;
      else if (open == 0 && (c == '|' || c == ';'))
        in_awk = false;
    }
  }
};

/// Follows a command as it is written out, to spell an argument so that the shell reads it as text.
class ShellPlace {
 public:
  /// Reads what has been added to `line` since the last call.
  void advance(std::string_view line) {
    while (at_ < line.size()) at_ += step(line.substr(at_), at_ == 0 ? '\n' : line[at_ - 1]);
    at_ = line.size();
  }

  [[nodiscard]] bool is_bare() const { return is_any(Kind::group, Kind::backticks); }
  [[nodiscard]] bool in_single_quotes() const { return open_.back() == Kind::single; }
  [[nodiscard]] bool is_literal() const { return is_any(Kind::single, Kind::literal_document); }

  void append(std::string& line, const std::vector<std::string>& words) {
    // The dollar sign of `$$1` must not start an expansion with the argument.
    if (!is_literal() && line.ends_with('$') && !line.ends_with("\\$"))
      line.insert(line.size() - 1, "\\");
    std::string text = spell(words);
    if (in_backticks_) text = escaped(text, "\\`$");
    if (!delimiter_.empty()) {
      text = replace_all(text, delimiter_ + "\n", delimiter_ + " \n");
      if (text.ends_with(delimiter_)) text += ' ';
    }
    line += text;
    at_ = line.size();
  }

 private:
  enum class Kind {
    group,
    backticks,
    single,
    ansi,  ///< $'...'
    doubled,
    parameter,
    arithmetic,
    comment,
    document,
    literal_document,
  };

  [[nodiscard]] bool is_any(Kind one, Kind other) const {
    return open_.back() == one || open_.back() == other;
  }

  static std::string escaped(std::string_view text, std::string_view special) {
    std::string out;
    for (const char c : text) {
      if (special.contains(c)) out += '\\';
      out += c;
    }
    return out;
  }

  [[nodiscard]] std::string spell(std::vector<std::string> words) const {
    std::string text = join(words, " ");
    switch (open_.back()) {
      case Kind::single:
        return replace_all(text, "'", "'\\''");
      case Kind::ansi:
        return escaped(text, "\\'");
      case Kind::doubled:
        return escaped(text, "\\\"$`");
      case Kind::parameter:
        return fmt::format("\"{}\"", escaped(text, "\\\"$`"));
      // No quotes keep arithmetic from running a substitution, so anything else is made an error.
      case Kind::arithmetic:
        return parse_integer(text) ? text : "not a number";
      case Kind::comment:
        return replace_all(text, "\n", " ");
      case Kind::document:
        return escaped(text, "\\$`");
      case Kind::literal_document:
        return text;
      case Kind::group:
      case Kind::backticks:
        break;
    }
    for (std::string& word : words) word = shell::quote(word);
    return join(words, " ");
  }

  std::size_t enter(Kind kind, std::size_t size) {
    open_.push_back(kind);
    return size;
  }

  std::size_t leave(std::size_t size) {
    if (open_.size() > 1) open_.pop_back();
    return size;
  }

  /// Returns the number of bytes that it has read. `last` is the byte before `rest`.
  std::size_t step(std::string_view rest, char last) {
    const Kind kind = open_.back();
    const char c = rest.front();
    if (kind == Kind::comment) return c == '\n' ? leave(0) : 1;
    if (kind == Kind::single) return c == '\'' ? leave(1) : 1;
    if (last == '\n' && is_any(Kind::document, Kind::literal_document) &&
        trim(rest.substr(0, rest.find('\n'))) == delimiter_)
      return leave(std::exchange(delimiter_, {}).size());
    if (kind == Kind::literal_document) return 1;
    if (c == '\\') return 2;
    if (kind == Kind::ansi) return c == '\'' ? leave(1) : 1;
    if (c == '`') {
      in_backticks_ = kind != Kind::backticks;
      return in_backticks_ ? enter(Kind::backticks, 1) : leave(1);
    }
    if (rest.starts_with("$((")) return enter(Kind::arithmetic, 2);
    if (rest.starts_with("$(")) return enter(Kind::group, 2);
    if (rest.starts_with("${")) return enter(Kind::parameter, 2);
    if (kind == Kind::document) return 1;
    if (c == '"') return kind == Kind::doubled ? leave(1) : enter(Kind::doubled, 1);
    if (kind == Kind::doubled) return 1;
    if (kind == Kind::parameter) return c == '}' ? leave(1) : 1;
    if (c == '(')
      return enter(
          rest.starts_with("((") || kind == Kind::arithmetic ? Kind::arithmetic : Kind::group, 1);
    if (c == ')') return kind == Kind::backticks ? 1 : leave(1);
    return kind == Kind::arithmetic ? 1 : step_outside_quotes(rest, last);
  }

  std::size_t step_outside_quotes(std::string_view rest, char last) {
    static const RE2 document(R"(<<-?[ \t]*(['"\\]?)([\w.-]+)['"]?)");
    const char c = rest.front();
    if (c == '\'') return enter(last == '$' ? Kind::ansi : Kind::single, 1);
    if (c == '#' && std::string_view(" \t\n;").contains(last)) return enter(Kind::comment, 1);
    if (c == '\n' && next_line_) return enter(*std::exchange(next_line_, std::nullopt), 1);
    re2::StringPiece after(rest);
    if (std::string quote;
        c == '<' && last != '<' && RE2::Consume(&after, document, &quote, &delimiter_)) {
      next_line_ = quote.empty() ? Kind::document : Kind::literal_document;
      return rest.size() - after.size();
    }
    return 1;
  }

  std::vector<Kind> open_{Kind::group};
  std::optional<Kind> next_line_;  ///< The here-document that starts there.
  std::string delimiter_;
  bool in_backticks_ = false;
  std::size_t at_ = 0;
};

class TemplateFiller {
 public:
  TemplateFiller(const Skill& skill, std::string_view arguments)
      : skill_(skill), arguments_(arguments), words_(argument_words(arguments)) {}

  FilledTemplate fill() {
    const std::vector<SourceSpan> spans = markdown::spans_of(skill_.body);
    // Claude Code has counted both from 1 and from 0, and files of both kinds are in use.
    static const RE2 zero(R"((?:^|[^\\])\$0(?:$|[^\w.]|\.(?:$|\D)))");
    const bool has_zero = std::ranges::any_of(spans, [](const SourceSpan& span) {
      return span.text.contains("$0") && RE2::PartialMatch(span.text, zero) &&
             (span.kind == SourceSpan::Kind::code ? span.text == "`$0`"
                                                  : !span.text.contains("awk "));
    });
    first_ = has_zero || skill_.body.contains("$ARGUMENTS[") ? 0 : 1;

    FilledTemplate filled{.parts = {{skill_.heading()}}, .folder = skill_.folder};
    for (const SourceSpan& span : spans) {
      const bool is_command = span.kind == SourceSpan::Kind::command;
      filled.parts.push_back({substitute(span.text, is_command), is_command});
      if (span.kind != SourceSpan::Kind::prose) continue;
      for (const std::string& mention : markdown::mentions_in(span.text))
        filled.mentions.push_back(substitute(mention, false));
    }
    if (!took_arguments_ && !arguments_.empty())
      filled.parts.push_back({fmt::format("\n\n{}", arguments_)});
    return filled;
  }

 private:
  using Words = std::vector<std::string>;

  std::string substitute(std::string_view text, bool is_command) {
    static const RE2 slot(R"(\$(ARGUMENTS\[\d+\]|ARGUMENTS|\d+(?:\.\d+)?\w*|\{\w+\}|\w+))");
    std::string out;
    AwkQuotes awk;
    ShellPlace place;
    re2::StringPiece rest(text);
    for (std::string name;
         size_ < limits::piped_input && RE2::FindAndConsume(&rest, slot, &name);) {
      const std::string_view before = text.substr(0, text.size() - rest.size() - name.size() - 1);
      text = std::string_view(rest);
      out += before;
      if (is_command)
        place.advance(out);
      else
        awk.pass(before);
      if (before.ends_with('\\') && is_slot(name)) {
        // The shell needs the backslash itself, unless quotes already keep the dollar sign.
        if (!is_command || place.is_literal()) out.pop_back();
        out += "$" + name;
      } else if (const auto value = value_of(name, place.in_single_quotes() || awk.open == '\'')) {
        const bool is_all = name == "ARGUMENTS" && (!is_command || !place.is_bare());
        const Words words = is_all ? Words{std::string(arguments_)} : *value;
        const std::size_t size_before = out.size();
        if (is_command)
          place.append(out, words);
        else
          out += join(words, " ");
        size_ += out.size() - size_before;
      } else {
        out += "$" + name;
      }
    }
    return out.append(text);
  }

  [[nodiscard]] bool is_slot(const std::string& name) const {
    return name.starts_with("ARGUMENTS") || (name[0] >= '0' && name[0] <= '9') ||
           std::ranges::count(skill_.argument_names, name) > 0;
  }

  /// Returns nullopt if the text stays as it is. In single quotes, `$2` is a program's own.
  std::optional<Words> value_of(const std::string& name, bool in_single_quotes) {
    if (name.starts_with('{')) {
      const auto found = skill_.variables.find(name.substr(1, name.size() - 2));
      return found == skill_.variables.end() ? std::nullopt : std::optional(Words{found->second});
    }
    std::optional<Words> value;
    const auto word = [&](std::int64_t index) {
      if (index >= 0 && index < std::ssize(words_))
        value = Words{words_[static_cast<std::size_t>(index)]};
    };
    const auto named = std::ranges::find(skill_.argument_names, name);
    if (name == "ARGUMENTS") {
      value = words_;
    } else if (name.starts_with("ARGUMENTS[")) {
      word(parse_integer(name.substr(10, name.size() - 11)).value_or(-1));
    } else if (named != skill_.argument_names.end()) {
      value.emplace();
      word(named - skill_.argument_names.begin());
    } else if (!in_single_quotes) {
      word(parse_integer(name).value_or(-1) - first_);
    }
    took_arguments_ = took_arguments_ || value.has_value();
    return value;
  }

  const Skill& skill_;
  std::string_view arguments_;
  Words words_;
  std::int64_t first_ = 1;  ///< The number of the first argument.
  std::size_t size_ = 0;    ///< Of all that has been filled in.
  bool took_arguments_ = false;
};

/// Returns the path that a mention names, or nullopt for a word such as `@alice`. A hidden path is
/// returned, so that the gate says why it cannot be read.
std::optional<std::string> mentioned_file(const std::string& mention, const std::string& folder,
                                          const TemplateTools& tools) {
  if (mention.empty()) return std::nullopt;
  std::vector<std::string> spellings{mention};
  if (!folder.empty() && !mention.starts_with('/'))
    spellings.push_back(fmt::format("{}/{}", folder, mention));
  for (const std::string& spelled : spellings)
    if (const auto path = tools.workspace.resolve(spelled);
        path && (tools.workspace.stat(*path) || tools.hides(*path)))
      return spelled;
  return std::nullopt;
}

}  // namespace

bool FilledTemplate::needs_tools() const {
  return !mentions.empty() || std::ranges::any_of(parts, &Part::is_command);
}

FilledTemplate fill_template(const Skill& skill, std::string_view arguments) {
  return TemplateFiller(skill, arguments).fill();
}

Result<command::Prompt> render_template(const FilledTemplate& filled, const TemplateTools& tools,
                                        const std::stop_token& stop) {
  std::set<std::string> seen;
  std::vector<std::string> files;
  for (const std::string& mention : filled.mentions) {
    if (stop.stop_requested()) return cancelled();
    if (files.size() > most_template_calls || !seen.insert(mention).second) continue;
    if (auto path = mentioned_file(mention, filled.folder, tools))
      files.push_back(std::move(*path));
  }
  const auto commands = static_cast<std::size_t>(
      std::ranges::count(filled.parts, true, &FilledTemplate::Part::is_command));
  if (commands + files.size() > most_template_calls)
    return misuse(fmt::format("its commands and files are over the limit of {} together",
                              most_template_calls),
                  "Put the commands into a script, or name fewer files.");

  const auto call = [&](const char* tool, const char* key, const std::string& value) {
    return tools.call({.name = tool, .arguments = json::dump(json::Object{{key, value}})}, stop);
  };
  command::Prompt prompt;
  for (const FilledTemplate::Part& part : filled.parts) {
    if (stop.stop_requested()) return cancelled();
    if (!part.is_command) {
      prompt.text += part.text;
      continue;
    }
    const auto result = call("bash", "command", part.text);
    if (result->status != Status::completed)
      prompt.text += fmt::format("[`{}`: {}] ", excerpt(part.text, 200), name_of(result->status));
    prompt.text += result->text.substr(0, result->text.find_last_not_of('\n') + 1);
  }
  for (const std::string& path : files) {
    if (stop.stop_requested()) return cancelled();
    const auto result = call("read", "path", path);
    prompt.text += fmt::format("\n\n@{}:\n{}", path, trim(fenced(result->text)));
    prompt.images.insert(prompt.images.end(), result->images.begin(), result->images.end());
  }
  if (stop.stop_requested()) return cancelled();
  return prompt;
}

}  // namespace rein
