#include "base/shell/parse.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace rein::shell {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t deepest = 32;
constexpr std::string_view separators = " \t\n;&|<>()";

/// Decodes the escapes of $'...', which could otherwise hide a program's name.
std::string unescape(std::string_view text) {
  static const RE2 hex(
      "(?:x([[:xdigit:]]{1,2})|u([[:xdigit:]]{1,4})|U([[:xdigit:]]{1,8})|([0-7]{1,3}))");
  constexpr std::string_view letters = "abefnrtv";
  constexpr std::string_view meanings = "\a\b\x1b\f\n\r\t\v";
  std::string out;
  for (re2::StringPiece rest(text); !rest.empty();) {
    const char c = rest[0];
    rest.remove_prefix(1);
    std::array<std::string, 4> digits;
    if (c != '\\' || rest.empty()) {
      out += c;
    } else if (RE2::Consume(&rest, hex, digits.data(), &digits[1], &digits[2], &digits[3])) {
      out += static_cast<char>(std::stoul(join(digits, ""), nullptr, digits[3].empty() ? 16 : 8));
    } else {
      out += letters.contains(rest[0]) ? meanings[letters.find(rest[0])] : rest[0];
      rest.remove_prefix(1);
    }
  }
  return out.substr(0, out.find('\0'));
}

class ShellParser {
 public:
  ShellParser(std::string_view line, Script& script, std::size_t& pipelines, std::size_t depth)
      : rest_(line), script_(script), pipelines_(pipelines), depth_(depth) {}

  /// Reads to the end or, if `nested`, to the parenthesis that closes a substitution.
  void list(bool nested) {
    if (depth_ > deepest) return give_up();
    begin_pipeline();
    std::size_t groups = 0;
    while (skip_blanks(), !rest_.empty()) {
      if (rest_[0] == ')' && groups == 0 && cases_ == 0) {
        if (!nested) return give_up();
        rest_.remove_prefix(1);
        return end_command();
      }
      if (!redirect() && !punctuation(groups)) word();
    }
    end_command();
    if (nested || groups > 0 || !here_documents_.empty()) script_.broken = true;
  }

 private:
  struct HereDocument {
    std::string end;
    bool expands;
    bool strips_tabs;
    std::size_t command;  ///< The command's index in the script, once the command has ended.
  };

  void give_up() {
    script_.broken = true;
    rest_ = {};
    end_command();
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view take_until(std::size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) continue;
    if (rest_.starts_with('#')) take_until(rest_.find('\n'));
  }

  void begin_pipeline() { pipeline_ = ++pipelines_; }

  void end_command() {
    Command done = std::exchange(current_, {});
    in_header_ = false;
    if (done.words.empty() && done.assignments.empty() && done.redirects.empty()) return;
    done.pipeline = pipeline_;
    done.depth = depth_;
    for (HereDocument& document : here_documents_)
      if (document.command == npos) document.command = script_.commands.size();
    script_.commands.push_back(std::move(done));
  }

  bool punctuation(std::size_t& groups) {
    if (rest_.starts_with("<(") || rest_.starts_with(">(")) return false;
    if (take("&&")) {
      // After a subshell there is no current command, and a `cd` inside the subshell has no effect.
      const bool after_command = !current_.words.empty() && !after_or_;
      end_command();
      begin_pipeline();
      current_.needs_previous = after_command;
    } else if (take("&")) {
      script_.detaches = true;
      after_or_ = false;
      end_command();
      begin_pipeline();
    } else if (rest_.starts_with("||") || take(";")) {
      after_or_ = take("||");
      end_command();
      begin_pipeline();
    } else if (take("|&") || take("|")) {
      end_command();
    } else if (take("\n")) {
      const bool continued = current_.words.empty();
      end_command();
      if (!continued) begin_pipeline();
      read_here_documents();
    } else if (take("((")) {
      Word ignored;
      arithmetic(ignored);
    } else if (!current_.assignments.empty() && current_.words.empty() && take("(")) {
      data_until(")");  // An array.
    } else if (take("(")) {
      // After a word, `(` defines a function; otherwise it opens a subshell.
      if (!current_.words.empty()) script_.intricate = true;
      end_command();
      ++groups;
    } else if (take(")")) {
      if (groups == 0) current_.words.clear();  // The words were a `case` pattern.
      groups -= groups > 0 ? 1 : 0;
      end_command();
    } else {
      return false;
    }
    return true;
  }

