#include "base/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <unordered_map>

#include "base/text.hpp"

namespace rein {
namespace {

using DiffLines = std::span<const std::string_view>;

constexpr std::size_t context = 3;

/// Roughly how many steps the search for the shortest diff may take. Beyond that it settles for a
/// diff that is correct but may be longer.
constexpr long search_budget = 100'000'000;

struct DiffRow {
  char mark;
  std::string_view text;
};

/// A line that occurs in both texts. Equal lines have the same id.
struct SharedLine {
  std::uint32_t id;
  std::uint32_t index;  ///< In its own text.
  bool operator==(const SharedLine& other) const { return id == other.id; }
};
using SharedLines = std::span<const SharedLine>;

/// One direction of Myers' search ("An O(ND) Difference Algorithm and Its Variations", 1986).
/// A path at (x, y) has passed x old lines and y new lines, and lies on the diagonal x - y.
class DiffFrontier {
 public:
  DiffFrontier(long old_size, long new_size, long most_edits)
      : old_size_(old_size),
        new_size_(new_size),
        origin_(most_edits + 1),
        furthest_((2 * origin_) + 1, -1) {}

  /// The furthest x that a path has reached on `diagonal`, or -1.
  [[nodiscard]] long reach(long diagonal) const {
    return std::abs(diagonal) <= origin_ ? furthest_[origin_ + diagonal] : -1;
  }

  /// Extends the paths to `edits` edits. Returns the diagonal on which one meets `opposite`.
  template <class Iterator>
  std::optional<long> advance(long edits, const Iterator& old_lines, const Iterator& new_lines,
                              const DiffFrontier& opposite) {
    const long lowest = -edits + (2 * std::max(0L, (edits - new_size_ + 1) / 2));
    for (long diagonal = lowest; diagonal <= std::min(edits, old_size_); diagonal += 2) {
      const long end = std::min(old_size_, new_size_ + diagonal);
      long x = std::min(std::max(reach(diagonal + 1), reach(diagonal - 1) + 1), end);
      while (x < end && old_lines[x] == new_lines[x - diagonal]) ++x;
      furthest_[origin_ + diagonal] = x;
      if (x + opposite.reach(old_size_ - new_size_ - diagonal) >= old_size_) return diagonal;
    }
    return std::nullopt;
  }

  /// The diagonal whose path has passed the most lines.
  [[nodiscard]] long best_diagonal() const {
    const auto passed = [&](long one) { return reach(one) < 0 ? -1 : (2 * reach(one)) - one; };
    long best = 0;
    for (long diagonal = -origin_; diagonal <= origin_; ++diagonal)
      if (passed(diagonal) > passed(best)) best = diagonal;
    return best;
  }

