#include "base/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/text.hpp"

namespace rein {
namespace {

using Texts = std::vector<std::string_view>;

constexpr std::size_t context = 3;

/// Comparing takes the square of the lines. Beyond this, all of them count as changed.
constexpr std::size_t most_compared = 3000;

struct DiffRow {
  char mark;
  std::string_view text;
};

/// By the longest common subsequence.
void add_compared(const Texts& before, const Texts& after, std::vector<DiffRow>& rows) {
  const std::size_t columns = after.size() + 1;
  std::vector<std::uint16_t> table((before.size() + 1) * columns);
  const auto common = [&](std::size_t i, std::size_t j) -> std::uint16_t& {
    return table[(i * columns) + j];
  };
  for (std::size_t i = before.size(); i-- > 0;)
    for (std::size_t j = after.size(); j-- > 0;)
      common(i, j) = before[i] == after[j] ? common(i + 1, j + 1) + 1
                                           : std::max(common(i + 1, j), common(i, j + 1));
  for (std::size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    if (i < before.size() && j < after.size() && before[i] == after[j]) {
      rows.push_back({' ', before[i++]});
      ++j;
    } else if (j == after.size() || (i < before.size() && common(i + 1, j) >= common(i, j + 1))) {
      rows.push_back({'-', before[i++]});
    } else {
      rows.push_back({'+', after[j++]});
    }
  }
}

std::vector<DiffRow> compare(const Texts& before, const Texts& after) {
  const auto [old_first, new_first] = std::ranges::mismatch(before, after);
  const auto [old_last, new_last] =
      std::mismatch(before.rbegin(), std::make_reverse_iterator(old_first), after.rbegin(),
                    std::make_reverse_iterator(new_first));
  const Texts old_part(old_first, old_last.base());
  const Texts new_part(new_first, new_last.base());
  std::vector<DiffRow> rows;
  const auto add = [&](char mark, std::span<const std::string_view> lines) {
    for (const std::string_view line : lines) rows.push_back({mark, line});
  };
  add(' ', {before.begin(), old_first});
  if (old_part.size() + new_part.size() > most_compared || old_part.empty() || new_part.empty()) {
    add('-', old_part);
    add('+', new_part);
  } else {
    add_compared(old_part, new_part, rows);
  }
  add(' ', {old_last.base(), before.end()});
  return rows;
}

}  // namespace

std::string unified_diff(std::string_view before, std::string_view after) {
  std::vector<DiffRow> rows = compare(split_lines(before), split_lines(after));
  const auto changed = [](const DiffRow& row) { return row.mark != ' '; };
  const auto lines_but = [](char mark, auto from, auto to) {
    return std::count_if(from, to, [&](const DiffRow& row) { return row.mark != mark; });
  };
  std::string text;
  long old_line = 1;
  long new_line = 1;
  for (auto done = rows.begin(), next = std::ranges::find_if(rows, changed); next != rows.end();) {
    const auto start = next - std::min<long>(next - done, context);
    auto end = next;
    do {
      end = std::find_if_not(next, rows.end(), changed);
      std::stable_partition(next, end, [](const DiffRow& row) { return row.mark == '-'; });
      next = std::find_if(end, rows.end(), changed);
    } while (next != rows.end() && next - end <= static_cast<long>(2 * context));
    end += std::min<long>(rows.end() - end, context);
    const long skipped = start - done;
    const long old_count = lines_but('+', start, end);
    const long new_count = lines_but('-', start, end);
    text += fmt::format("@@ -{},{} +{},{} @@\n", old_line + skipped - (old_count == 0 ? 1 : 0),
                        old_count, new_line + skipped - (new_count == 0 ? 1 : 0), new_count);
    for (const DiffRow& row : std::span(start, end))
      text.append(1, row.mark).append(row.text).append("\n");
    old_line += skipped + old_count;
    new_line += skipped + new_count;
    done = end;
  }
  return text;
}

std::string marked_lines(std::string_view text, std::string_view mark) {
  std::string out;
  for (const std::string_view line : split_lines(text)) out.append(mark).append(line).append("\n");
  return out;
}

}  // namespace rein
