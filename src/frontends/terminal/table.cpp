#include "frontends/terminal/table.hpp"

#include <algorithm>
#include <numeric>

namespace rein::terminal {
namespace {

constexpr std::size_t gap = 3;
constexpr std::size_t narrowest = 8;

/// Returns the column widths, or an empty vector if the columns do not fit.
std::vector<std::size_t> fit(const Table& table, std::size_t width) {
  std::vector<std::size_t> widths(table.columns.size(), 2);
  for (const Lines& row : table.rows)
    for (std::size_t at = 0; at < std::min(row.size(), widths.size()); ++at)
      widths[at] = std::max(widths[at], std::min(row[at].width(), width));
  for (auto total = std::reduce(widths.begin(), widths.end()) + (gap * (widths.size() - 1));
       total > width; --total) {
    std::size_t& widest = *std::ranges::max_element(widths);
    if (widest-- <= narrowest) return {};
  }
  return widths;
}

Lines as_lists(const Table& table, std::size_t width) {
  Lines lines;
  const Lines& head = table.rows.front();
  for (std::size_t row = 1; row < table.rows.size(); ++row) {
    if (row > 1) lines.emplace_back();
    for (std::size_t at = 0; at < std::min(head.size(), table.rows[row].size()); ++at)
      append(lines, Line(head[at]).add(": ").add(table.rows[row][at]).wrap(width));
  }
  return lines;
}

Lines render_row(const Lines& cells, const Table& table, const std::vector<std::size_t>& widths) {
  Lines lines;
  std::size_t start = 0;
  for (std::size_t at = 0; at < std::min(cells.size(), widths.size()); ++at) {
    const Lines parts = cells[at].wrap(widths[at]);
    lines.resize(std::max(lines.size(), parts.size()));
    for (std::size_t row = 0; row < parts.size(); ++row) {
      const std::size_t spare = widths[at] - parts[row].width();
      const std::size_t halves = static_cast<std::size_t>(table.columns[at]);
      lines[row].pad(start + (spare * halves / 2)).add(parts[row]);
    }
    start += widths[at] + gap;
  }
  return lines;
}

}  // namespace

Line rule(std::size_t width, TextStyle look) {
  std::string text;
  for (std::size_t i = 0; i < width; ++i) text += "─";
  return Line(text, look);
}

Lines Table::render(std::size_t width) const {
  if (columns.empty() || rows.empty()) return {};
  const std::vector<std::size_t> widths = fit(*this, width);
  if (widths.empty()) return as_lists(*this, width);
  Lines lines = render_row(rows.front(), *this, widths);
  Line& under = lines.emplace_back();
  for (const std::size_t column : widths)
    under.pad(under.empty() ? 0 : under.width() + gap).add(rule(column));
  for (std::size_t row = 1; row < rows.size(); ++row)
    append(lines, render_row(rows[row], *this, widths));
  return lines;
}

}  // namespace rein::terminal
