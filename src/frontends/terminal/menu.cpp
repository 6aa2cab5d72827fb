#include "frontends/terminal/menu.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::terminal {

Menu::Menu(std::vector<Item> items) : items_(std::move(items)) {
  if (const auto current = std::ranges::find_if(items_, &Item::current); current != items_.end())
    at_ = static_cast<std::size_t>(current - items_.begin());
}

bool Menu::handle(const term::Key& key) {
  if (items_.empty() || !key.is("up ctrl+p down ctrl+n")) return false;
  at_ = (at_ + (key.is("up ctrl+p") ? items_.size() - 1 : 1)) % items_.size();
  return true;
}

Lines Menu::render(std::size_t width, std::size_t height) const {
  const std::size_t count = std::min(items_.size(), std::max<std::size_t>(height, 1));
  const std::size_t first = std::min(at_ - std::min(at_, count / 2), items_.size() - count);
  const std::span shown = std::span(items_).subspan(first, count);
  std::size_t column = 0;
  for (const Item& item : shown) column = std::max(column, Line(item.label).width() + 4);
  Lines lines;
  for (const Item& item : shown) {
    const bool on = &item == selected();
    Line line =
        Line(on ? "› " : "  ", look::chosen).add(item.label, on ? look::chosen : TextStyle());
    if (!item.detail.empty())
      line = line.clip(width * 2 / 3)
                 .pad(std::min(column, (width * 2 / 3) + 2))
                 .add(item.detail, look::quiet);
    lines.push_back(line.clip(width));
  }
  if (count < items_.size())
    lines.emplace_back(fmt::format("  {} of {}", at_ + 1, items_.size()), look::quiet);
  return lines;
}

std::optional<std::size_t> match_penalty(std::string_view typed, std::string_view text) {
  const auto same = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  const auto* at = text.begin();
  for (const char wanted : typed) {
    at = std::find_if(at, text.end(), [&](char c) { return same(c, wanted); });
    if (at++ == text.end()) return std::nullopt;
  }
  const std::string small = lower(text);
  const std::string sought = lower(typed);
  const std::string_view name =
      std::string_view(small).substr(small.rfind('/', small.size() - 2) + 1);
  std::size_t rank = 3;
  if (small.contains(sought)) rank = name.contains(sought) ? 1 : 2;
  if (small.starts_with(sought) || name.starts_with(sought)) rank = 0;
  return (rank * 10'000) + text.size();
}

}  // namespace rein::terminal