  bool redirect() {
    static const RE2 operator_(R"((?:\d+|\{\w+\})?(<<<|<<-|<<|&>>|&>|>>|>\||>&|<&|<>|>|<))");
    re2::StringPiece after(rest_);
    std::string sign;
    if (!RE2::Consume(&after, operator_, &sign) || (sign.size() == 1 && after.starts_with("(")))
      return false;
    rest_ = {after.data(), after.size()};
    skip_blanks();
    const std::string_view written = rest_;
    Word target = read_word();
    if (written.size() == rest_.size()) {
      script_.broken = true;
    } else if (sign == "<<<") {
      current_.here_texts.push_back(std::move(target.text));
    } else if (sign.starts_with("<<")) {
      const bool quoted = written.substr(0, written.size() - rest_.size()) != target.text;
      here_documents_.push_back({std::move(target.text), !quoted, sign == "<<-", npos});
    } else if (!sign.ends_with('&') || !RE2::FullMatch(target.text, R"(\d*-?)")) {
      current_.redirects.push_back({sign.contains('>'), std::move(target)});
    }
    return true;
  }

  void read_here_documents() {
    for (const HereDocument& document : std::exchange(here_documents_, {})) {
      std::string body;
      while (!rest_.empty()) {
        std::string_view line = take_until(rest_.find('\n'));
        take("\n");
        if (document.strips_tabs)
          line.remove_prefix(std::min(line.find_first_not_of('\t'), line.size()));
        if (line == document.end) break;
        body.append(line).append("\n");
      }
      if (Word ignored; document.expands)
        ShellParser(body, script_, pipelines_, depth_).expanding(ignored, false);
      if (document.command != npos)
        script_.commands[document.command].here_texts.push_back(std::move(body));
    }
  }

  void word() {
    static const RE2 assignment(R"(^[A-Za-z_]\w*(\[[^\]]*\])?\+?=)");
    const std::string_view written = rest_;
    Word read = read_word();
    if (written.size() == rest_.size()) return give_up();
    const std::string_view spelled = written.substr(0, written.size() - rest_.size());
    if (in_header_) {
      in_header_ = spelled != "do" && !(spelled == "in" && header_is_case_);
      if (in_header_ && !header_is_case_) loop_word(std::move(read));
    } else if (current_.words.empty() && spelled == "[[") {
      data_until("]]");
    } else if (current_.words.empty() && RE2::PartialMatch(spelled, assignment)) {
      current_.assignments.push_back(std::move(read));
    } else if (!current_.words.empty() || !keyword(spelled)) {
      current_.words.push_back(std::move(read));
    }
  }

  void loop_word(Word read) {
    if (loop_variable_.empty()) {
      loop_variable_ = std::move(read.text);
    } else if (read.text != "in") {
      read.text.insert(0, loop_variable_ + "=");
      current_.assignments.push_back(std::move(read));
    }
  }

  /// Skips words up to `end`. They are not commands, but substitutions among them are still parsed.
  void data_until(std::string_view end) {
    script_.intricate = true;
    while (skip_blanks(), !take(end)) {
      if (rest_.empty()) return give_up();
      const std::size_t before = rest_.size();
      read_word();
      if (rest_.size() == before) take_until(1);
    }
  }

  /// Reads an arithmetic expression, from just after `((` through `))`.
  void arithmetic(Word& word) {
    script_.intricate = true;
    if (++depth_ > deepest) give_up();
    for (int open = 0; !rest_.empty() && (open > 0 || rest_[0] != ')');) {
      open += static_cast<int>(rest_[0] == '(') - static_cast<int>(rest_[0] == ')');
      if (!expansion(word)) word.text += take_until(1);
    }
    --depth_;
    // Without `))`, bash would parse the text again as two nested subshells.
    if (!take("))")) give_up();
  }

  /// Handles `word` if it is a keyword. A keyword is not a command, but the next word starts one.
  bool keyword(std::string_view word) {
    if (is_among(word, "{ } ! if then elif else fi")) return true;
    if (!is_among(word, "while until do done for select case esac function coproc")) return false;
    script_.intricate = true;
    if (word == "coproc") script_.detaches = true;
    if (word == "case") ++cases_;
    if (word == "esac" && cases_ > 0) --cases_;
    header_is_case_ = word == "case";
    loop_variable_.clear();
    in_header_ = is_among(word, "for select case");
    if (word == "function") {
      skip_blanks();
      read_word();
    }
    return true;
  }

  Word read_word() {
    Word word;
    bool open_brace = false;
    while (!rest_.empty()) {
      const char c = rest_[0];
      if (take("<(") || take(">(")) {
        script_.detaches = true;  // The shell does not wait for a process substitution.
        substitution(word);
      } else if (separators.contains(c)) {
        break;
      } else if (take("\\")) {
        if (!take("\n")) word.text += take_until(1);
      } else if (take("'")) {
        word.text += take_until(rest_.find('\''));
        if (!take("'")) script_.broken = true;
      } else if (take("$'")) {
        word.text += unescape(take_escaped_until('\''));
      } else if (take("\"") || take("$\"")) {
        expanding(word, true);
      } else if (!expansion(word)) {
        word.glob = word.glob || c == '*' || c == '?' ||
                    (c == ']' && word.text.size() > 1 && word.text.contains('['));
        // {a,b} and {1..3} become several words.
        open_brace = open_brace || c == '{';
        word.dynamic = word.dynamic || (open_brace && c == '}' &&
                                        (word.text.contains(',') || word.text.contains("..")));
        word.text += take_until(1);
      }
    }
    return word;
  }

