#include "frontends/terminal/pager.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rein::terminal {
namespace {

std::size_t page_of(term::Size size) { return std::max<std::size_t>(size.rows, 2) - 1; }

}  // namespace

std::size_t Pager::top(term::Size size) const {
  return std::min(top_, lines_.size() - std::min(lines_.size(), page_of(size)));
}

bool Pager::handle(const term::Key& key, term::Size size) {
  const auto is = [&](std::string_view names) { return is_among(key.text, names); };
  top_ = top(size);
  if (is("up k ctrl+p")) top_ -= std::min<std::size_t>(top_, 1);
  if (is("pageup b ctrl+b")) top_ -= std::min(top_, page_of(size));
  if (is("down j ctrl+n enter")) ++top_;
  if (is("pagedown f ctrl+f") || key.text == " ") top_ += page_of(size);
  if (is("home g")) top_ = 0;
  if (is("end G")) top_ = SIZE_MAX;
  return !is("q escape ctrl+o ctrl+c");
}

LiveArea Pager::render(term::Size size) const {
  const std::size_t first = top(size);
  const std::size_t end = std::min(lines_.size(), first + page_of(size));
  LiveArea frame{
      Lines(lines_.begin() + static_cast<long>(first), lines_.begin() + static_cast<long>(end))};
  frame.lines.resize(page_of(size));
  frame.lines.emplace_back(
      fmt::format(" q closes · ↑ ↓ pgup pgdn home end · line {} of {} ", end, lines_.size()),
      TextStyle{.reverse = true});
  return frame;
}

}  // namespace rein::terminal
