#include <algorithm>
#include <array>

#include "api/call_arguments.hpp"
#include "base/diff.hpp"
#include "base/text.hpp"
#include "frontends/terminal/diff_view.hpp"
#include "frontends/terminal/highlight.hpp"
#include "frontends/terminal/transcript_blocks.hpp"

namespace rein::terminal {
namespace {

constexpr std::size_t output_lines = 5;
constexpr std::size_t diff_lines = 16;

Line mark_of(std::optional<Status> status) {
  if (!status) return Line("○ ", look::accent);
  if (*status == Status::completed) return Line("● ", look::good);
  return *status == Status::failed ? Line("✗ ", look::bad) : Line("⊘ ", look::warning);
}

/// Returns the text after the last carriage return, which is the final state of a progress bar.
std::string_view last_state(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line.substr(line.rfind('\r') + 1);
}

/// Returns the card's diff. A stored session has none, so it is then built from the call's
/// arguments.
std::string diff_of(const ToolCard& card) {
  if (!card.diff.empty() || card.status != Status::completed) return card.diff;
  const json::Value value = parse_arguments(card.call).value_or(json::Object());
  const json::View arguments(value);
  if (card.call.name == "write") return marked_lines(arguments["content"].text(), "+");
  if (card.call.name != "edit") return {};
  std::string diff;
  for (const TextEdit& edit : edits_in(arguments))
    diff += marked_lines(edit.old, "-") + marked_lines(edit.with, "+");
  return diff;
}

Line note_on_rest(std::size_t hidden) {
  return Line(fmt::format("… {} (ctrl+o)", plural(hidden, "more line")), look::quiet);
}

Lines diff_body(std::string_view diff, bool whole) {
  const auto all = split_lines(diff);
  const std::size_t count = whole || all.size() <= diff_lines + 1 ? all.size() : diff_lines;
  Lines lines;
  for (const std::string_view line : std::span(all).first(count))
    lines.push_back(diff_line(last_state(line)));
  if (count < all.size()) lines.push_back(note_on_rest(all.size() - count));
  return lines;
}

/// The changes of a command. If they do not fit, the names of the files say more than the start.
Lines files_body(std::string_view diff, bool whole) {
  Lines lines = render_diff(diff);
  if (whole || lines.size() <= diff_lines + 1) return lines;
  const std::size_t all = lines.size();
  Lines summary = render_diff_summary(diff, diff_lines / 2);
  if (summary.size() > 1) {
    summary.emplace_back("… ctrl+o shows the diff", look::quiet);
    return summary;
  }
  lines.resize(diff_lines);
  lines.push_back(note_on_rest(all - diff_lines));
  return lines;
}

Lines output_body(const ToolCard& card, bool whole) {
  const auto all = split_lines(card.output);
  const std::size_t count = whole || all.size() <= output_lines + 1 ? all.size() : output_lines;
  // Show the end of a command's output, where its result is, and the start of any other output.
  const bool from_end = card.call.name == "bash" || !card.status;
  const bool failed = card.status && card.status != Status::completed;
  Lines lines;
  for (const std::string_view line :
       from_end ? std::span(all).last(count) : std::span(all).first(count))
    lines.emplace_back(last_state(line), failed ? TextStyle() : look::quiet);
  if (count < all.size() && card.status)
    lines.insert(from_end ? lines.begin() : lines.end(), note_on_rest(all.size() - count));
  return lines;
}

}  // namespace

Lines render_card(const ToolCard& card, std::size_t width, Detail detail) {
  const bool whole = detail == Detail::whole;
  const Line head = mark_of(card.status).add(card.call.name, look::strong).add(" ");
  const std::string subject = subject_of(card.call);
  // For tools that only look something up, show just a line count; the content is for the model.
  const bool only_counted =
      !whole && card.status == Status::completed &&
      is_among(card.call.name, "read grep glob fetch skill search_memory search_docs");
  if (only_counted) {
    const Line count(fmt::format(" · {}", plural(split_lines(card.output).size(), "line")),
                     look::quiet);
    return {Line(head).add(subject).clip(term::room_in(width, count.width())).add(count)};
  }
  Lines lines =
      whole ? hanging(head, subject, {}, width) : Lines{Line(head).add(subject).clip(width)};
  const std::string diff = diff_of(card);
  Lines body;
  if (diff.starts_with("diff --git ")) {
    if (whole || card.output != "[it succeeded, with no output]") body = output_body(card, whole);
    append(body, files_body(diff, whole));
  } else {
    body = diff_body(diff, whole);
    // Below a diff, show the output only if it has extra lines, such as a syntax error.
    if (diff.empty() || trim(card.output).contains('\n')) append(body, output_body(card, whole));
  }

  const Line gutter("  │ ", look::quiet);
  const std::size_t room = term::room_in(width, gutter.width());
  const bool short_error = card.status && card.status != Status::completed && body.size() < 3;
  for (const Line& line : body) {
    Lines rows = whole || short_error ? line.wrap(room) : Lines{line.clip(room)};
    if (!whole) rows.resize(std::min<std::size_t>(rows.size(), 4));
    append(lines, indent(std::move(rows), gutter, gutter));
  }
  return lines;
}

}  // namespace rein::terminal
