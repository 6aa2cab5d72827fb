#include "tools/fuzzy_match.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "tools/bounded_output.hpp"

namespace rein::tools {
namespace {

using Lines = std::span<const std::string_view>;

std::string_view indent_of(std::string_view line) {
  return line.substr(0, line.find_first_not_of(" \t"));
}

/// Translates the model's indentation into the file's.
class Indents {
 public:
  /// Returns nullopt if the two are nested differently, which in Python would be different code.
  static std::optional<Indents> learn(Lines sent, Lines found) {
    Indents indents;
    for (std::size_t i = 0; i < sent.size(); ++i) {
      if (trim(sent[i]).empty()) continue;
      const auto known =
          indents.known_.emplace(indent_of(sent[i]).size(), indent_of(found[i])).first;
      if (known->second != indent_of(found[i])) return std::nullopt;
    }
    const auto shallower = [](const auto& a, const auto& b) {
      return a.second.size() >= b.second.size();
    };
    if (indents.known_.empty() ||
        std::ranges::adjacent_find(indents.known_, shallower) != indents.known_.end())
      return std::nullopt;
    return indents;
  }

  /// `tabs` says whether the file indents with tabs; `step` is the model's width for one level.
  [[nodiscard]] std::string translate(std::string_view indent, bool tabs, std::size_t step) const {
    auto base = known_.upper_bound(indent.size());
    if (base != known_.begin()) --base;
    const long extra = static_cast<long>(indent.size()) - static_cast<long>(base->first);
    const auto [sent_span, found_span] = scale(tabs, step, indent.contains('\t'));
    const long levels = extra * static_cast<long>(found_span) / static_cast<long>(sent_span);
    std::string out(base->second);
    out.resize(static_cast<std::size_t>(std::max(0L, static_cast<long>(out.size()) + levels)),
               tabs ? '\t' : ' ');
    // The remainder after whole levels is alignment, so use spaces for it.
    if (tabs && extra > 0)
      out.append(static_cast<std::size_t>(extra) * found_span % sent_span / found_span, ' ');
    return out;
  }

 private:
  /// Returns the ratio of the model's indentation characters to the file's.
  [[nodiscard]] std::pair<std::size_t, std::size_t> scale(bool tabs, std::size_t step,
                                                          bool sent_tabs) const {
    const auto& [low_sent, low_found] = *known_.begin();
    const auto& [high_sent, high_found] = *known_.rbegin();
    if (known_.size() > 1) return {high_sent - low_sent, high_found.size() - low_found.size()};
    if (tabs == sent_tabs) return {1, 1};
    if (low_sent > 0 && !low_found.empty()) return {low_sent, low_found.size()};
    return tabs ? std::pair<std::size_t, std::size_t>{step, 1}
                : std::pair<std::size_t, std::size_t>{1, 4};
  }

  std::map<std::size_t, std::string_view> known_;
};

std::size_t smallest_step(Lines lines) {
  std::size_t step = 0;
  for (const std::string_view line : lines)
    if (const auto width = indent_of(line).size(); width > 1 && (step == 0 || width < step))
      step = width;
  return step == 0 ? 4 : step;
}

std::string reindent(Lines with, Lines sent, Lines found, const Indents& indents, bool tabs) {
  const std::size_t step = smallest_step(with);
  std::vector<std::string> out;
  for (const std::string_view line : with) {
    // An unchanged line keeps the file's version, including its trailing whitespace.
    const auto same = std::ranges::find(sent, line);
    if (same != sent.end())
      out.emplace_back(found[static_cast<std::size_t>(same - sent.begin())]);
    else if (trim(line).empty())
      out.emplace_back();
    else
      out.push_back(indents.translate(indent_of(line), tabs, step)
                        .append(line.substr(indent_of(line).size())));
  }
  return join(out, "\n");
}

using Signature = std::bitset<256>;

Signature signature_of(std::string_view line) {
  line = trim(line).substr(0, 200);
  Signature pairs;
  for (std::size_t i = 1; i < line.size(); ++i)
    pairs.set(
        ((static_cast<unsigned char>(line[i - 1]) * 31U) + static_cast<unsigned char>(line[i])) %
        pairs.size());
  return pairs;
}

double likeness(const Signature& a, const Signature& b) {
  const std::size_t either = (a | b).count();
  return either == 0 ? 0 : static_cast<double>((a & b).count()) / static_cast<double>(either);
}

}  // namespace

std::vector<LineChange> match_ignoring_indentation(std::string_view text, std::string_view old,
                                                   std::string_view with) {
  const auto lines = split_lines(text);
  const auto sent = split_lines(old);
  const auto wanted = split_lines(with);
  const auto alike = [](std::string_view a, std::string_view b) { return trim(a) == trim(b); };
  std::vector<LineChange> changes;
  for (std::size_t at = 0; at + sent.size() <= lines.size() && changes.size() < 10; ++at) {
    const Lines found = Lines(lines).subspan(at, sent.size());
    if (!std::ranges::equal(sent, found, alike)) continue;
    const auto indents = Indents::learn(sent, found);
    if (!indents) continue;
    const auto indented =
        std::ranges::find_if(found, [](auto line) { return !indent_of(line).empty(); });
    const bool tabs = indented != found.end() ? indented->starts_with('\t') : text.contains("\n\t");
    LineChange change{static_cast<std::size_t>(found.front().begin() - text.begin()),
                      static_cast<std::size_t>(found.back().end() - text.begin()),
                      reindent(wanted, sent, found, *indents, tabs)};
    if (wanted.empty() && old.ends_with('\n') && change.to < text.size()) ++change.to;
    changes.push_back(std::move(change));
  }
  return changes;
}

std::string closest_lines(std::string_view text, std::string_view old) {
  constexpr std::size_t most_lines = 12;
  const auto lines = split_lines(text);
  std::vector<Signature> wanted;
  for (const std::string_view line : split_lines(old))
    if (wanted.size() < most_lines) wanted.push_back(signature_of(line));
  std::vector<double> scores(lines.size());
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const Signature line = signature_of(lines[at]);
    for (std::size_t i = 0; i < wanted.size() && i <= at; ++i)
      scores[at - i] += likeness(line, wanted[i]);
  }
  const auto best = std::ranges::max_element(scores);
  if (best == scores.end() || *best < 0.2)
    return "Read the file again, and copy the lines exactly.";
  const auto first = static_cast<std::size_t>(best - scores.begin());
  std::string hint =
      fmt::format("Copy the text exactly. The closest lines, from line {}, are:", first + 1);
  for (std::size_t at = first; at < std::min(lines.size(), first + wanted.size()); ++at)
    hint += "\n" + cap_line(lines[at].substr(0, 300), lines[at].size());
  return hint;
}

}  // namespace rein::tools
