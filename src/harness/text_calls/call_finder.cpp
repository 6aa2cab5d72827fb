#include "harness/text_calls/call_finder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "harness/text_calls/tool_aliases.hpp"

namespace rein::text_calls {
namespace {

/// Consecutive calls, with their wrapper tags.
struct Block {
  TextCursor after;
  WrittenCalls calls;
  bool tagged = false;
  bool broken = false;  ///< A wrapper was opened, but no complete call followed.
};

Block read_block(TextCursor at, bool wrapped) {
  Block block{.after = at};
  while (true) {
    bool opened = false;
    while (take_opening(at)) opened = wrapped = block.tagged = true;
    const bool fenced = opened && (at.take("```json") || at.take("```"));
    const auto form = take_calls(at, wrapped ? Form::wrapped : Form::marked, block.calls);
    if (!form) {
      block.broken = opened || starts_marked(at.rest);
      return block;
    }
    block.tagged = block.tagged || form == Form::marked;
    if (fenced) at.take("```");
    block.after = at;
    for (; take_closing(at); block.after = at) wrapped = false;
    if (!at.take(",")) at.take(";");
  }
}

/// Reads bare or fenced blocks that run to the end of the reply. If they stop earlier, returns
/// nullopt and leaves `at` where they stop.
std::optional<WrittenCalls> read_ending(TextCursor& at) {
  static const RE2 fence(R"((?i)(`{3,})(json[c5]?|xml|te?xt|tool\w*|function\w*|)[ \t]*\r?\n)");
  WrittenCalls calls;
  for (at.skip_space(); !at.rest.empty(); at.skip_space()) {
    std::string ticks;
    std::string language;
    at.take(fence, &ticks, &language);
    Block block = read_block(at, language.starts_with("tool"));
    at = block.after;
    if (block.calls.empty() || block.broken || !(at.take(ticks) || at.rest.empty()))
      return std::nullopt;
    std::ranges::move(block.calls, std::back_inserter(calls));
  }
  return calls;
}

class Scanner {
 public:
  Scanner(std::string_view text, std::span<const ToolSpec> tools)
      : text_(text), tools_(tools), at_{text} {}

  Recovered run() {
    while (!at_.rest.empty() && found_.problem.empty())
      if (!reasoning() && !quotation() && !calls() && !code() && !data()) keep(1);
    if (!found_.problem.empty()) found_.calls.clear();
    if (found_.prose.size() != text_.size()) found_.prose = std::string(trim(found_.prose));
    return std::move(found_);
  }

 private:
  void keep(std::size_t size) {
    for (const char c : at_.rest.substr(0, size)) {
      line_blank_ = c == '\n' || (line_blank_ && (c == ' ' || c == '\t'));
      quoted_ = c != '\n' && quoted_ != (c == '"');
      found_.prose += c;
    }
    at_.rest.remove_prefix(std::min(size, at_.rest.size()));
  }

  void move_to(TextCursor next) {
    at_ = next;
    line_blank_ = true;
    quoted_ = false;
  }

  bool reasoning() {
    static const RE2 opening(
        R"(<(think|thinking|reasoning|seed:think)>|(\[THINK\])|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>)");
    static const RE2 answer(
        R"((?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|<\|(?:return|im_end|eot_id)\|>\s*$)");
    if (!at_.rest.starts_with('<') && !at_.rest.starts_with('[')) return false;
    TextCursor next = at_;
    std::string tag;
    std::string bracket;
    if (static const RE2 lone_end(R"(</think>[ \t]*(\r?\n|<|\z))");
        (line_blank_ || TextCursor(at_).take(lone_end)) && next.take("</think>")) {
      found_.reasoning += trim(std::exchange(found_.prose, {}));
      found_.calls.clear();
    } else if (line_blank_ && next.take(opening, &tag, &bracket)) {
      const std::string end = !tag.empty()      ? "</" + tag + ">"
                              : bracket.empty() ? "<|end|>"
                                                : "[/THINK]";
      const auto thought = next.until(end);
      found_.reasoning += trim(thought ? *thought : std::exchange(next.rest, {}));
    } else if (!next.take(answer)) {
      return false;
    }
    move_to(next);
    return true;
  }

  bool quotation() {
    if (!line_blank_ || !at_.rest.starts_with('>')) return false;
    keep(at_.rest.find('\n'));
    return true;
  }

  [[nodiscard]] bool is_example(bool tagged) const {
    static const RE2 cue(
        R"((?i)\b(for (example|instance)|e\.g\.|example\b|such as|like (this|so)\b|would (be|look|use|call|send)|)"
        R"(do not run|don't run|format\b)[^\n]{0,80}:$)");
    // These phrases also precede real calls, but those are tagged, so they apply only to untagged
    // ones.
    static const RE2 report(
        R"((?i)\b(contains|holds|reads|says|prints|writes|returns)( this| the following)?:$)");
    const std::string_view all = found_.prose;
    const std::string_view last =
        trim(all.substr(all.size() - std::min<std::size_t>(all.size(), 200)));
    const bool indented = all.ends_with("\n\n    ") && found_.calls.empty();
    return showing_ || indented || RE2::PartialMatch(last, cue) ||
           (!tagged && RE2::PartialMatch(last, report));
  }

