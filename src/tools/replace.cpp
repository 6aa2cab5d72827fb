#include "tools/replace.hpp"

#include <algorithm>
#include <vector>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "tools/fuzzy_match.hpp"

namespace rein::tools {
namespace {

constexpr auto npos = std::string_view::npos;

/// A file's text as the model sees it, with a mapping back to the file's bytes.
class Seen {
 public:
  explicit Seen(std::string_view bytes) : bytes_(bytes) {
    text_.reserve(bytes.size());
    for (std::size_t at = 0; at < bytes.size();) {
      const std::size_t length = utf8::char_length(bytes.substr(at));
      if (length > 0 && !bytes.substr(at).starts_with("\r\n")) {
        text_ += bytes.substr(at, length);
        at += length;
        continue;
      }
      text_ += length == 0 ? utf8::replacement : "\n";
      is_utf8_ = is_utf8_ && length > 0;
      at += length == 0 ? 1 : 2;
      shifts_.push_back({text_.size(), at});
    }
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool is_utf8() const { return is_utf8_; }

  [[nodiscard]] std::string_view bytes_of(std::size_t from, std::size_t to) const {
    return bytes_.substr(offset(from), offset(to) - offset(from));
  }

  /// Whether the byte at a position could continue a character in an encoding such as Shift-JIS,
  /// Big5 or GB18030. Their later bytes include digits, letters and some punctuation.
  [[nodiscard]] bool may_be_inside_character(std::size_t at) const {
    if (is_utf8_ || at == 0 || at >= text_.size()) return false;
    const auto before = static_cast<unsigned char>(bytes_[offset(at) - 1]);
    const auto byte = static_cast<unsigned char>(bytes_[offset(at)]);
    return before > 0x80 && (byte >= '@' || (byte >= '0' && byte <= '9'));
  }

  /// The line ending in use at a position: that of its line, or else that of the previous line.
  [[nodiscard]] std::string_view line_end_at(std::size_t at) const {
    std::size_t newline = text_.find('\n', at);
    if (newline == npos) newline = text_.rfind('\n');
    return newline == npos ? "\n" : bytes_of(newline, newline + 1);
  }

 private:
  /// A pair of matching offsets, after which the text and the bytes advance together again.
  struct Shift {
    std::size_t text;
    std::size_t bytes;
  };

  [[nodiscard]] std::size_t offset(std::size_t at) const {
    const Shift& shift = *std::prev(std::ranges::upper_bound(shifts_, at, {}, &Shift::text));
    return shift.bytes + (at - shift.text);
  }

  std::string_view bytes_;
  std::string text_;
  bool is_utf8_ = true;
  std::vector<Shift> shifts_{{0, 0}};
};

/// Narrows a change to what differs, so that the lines quoted around it keep their bytes.
void narrow(LineChange& change, std::string_view text) {
  std::string_view old = text.substr(change.from, change.to - change.from);
  std::string_view with = change.with;
  auto same = static_cast<std::size_t>(std::ranges::mismatch(old, with).in1 - old.begin());
  while (same > 0 && same < old.size() && utf8::is_continuation(old[same])) --same;
  change.from += same;
  old.remove_prefix(same);
  with.remove_prefix(same);
  same = static_cast<std::size_t>(
      std::mismatch(old.rbegin(), old.rend(), with.rbegin(), with.rend()).first - old.rbegin());
  while (same > 0 && utf8::is_continuation(old[old.size() - same])) --same;
  change.to -= same;
  change.with = std::string(with.substr(0, with.size() - same));
}

/// Converts a change's new text to file bytes. Each newline takes the line ending of the
/// corresponding newline that it replaces, so mixed line endings survive inside a match too.
std::string spell(const LineChange& change, const Seen& seen) {
  const std::string_view old = seen.text().substr(0, change.to);
  const std::string_view usual = change.with.contains('\n') ? seen.line_end_at(change.from) : "";
  std::size_t next = change.from;
  std::string out;
  for (const char c : change.with) {
    if (c != '\n') {
      out += c;
      continue;
    }
    const std::size_t at = old.find('\n', next);
    next = at == npos ? old.size() : at + 1;
    out += at == npos ? usual : seen.bytes_of(at, next);
  }
  return out;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

/// Splits a change into one change per line if its non-ASCII lines are unchanged and in the same
/// positions.
std::vector<LineChange> around_quoted_lines(const std::vector<LineChange>& changes,
                                            std::string_view text) {
  std::vector<LineChange> all;
  for (const LineChange& change : changes) {
    const auto old = split(text.substr(change.from, change.to - change.from), '\n');
    const auto with = split(change.with, '\n');
    const auto is_plain = [](std::string_view a, std::string_view b) {
      return a == b || is_ascii(a);
    };
    if (!std::ranges::equal(old, with, is_plain)) {
      all.push_back(change);
      continue;
    }
    for (std::size_t line = 0, at = change.from; line < old.size(); at += old[line++].size() + 1)
      all.push_back({at, at + old[line].size(), std::string(with[line])});
  }
  return all;
}

Result<std::string> apply(const Seen& seen, std::vector<LineChange> changes,
                          std::string_view name) {
  std::string out;
  std::size_t done = 0;
  if (!seen.is_utf8()) changes = around_quoted_lines(changes, seen.text());
  for (LineChange& change : changes) {
    const bool matches_tail =
        seen.may_be_inside_character(change.from) && is_ascii(seen.text().substr(change.from, 1));
    narrow(change, seen.text());
    if (!seen.is_utf8() &&
        !(is_ascii(change.with) && is_ascii(seen.bytes_of(change.from, change.to))))
      return fail(
          fmt::format("{} is not UTF-8, and this edit would add, move or remove a character that "
                      "is not ASCII",
                      name),
          "Change only ASCII text, one place at a time, or convert the file with iconv first.");
    const bool is_change = change.from < change.to || !change.with.empty();
    if (matches_tail || (is_change && seen.may_be_inside_character(change.from)))
      return fail(
          fmt::format("{} is not UTF-8, and on line {} this edit starts at a byte that could be "
                      "the end of a multi-byte character",
                      name, 1 + std::ranges::count(seen.text().substr(0, change.from), '\n')),
          "Leave out the character that follows one that is not ASCII, or convert the file with "
          "iconv first.");
    out.append(seen.bytes_of(done, change.from)).append(spell(change, seen));
    done = change.to;
  }
  return out.append(seen.bytes_of(done, seen.text().size()));
}

/// Preserves the file's final newline, or its lack of one, unless the change is only about that
/// newline.
void keep_final_newline(LineChange& change, std::string_view text) {
  if (change.to != text.size()) return;
  const std::string_view old = text.substr(change.from);
  const bool at_line_start = change.from == 0 || text[change.from - 1] == '\n';
  if (change.with.empty() && at_line_start) return;
  std::string kept = change.with;
  if (text.ends_with('\n') && !kept.ends_with('\n')) kept += '\n';
  if (!text.ends_with('\n') && kept.ends_with('\n')) kept.pop_back();
  if (kept != old) change.with = std::move(kept);
}

/// A match that starts inside a line's indentation has too little of it, and so would the new
/// lines.
bool starts_inside_indentation(std::string_view text, std::size_t at) {
  if (at == 0 || (text[at] != ' ' && text[at] != '\t')) return false;
  const std::size_t line = text.rfind('\n', at - 1) + 1;
  return line < at && trim(text.substr(line, at - line)).empty();
}

std::string line_numbers(std::string_view text, const std::vector<LineChange>& changes) {
  std::vector<std::string> numbers;
  for (const LineChange& change :
       std::span(changes).first(std::min<std::size_t>(changes.size(), 10)))
    numbers.push_back(std::to_string(1 + std::ranges::count(text.substr(0, change.from), '\n')));
  return join(numbers, ", ");
}

}  // namespace

Result<Replaced> replace(std::string_view bytes, const Replacement& replacement,
                         std::string_view name) {
  const std::string old = replace_all(replacement.old, "\r\n", "\n");
  const std::string with = replace_all(replacement.with, "\r\n", "\n");
  if (old.empty())
    return fail("`old` is empty", "Quote the text to replace, or use write for a whole file.");
  if (old == with)
    return fail("`old` and `new` are the same",
                replacement.old == replacement.with
                    ? "Nothing was changed."
                    : "edit keeps line ends; change those with a command.");

  const Seen seen(bytes);
  const std::string_view text = seen.text();
  std::vector<LineChange> changes;
  // Overlapping matches are ambiguous too, but cannot all be replaced.
  for (auto at = text.find(old); at != npos;
       at = text.find(old, at + (replacement.all ? old.size() : 1))) {
    changes.push_back({at, at + old.size(), with});
    if (!replacement.all && changes.size() > 10) break;
    if (changes.size() > limits::edited_places)
      return fail(fmt::format("`old` matches more than the limit of {} places in {}",
                              limits::edited_places, name),
                  "Use sed through bash.");
    if (replacement.all && text.size() + (changes.size() * with.size()) >
                               limits::edited_file + (changes.size() * old.size()))
      return fail(fmt::format("{} would grow past the limit of 16 MiB for an edit", name),
                  "Use sed through bash.");
  }
  bool exact = !changes.empty();
  if (!exact || (changes.size() == 1 && with.contains('\n') &&
                 starts_inside_indentation(text, changes[0].from))) {
    auto loose = match_ignoring_indentation(text, old, with);
    exact = exact && loose.size() != 1;
    if (!exact) changes = std::move(loose);
  }
  if (changes.empty())
    return fail(fmt::format("{} does not contain `old`", name), closest_lines(text, old));
  if (changes.size() > 1 && !(exact && replacement.all))
    return fail(fmt::format("`old` matches more than one place in {} (lines {})", name,
                            line_numbers(text, changes)),
                exact ? "Include nearby lines so that only one matches, or set `all` to true."
                      : "Include nearby lines, with their exact indentation.");

  keep_final_newline(changes.back(), text);
  const std::size_t places = changes.size();
  std::string result = REIN_TRY(apply(seen, std::move(changes), name));
  if (result == bytes)
    return fail(fmt::format("{} already reads like `new`", name), "Nothing was changed.");
  return Replaced{std::move(result), places, !exact};
}

}  // namespace rein::tools
