#include "base/markdown_spans.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::markdown {
namespace {

class SpanScanner {
 public:
  explicit SpanScanner(std::string_view text) : text_(text) {}

  std::vector<SourceSpan> scan() {
    while (at_ < text_.size()) {
      if (at_ >= line_end_) line_end_ = end_of_line(at_);
      const bool starts_line = at_ == 0 || text_[at_ - 1] == '\n';
      if (starts_line && take_fence()) continue;
      if (!take_command() && (!fence_.empty() || !take_code())) ++at_;
    }
    flush(text_.size());
    return std::move(spans_);
  }

 private:
  [[nodiscard]] std::size_t end_of_line(std::size_t from) const {
    return std::min(text_.find('\n', from), text_.size());
  }

  [[nodiscard]] std::string_view rest_of_line() const { return text_.substr(at_, line_end_ - at_); }

  /// Ends the plain text that has been passed over.
  void flush(std::size_t end) {
    if (end > start_)
      spans_.push_back({fence_.empty() ? SourceSpan::Kind::prose : SourceSpan::Kind::code,
                        text_.substr(start_, end - start_)});
    start_ = end;
  }

  bool take(SourceSpan::Kind kind, std::string_view text, std::size_t end) {
    flush(at_);
    spans_.push_back({kind, text});
    start_ = at_ = end;
    return true;
  }

  bool take_fence() {
    const std::string_view line = trim(rest_of_line());
    if (!line.starts_with("```") && !line.starts_with("~~~")) return false;
    const std::string_view marks = line.substr(0, line.find_first_not_of(line[0]));
    const std::string_view info = trim(line.substr(marks.size()));
    if (fence_.empty() ? info.contains('`') : !marks.starts_with(fence_) || !info.empty())
      return false;
    if (info == "!")
      if (const std::size_t end = text_.find(marks, line_end_); end != std::string_view::npos)
        return take(SourceSpan::Kind::command, trim(text_.substr(line_end_, end - line_end_)),
                    end + marks.size());
    take(SourceSpan::Kind::code, rest_of_line(), line_end_);
    fence_ = fence_.empty() ? marks : std::string_view();
    return true;
  }

  bool take_command() {
    const std::string_view line = rest_of_line();
    if (!line.starts_with("!`")) return false;
    const bool starts_word = at_ == 0 || trim(text_.substr(at_ - 1, 1)).empty() ||
                             text_.substr(0, at_).ends_with("\u00A0");
    if (!starts_word) return false;
    const std::size_t end = line.find('`', 2);
    if (end == std::string_view::npos || trim(line.substr(2, end - 2)).empty()) return false;
    return take(SourceSpan::Kind::command, line.substr(2, end - 2), at_ + end + 1);
  }

  bool take_code() {
    const std::string_view line = rest_of_line();
    std::size_t end = 0;
    if (line.starts_with("<!--")) {
      end = std::min(text_.find("-->", at_), text_.size() - 3) + 3;
    } else if (line.starts_with('`')) {
      const std::string_view marks = line.substr(0, line.find_first_not_of('`'));
      const std::size_t closing = line.find(marks.substr(0, 8), marks.size());
      end = at_ + (closing == std::string_view::npos
                       ? marks.size()
                       : std::min(line.find_first_not_of('`', closing), line.size()));
    } else {
      return false;
    }
    return take(SourceSpan::Kind::code, text_.substr(at_, end - at_), end);
  }

  std::string_view text_;
  std::string_view fence_;  ///< The marks that opened the current block.
  std::size_t start_ = 0;
  std::size_t at_ = 0;
  std::size_t line_end_ = 0;
  std::vector<SourceSpan> spans_;
};

}  // namespace

std::vector<SourceSpan> spans_of(std::string_view text) { return SpanScanner(text).scan(); }

std::vector<std::string> mentions_in(std::string_view prose) {
  std::vector<std::string> paths;
  if (!prose.contains('@')) return paths;
  static const RE2 mention(R"((?:^|[\s\x{A0}])[(*_]*@((?:\\ |[^\s\x{A0}])+))");
  re2::StringPiece rest(prose);
  for (std::string path; RE2::FindAndConsume(&rest, mention, &path);) {
    path.resize(std::min(path.find('#'), path.size()));
    path.resize(path.find_last_not_of(".,;:!?)*_\"'") + 1);
    if (!path.empty()) paths.push_back(replace_all(path, "\\ ", " "));
  }
  return paths;
}

}  // namespace rein::markdown
