#include "frontends/terminal/pager.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "frontends/terminal/diff_view.hpp"

namespace rein::terminal {
namespace {

std::size_t page_of(term::Size size) { return std::max<std::size_t>(size.rows, 2) - 1; }

}  // namespace

std::size_t Pager::top(term::Size size) const {
  return std::min(top_, lines_.size() - std::min(lines_.size(), page_of(size)));
}

template <class Wanted>
void Pager::seek(std::size_t from, bool forward, Wanted wanted) {
  // Going back from line 0 wraps around to SIZE_MAX, which ends the loop.
  for (std::size_t at = forward ? from : from - 1; at < lines_.size(); forward ? ++at : --at) {
    if (!wanted(lines_[at].plain())) continue;
    found_ = top_ = at;
    return;
  }
  missed_ = true;
}

void Pager::seek_text(std::size_t from, bool forward) {
  if (sought_.empty()) return;
  seek(from, forward, [&](const std::string& line) { return lower(line).contains(sought_); });
}

void Pager::handle_in_search(const term::Key& key, term::Size size) {
  if (!key.is("enter escape ctrl+c")) return void(search_->handle(key, size.columns));
  const std::string typed = lower(search_->text());
  search_.reset();
  if (!key.is("enter")) return;
  if (!typed.empty()) sought_ = typed;
  seek_text(top_, true);
  if (std::exchange(missed_, false)) seek_text(top_, false);
}

bool Pager::handle(const term::Key& key, term::Size size) {
  const auto is = [&](std::string_view names) { return is_among(key.text, names); };
  const std::size_t before = top_ = top(size);
  missed_ = false;
  if (search_) {
    handle_in_search(key, size);
    return true;
  }
  if (is("up k ctrl+p")) top_ -= std::min<std::size_t>(top_, 1);
  if (is("pageup b ctrl+b")) top_ -= std::min(top_, page_of(size));
  if (is("down j ctrl+n enter")) ++top_;
  if (is("pagedown f ctrl+f") || key.text == " ") top_ += page_of(size);
  if (is("home g")) top_ = 0;
  if (is("end G")) top_ = SIZE_MAX;
  if (top_ != before) found_.reset();

  const bool forward = is("n ]");
  const std::size_t from = found_.value_or(top_) + (forward ? 1 : 0);
  if (is("n N")) seek_text(from, forward);
  if (is("[ ]"))
    seek(from, forward, [](const std::string& line) { return line.contains(file_mark); });
  if (is("/")) search_.emplace();
  return !is("q escape ctrl+o ctrl+c");
}

LiveArea Pager::render(term::Size size) const {
  const std::size_t first = top(size);
  const std::size_t end = std::min(lines_.size(), first + page_of(size));
  LiveArea frame{
      Lines(lines_.begin() + static_cast<long>(first), lines_.begin() + static_cast<long>(end))};
  if (found_ && *found_ >= first && *found_ < end)
    frame.lines[*found_ - first] = Line(lines_[*found_].plain(), {.reverse = true});
  frame.lines.resize(page_of(size));
  if (search_)
    frame.add(search_->render(Line("/"), size.columns, 1));
  else
    frame.lines.emplace_back(
        fmt::format(" q closes · {} · line {} of {} ",
                    missed_ ? "not found" : "↑ ↓ pgup pgdn · / n searches · [ ] files", end,
                    lines_.size()),
        TextStyle{.reverse = true});
  return frame;
}

}  // namespace rein::terminal
