#include "base/term/paste_detector.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::term {
namespace {

constexpr std::size_t longest_command = 40;

}  // namespace

bool PasteDetector::must_wait(const Key& key) const {
  if (!held_.empty()) return key.kind == Key::Kind::typed || key.is("enter tab ctrl+j");
  if (!key.is("enter tab")) return false;
  // Do not hold back a command's Enter: later keys may be meant for the program that it starts.
  static const RE2 command(R"(^(![^\[]|/[a-z][\w:-]*( |$)|/$))");
  return !RE2::PartialMatch(line_, command);
}

std::vector<Key> PasteDetector::feed(std::vector<Key> keys) {
  std::vector<Key> certain;
  const bool has_tab = std::ranges::any_of(keys, [](const Key& key) { return key.is("tab"); });
  bool has_whole_line = false;
  bool is_text = false;
  for (Key& key : keys) {
    const bool typed = key.kind == Key::Kind::typed;
    // Backslash followed by Enter is how the user types a line break.
    const bool follows_text = std::exchange(is_text, typed && key.text != "\\");
    if (!must_wait(key)) {
      if (is_incomplete()) std::ranges::move(give_up(), std::back_inserter(certain));
      line_ = typed ? line_.substr(0, longest_command) + key.text : "";
      certain.push_back(std::move(key));
      continue;
    }
    if (typed && std::exchange(at_line_start_, false)) ++further_lines_;
    // Two lines may also be prompts that were typed ahead or queued, unless they arrived in one
    // read.
    is_paste_ = is_paste_ || further_lines_ > 1 || (typed && has_whole_line && !has_tab);
    if (key.is("enter ctrl+j")) at_line_start_ = true;
    has_whole_line = has_whole_line || (key.is("enter") && follows_text);
    // Keep one byte past the limit, so that the receiver can tell that the paste was too large.
    if (text_.size() <= limits::piped_input)
      text_ += typed ? key.text : key.is("tab") ? "\t" : key.is("enter") ? "\r" : "\n";
    if (!is_paste_) held_.push_back(std::move(key));
  }
  return certain;
}

std::vector<Key> PasteDetector::give_up() {
  PasteDetector ended = std::exchange(*this, {});
  if (!ended.is_paste_) return std::move(ended.held_);
  return {{Key::Kind::pasted, replace_all(replace_all(ended.text_, "\r\n", "\n"), "\r", "\n")}};
}

}  // namespace rein::term
