#include "frontends/terminal/transcript_blocks.hpp"

#include <algorithm>

#include "base/term/text_width.hpp"
#include "base/text.hpp"
#include "frontends/terminal/diff_view.hpp"
#include "frontends/terminal/markdown.hpp"

namespace rein::terminal {
namespace {

struct Render {
  std::size_t width;
  bool whole;

  Lines operator()(const UserBlock& said) const {
    constexpr std::size_t most = 12;
    Lines lines = hanging(Line("› ", look::chosen), trim(said.text), look::strong, width);
    if (whole || lines.size() <= most + 1) return lines;
    const std::size_t hidden = lines.size() - most;
    lines.resize(most);
    lines.emplace_back(fmt::format("  … {} more lines", hidden), look::quiet);
    return lines;
  }

  Lines operator()(const TextBlock& prose) const {
    MarkdownStream stream;
    Lines lines = stream.feed(prose.markdown, width);
    append(lines, stream.unfinished(width));
    return lines;
  }

  Lines operator()(const ReasoningBlock& thought) const {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(thought.took.value_or(Duration()));
    Line head(whole ? "▾ Thought" : "▸ Thought", look::aside);
    if (seconds.count() > 1) head.add(" for " + format_duration(seconds), look::aside);
    Lines lines{head};
    if (whole) append(lines, hanging(Line("  "), trim(thought.text), look::aside, width));
    return lines;
  }

  Lines operator()(const ToolCard& card) const {
    return render_card(card, width, whole ? Detail::whole : Detail::folded);
  }

  Lines operator()(const NoticeBlock& remark) const {
    return hanging(Line(), trim(remark.text), remark.look, width);
  }

  Lines operator()(const DiffBlock& patch) const {
    return patch.paged && !whole ? render_diff_summary(patch.diff, 12) : render_diff(patch.diff);
  }

  Lines operator()(const QuoteBlock& quote) const {
    constexpr std::size_t most = 6;
    Lines lines = hanging(Line("  "), quote.text, {}, width);
    if (!whole && lines.size() > most + 1) {
      lines.resize(most);
      lines.emplace_back("  … (ctrl+o)", look::quiet);
    }
    lines.insert(lines.begin(), Line(quote.place, look::accent));
    return lines;
  }

  Lines operator()(const TableBlock& terms) const {
    std::size_t column = 0;
    for (const auto& [name, meaning] : terms.rows)
      column = std::max(column, Line(name).width() + 2);
    Lines lines;
    for (const auto& [name, meaning] : terms.rows) {
      const bool beside = column <= width / 2;
      if (!beside) lines.emplace_back(name, look::accent);
      append(lines, hanging(beside ? Line(name, look::accent).pad(column) : Line("  "), meaning, {},
                            width));
    }
    return lines;
  }
};

}  // namespace

Lines render(const Block& block, std::size_t width, Detail detail) {
  return std::visit(Render{width, detail == Detail::whole}, block);
}

}  // namespace rein::terminal
