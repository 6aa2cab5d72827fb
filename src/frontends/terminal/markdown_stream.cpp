#include <re2/re2.h>

#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/terminal/markdown.hpp"

namespace rein::terminal {
namespace {

/// An unfinished block is split at this size, or each new piece would cost more than the last.
constexpr std::size_t largest_block = 8192;

/// If `line` opens a code block, sets `fence` and `language` and returns true.
bool opens_code(std::string_view line, std::string& fence, std::string& language) {
  static const RE2 opening(R"(\s*(`{3,}|~{3,})\s*([^\s`]*)[^`]*)");
  return RE2::FullMatch(line, opening, &fence, &language);
}

bool closes_code(std::string_view line, std::string_view fence) {
  const std::string_view marks = trim(line);
  return marks.starts_with(fence) && marks.find_first_not_of(fence[0]) == std::string_view::npos;
}

}  // namespace

bool MarkdownStream::starts_block(std::string_view line) const {
  static const RE2 marked(R"(([-*+]|\d{1,9}[.)]|#{1,6}) |```|~~~)");
  re2::StringPiece rest(line);
  if (line.starts_with(' ') || line.starts_with('\t')) return false;
  return after_blank_ || RE2::Consume(&rest, marked);
}

void MarkdownStream::close_block(std::size_t width, Lines& out) {
  Lines lines = render_markdown(std::exchange(block_, {}), width);
  if (lines.empty()) return;
  if (std::exchange(gap_, false)) out.emplace_back();
  append(out, std::move(lines));
  begun_ = true;
}

void MarkdownStream::take_line(std::string_view line, std::size_t width, Lines& out) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (!fence_.empty()) {
    if (closes_code(line, fence_)) fence_.clear();
    if (!code_)
      block_.append(line).append("\n");
    else
      out.push_back(fence_.empty() ? Line("```", look::quiet) : code_->line(line));
    if (fence_.empty() && std::exchange(code_, {})) gap_ = true;
    return;
  }
  const bool blank = trim(line).empty();
  if (!blank && (starts_block(line) || block_.size() > largest_block)) {
    close_block(width, out);
    gap_ = begun_ && (gap_ || after_blank_);
  }
  after_blank_ = blank;
  if (std::string language; opens_code(line, fence_, language) && trim(block_).empty()) {
    code_.emplace(language);
    if (std::exchange(begun_, true)) out.emplace_back();
    out.emplace_back("```" + language, look::quiet);
    gap_ = false;
  } else {
    block_.append(line).append("\n");
  }
}

Lines MarkdownStream::feed(std::string_view piece, std::size_t width) {
  Lines out;
  for (bool first = true; const std::string_view part : split(piece, '\n')) {
    if (!std::exchange(first, false)) take_line(std::exchange(line_, {}), width, out);
    line_ += part;
    while (line_.size() > largest_block) {
      const std::string head(
          utf8::head(line_, std::min(line_.rfind(' ', largest_block) - 1, largest_block - 1) + 1));
      line_.erase(0, std::max<std::size_t>(head.size(), 1));
      take_line(head, width, out);
    }
  }
  return out;
}

Lines MarkdownStream::unfinished(std::size_t width) const {
  MarkdownStream rest = *this;
  Lines out;
  // Do not show a partly received closing fence as code.
  const bool closing = !fence_.empty() && fence_.starts_with(trim(line_));
  if (!line_.empty() && !closing) rest.take_line(line_, width, out);
  rest.close_block(width, out);
  return out;
}

}  // namespace rein::terminal