  std::string_view take_escaped_until(char end) {
    std::size_t at = 0;
    while (at < rest_.size() && rest_[at] != end) at += rest_[at] == '\\' ? 2 : 1;
    const std::string_view taken = take_until(at);
    if (!take({&end, 1})) script_.broken = true;
    return taken;
  }

  /// Reads text in which only expansions are special: inside double quotes, or a here-document.
  void expanding(Word& word, bool in_quotes) {
    while (!rest_.empty()) {
      if (in_quotes && take("\"")) return;
      if (take("\\\n") || expansion(word)) continue;
      if (rest_.size() > 1 && rest_[0] == '\\' && std::string_view("$`\"\\").contains(rest_[1]))
        take("\\");
      word.text += take_until(1);
    }
    if (in_quotes) script_.broken = true;
  }

  bool expansion(Word& word) {
    static const RE2 variable(R"(\$(?:[A-Za-z_]\w*|[0-9@*#?$!-]|\{\w+\}))");
    re2::StringPiece after(rest_);
    if (rest_[0] != '$' && rest_[0] != '`') return false;
    if (RE2::Consume(&after, variable)) {
      word.text += take_until(rest_.size() - after.size());
    } else if (take("$((")) {
      word.text += "$((";
      arithmetic(word);
      word.text += "))";
    } else if (take("$(")) {
      substitution(word);
    } else if (take("`")) {
      const std::string inside = replace_all(take_escaped_until('`'), "\\`", "`");
      ShellParser(inside, script_, pipelines_, depth_ + 1).list(false);
      word.text += "`" + inside + "`";
      script_.intricate = true;
    } else if (rest_.starts_with("${") || rest_.starts_with("$[")) {
      parameter(word);
    } else {
      return false;
    }
    word.dynamic = true;
    return true;
  }

  /// Reads ${name:-word} and similar forms, in which `word` may contain anything.
  void parameter(Word& word) {
    const char close = rest_[1] == '{' ? '}' : ']';
    word.text += take_until(2);
    script_.intricate = true;
    if (++depth_ > deepest) give_up();
    while (!rest_.empty() && rest_[0] != close) {
      // The meaning of a single quote here depends on the enclosing quotes.
      if (rest_[0] == '\'') script_.broken = true;
      if (take("\""))
        expanding(word, true);
      else if (!expansion(word))
        word.text += take_until(rest_[0] == '\\' ? 2 : 1);
    }
    --depth_;
    if (rest_.empty()) script_.broken = true;
    word.text += take_until(1);
  }

  void substitution(Word& word) {
    ShellParser inner(rest_, script_, pipelines_, depth_ + 1);
    inner.list(true);
    word.text.append("$(").append(take_until(rest_.size() - inner.rest_.size()));
    word.dynamic = script_.intricate = true;
  }

  std::string_view rest_;
  Script& script_;
  std::size_t& pipelines_;
  std::size_t depth_;
  std::size_t pipeline_ = 0;
  Command current_;
  std::vector<HereDocument> here_documents_;
  std::size_t cases_ = 0;
  bool in_header_ = false;  ///< True while reading the words after `for` or `case`.
  bool header_is_case_ = false;
  bool after_or_ = false;
  std::string loop_variable_;
};

}  // namespace

std::string quote(std::string_view text) {
  static const RE2 plain(R"([\w@%+=:,./-]+)");
  return RE2::FullMatch(text, plain) ? std::string(text)
                                     : "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string Command::text() const {
  std::vector<std::string> spelled;
  spelled.reserve(words.size());
  for (const Word& word : words) {
    // A quoted `|` or `*` must not read back as a pipe or a glob.
    const bool special = word.text.find_first_of(" \t\n'\"\\|&;<>()#") != npos ||
                         (!word.glob && word.text.find_first_of("*?") != npos) ||
                         (!word.dynamic && word.text.find_first_of("$`") != npos);
    const bool one_word = !word.text.empty() && !special;
    spelled.push_back(one_word ? word.text : quote(word.text));
  }
  return join(spelled, " ");
}

Script parse(std::string_view line) {
  Script script;
  std::size_t pipelines = 0;
  ShellParser(line, script, pipelines, 0).list(false);
  return script;
}

}  // namespace rein::shell