  bool calls() {
    const char c = at_.rest[0];
    if (at_.rest.size() > prose_until_) return false;
    const bool after_colon = found_.prose.ends_with(": ") && c == '{';
    if (quoted_ || std::isspace(static_cast<unsigned char>(c)) != 0 ||
        (!line_blank_ && !after_colon && c != '<' && c != '['))
      return false;
    Block block = read_block(at_, false);
    if (block.broken) return broken(block);
    const std::string_view rest_of_line = block.after.rest.substr(0, block.after.rest.find('\n'));
    if (block.tagged && !line_blank_ && !trim(rest_of_line).empty())
      return false;  // The tag is part of a sentence.
    if (!block.tagged) {
      TextCursor reached = at_;
      auto ending = line_blank_ || after_colon ? read_ending(reached) : std::nullopt;
      if (!ending) {
        if (!block.calls.empty() || c == '`') prose_until_ = reached.rest.size();
        return cut_json();
      }
      block = {.calls = std::move(*ending)};
    }
    if (is_example(block.tagged)) {
      showing_ = true;
      keep(at_.rest.size() - block.after.rest.size());
      return true;
    }
    std::vector<ToolCall> calls;
    for (const WrittenCall& written : block.calls) {
      auto call = in_own_terms(written, tools_);
      if (!call && !block.tagged) return false;
      if (!call)
        found_.problem = fmt::format("there is no tool called `{}`", excerpt(written.name, 60));
      if (call) calls.push_back(std::move(*call));
    }
    std::ranges::move(calls, std::back_inserter(found_.calls));
    move_to(block.after);
    return true;
  }

  /// Reports a malformed call, unless the tag is only mentioned in a sentence or drafted in
  /// reasoning.
  bool broken(const Block& block) {
    TextCursor next = at_;
    while (take_opening(next)) continue;
    const bool common_tag = at_.rest.starts_with("<tools>");
    const bool attempt = !block.calls.empty() || next.take("{") || next.take("[") ||
                         (!common_tag && (line_blank_ || next.take("<")));
    if (!attempt || is_example(true)) return false;
    if (const auto end = at_.rest.find("</think>"); end != std::string_view::npos)
      keep(end);
    else
      found_.problem = "the tool call is cut short, or not well formed";
    return true;
  }

  bool cut_json() {
    static const RE2 start(
        R"((?:```(?:json)?\s*)?\[?\s*\{\s*["']name["']\s*:\s*["'](\w+)["']\s*,\s*["'](?:arguments|parameters)["'])");
    std::string name;
    TextCursor value = at_;
    if (!line_blank_ || !TextCursor(at_).take(start, &name) || !in_own_terms({name}, tools_))
      return false;
    if (!value.take("```json")) value.take("```");
    if (value.value() || is_example(false)) return false;
    found_.problem = "the tool call is cut short, or not well formed";
    return true;
  }

  bool code() {
    const char mark = at_.rest[0];
    const std::string_view run =
        at_.rest.substr(0, at_.rest.find_first_not_of(mark == '`' ? '`' : '~'));
    const bool fence = line_blank_ && run.size() >= 3;
    if (mark != '`' && !fence) return false;
    const auto end = at_.rest.find(fence ? "\n" + std::string(run) : std::string(run), run.size());
    // An unclosed fence runs to the end of the text, and an unclosed backtick to the end of its
    // paragraph.
    const auto limit = fence ? std::string_view::npos : at_.rest.substr(0, end).find("\n\n");
    keep(std::min(limit, end == std::string_view::npos ? end : end + run.size() + (fence ? 1 : 0)));
    return true;
  }

  bool data() {
    TextCursor next = at_;
    if ((at_.rest[0] != '{' && at_.rest[0] != '[') || !next.value()) return false;
    keep(at_.rest.size() - next.rest.size());
    return true;
  }

  std::string_view text_;
  std::span<const ToolSpec> tools_;
  TextCursor at_;
  Recovered found_;
  std::size_t prose_until_ =
      /// Bytes of text left after the last run of apparent calls, if that run proved to be prose.
      /// Those calls are not parsed again.
      SIZE_MAX;
  bool showing_ = false;  ///< After one example, the calls that follow are examples too.
  bool line_blank_ = true;
  bool quoted_ = false;
};

}  // namespace

Recovered recover(std::string_view text, std::span<const ToolSpec> tools) {
  return Scanner(text, tools).run();
}

std::size_t first_possible_call(std::string_view text, std::size_t from) {
  // Each alternative ending in \z matches a prefix that the next chunk may complete. \xEF is the
  // first byte of DeepSeek's full-width bar.
  static const RE2 doubt(
      R"((?im)<[|\xEF]|</?(\w+:)?(tool|function|invoke|think|reasoning|start_function)|<[\w:/]{0,16}\z|\[(TOOL_|THINK)|\[[A-Z]{0,5}\z|)"
      R"((^[ \t]*|: )(\{|\[\s*(\{|[\w.]+\(|[\w.]{0,40}\z))|: ?\z|)"
      R"(^[ \t]*(`{3,}(json|xml|te?xt|tool|function|[ \t]*\r?\n\s*([{\[<]|\z))|`{1,}\w{0,8}\z|[ \t]\z)|)"
      R"(^(assistant)? ?(commentary|analysis)? ?(to=|t?o?\z)|^[ac][a-z]{0,18}\z)",
      RE2::Latin1);
  re2::StringPiece found;
  return doubt.Match(text, from, text.size(), RE2::UNANCHORED, &found, 1)
             ? static_cast<std::size_t>(found.data() - text.data())
             : text.size();
}

}  // namespace rein::text_calls