 private:
  long old_size_;
  long new_size_;
  long origin_;
  std::vector<long> furthest_;
};

/// Searches from both ends for the middle (x, y) of a shortest path. If that takes more than
/// `most_edits` from each end, returns the furthest point that the forward search has reached.
std::pair<long, long> split_point(SharedLines before, SharedLines after, long most_edits) {
  const long old_size = std::ssize(before);
  const long new_size = std::ssize(after);
  most_edits = std::min(most_edits, old_size + new_size);
  DiffFrontier forward(old_size, new_size, most_edits);
  DiffFrontier backward(old_size, new_size, most_edits);
  const auto point_on = [&](long diagonal) {
    return std::pair(forward.reach(diagonal), forward.reach(diagonal) - diagonal);
  };
  for (long edits = 0; edits <= most_edits; ++edits) {
    if (const auto met = forward.advance(edits, before.begin(), after.begin(), backward))
      return point_on(*met);
    if (const auto met = backward.advance(edits, before.rbegin(), after.rbegin(), forward))
      return point_on(old_size - new_size - *met);
  }
  return point_on(forward.best_diagonal());
}

/// The indexes of the unchanged lines in the old and the new text, in order. Uses linear space.
std::vector<std::pair<std::size_t, std::size_t>> common_lines(SharedLines all_before,
                                                              SharedLines all_after) {
  const long most_edits =
      std::max(256L, search_budget / (std::ssize(all_before) + std::ssize(all_after) + 1));
  std::vector<std::pair<std::size_t, std::size_t>> common;
  for (std::vector pending{std::pair(all_before, all_after)}; !pending.empty();) {
    auto [before, after] = pending.back();
    pending.pop_back();
    while (!before.empty() && !after.empty() && before.front() == after.front()) {
      common.emplace_back(before.front().index, after.front().index);
      before = before.subspan(1);
      after = after.subspan(1);
    }
    while (!before.empty() && !after.empty() && before.back() == after.back()) {
      common.emplace_back(before.back().index, after.back().index);
      before = before.first(before.size() - 1);
      after = after.first(after.size() - 1);
    }
    if (before.empty() || after.empty()) continue;
    const auto [x, y] = split_point(before, after, most_edits);
    pending.emplace_back(before.subspan(x), after.subspan(y));
    pending.emplace_back(before.first(x), after.first(y));
  }
  std::ranges::sort(common);
  return common;
}

/// Leaves out the lines that only one text has. They are changed in any diff, and without them
/// the search through a rewritten file is short.
std::pair<std::vector<SharedLine>, std::vector<SharedLine>> shared_lines(DiffLines before,
                                                                         DiffLines after) {
  std::unordered_map<std::string_view, std::uint32_t> ids(before.size());
  std::vector<SharedLine> old_lines;
  std::vector<SharedLine> new_lines;
  old_lines.reserve(before.size());
  for (std::uint32_t at = 0; at < before.size(); ++at)
    old_lines.push_back({ids.try_emplace(before[at], at).first->second, at});
  std::vector<bool> is_shared(before.size());
  for (std::uint32_t at = 0; at < after.size(); ++at)
    if (const auto found = ids.find(after[at]); found != ids.end()) {
      new_lines.push_back({found->second, at});
      is_shared[found->second] = true;
    }
  std::erase_if(old_lines, [&](const SharedLine& line) { return !is_shared[line.id]; });
  return {std::move(old_lines), std::move(new_lines)};
}

/// Every line of both texts with its mark. Within a change, the removed lines come first.
std::vector<DiffRow> compare(DiffLines before, DiffLines after) {
  std::vector<DiffRow> rows;
  const auto add = [&](char mark, auto from, auto to) {
    for (; from != to; ++from) rows.push_back({mark, *from});
  };
  // Most edits touch one place, so only the lines between the first and the last change are hashed.
  auto [old_next, new_next] = std::ranges::mismatch(before, after);
  const auto [old_last, new_last] =
      std::mismatch(before.rbegin(), std::make_reverse_iterator(old_next), after.rbegin(),
                    std::make_reverse_iterator(new_next));
  const DiffLines old_part(old_next, old_last.base());
  const DiffLines new_part(new_next, new_last.base());
  const auto [old_lines, new_lines] = shared_lines(old_part, new_part);
  add(' ', before.begin(), old_next);
  for (const auto& [old_index, new_index] : common_lines(old_lines, new_lines)) {
    const auto old_line = old_part.begin() + static_cast<long>(old_index);
    const auto new_line = new_part.begin() + static_cast<long>(new_index);
    add('-', old_next, old_line);
    add('+', new_next, new_line);
    rows.push_back({' ', *old_line});
    old_next = old_line + 1;
    new_next = new_line + 1;
  }
  add('-', old_next, old_part.end());
  add('+', new_next, new_part.end());
  add(' ', old_part.end(), before.end());
  return rows;
}

}  // namespace

std::string unified_diff(std::string_view before, std::string_view after) {
  const std::vector<DiffRow> rows = compare(split_lines(before), split_lines(after));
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
