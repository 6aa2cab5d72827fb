#include "agent/standing_instructions.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "api/skill.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

constexpr std::string_view standing_mark = "\n\n[This was given earlier, and still holds.]\n";
constexpr std::string_view instructions_heading = "[Instructions from ";
constexpr std::size_t least_useful_part = 600;

std::string_view heading_of(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string start_of(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  return fmt::format("{}\n[Cut to fit the window. Its file has the rest.]",
                     utf8::head(text, limit));
}

/// Other text, such as a file that a summary quotes, must not pass for instructions later.
std::string without_mark(std::string_view text) {
  return replace_all(text, "[This was given earlier,", "[It was given earlier,");
}

}  // namespace

UserMessage instructions_note(std::string_view path, std::string_view text, std::size_t limit) {
  return {.text = fmt::format("{}{}, for your work there:]\n{}", instructions_heading,
                              excerpt(path, 500), start_of(text, limit)),
          .origin = Origin::note};
}

bool is_instructions_note(const Message& message) {
  const auto* user = std::get_if<UserMessage>(&message);
  return user != nullptr && user->origin == Origin::note &&
         user->text.starts_with(instructions_heading);
}

std::vector<std::string_view> standing_in(const Message& message) {
  std::vector<std::string_view> texts;
  if (const auto* result = std::get_if<ToolResult>(&message);
      result != nullptr && result->name == "skill" && Skill::heads(result->text))
    texts.emplace_back(result->text);
  const auto* user = std::get_if<UserMessage>(&message);
  if (user == nullptr) return texts;
  if (is_instructions_note(message) || (user->by_user() && Skill::heads(user->text)))
    texts.push_back(user->as_typed());
  if (user->origin != Origin::summary) return texts;
  std::string_view rest = user->text;
  for (rest.remove_prefix(without_standing(rest).size()); !rest.empty();
       rest.remove_prefix(texts.back().size())) {
    rest.remove_prefix(standing_mark.size());
    texts.push_back(without_standing(rest));
  }
  return texts;
}

bool holds_standing(const History& history, std::string_view text) {
  return std::ranges::any_of(history, [&](const MessagePtr& message) {
    return std::ranges::count(standing_in(*message), heading_of(text), heading_of) > 0;
  });
}

std::string with_standing(std::string_view summary, const History& before, const History& after,
                          std::size_t room) {
  std::set<std::string_view> seen;
  std::string kept;
  for (const MessagePtr& message : std::views::reverse(before)) {
    const std::vector<std::string_view> texts = standing_in(*message);
    for (const std::string_view text : std::views::reverse(texts)) {
      if (room < std::min(text.size(), least_useful_part) ||
          !seen.insert(heading_of(text)).second || holds_standing(after, text))
        continue;
      const std::string part = std::string(standing_mark) + without_mark(start_of(text, room));
      room -= std::min(room, part.size());
      kept.insert(0, part);
    }
  }
  return without_mark(summary) + kept;
}

std::string_view without_standing(std::string_view summary) {
  return summary.substr(0, summary.find(standing_mark));
}

}  // namespace rein::agent
