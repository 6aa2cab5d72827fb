#include "frontends/terminal/composer.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace rein::terminal {
namespace {

using term::Key;

constexpr std::size_t unfolded_lines = 10;
constexpr std::size_t unfolded_bytes = 1000;
constexpr std::size_t mark_width = 2;

/// The editor lays out all of its text for each key.
constexpr std::size_t most_unfolded_bytes = 200'000;

}  // namespace

std::string Composer::folded(const std::string& text) {
  const std::size_t lines = split_lines(text).size();
  if (lines <= unfolded_lines && text.size() <= unfolded_bytes) return text;
  std::string mark = fmt::format("[paste {}: {}]", pastes_.size() + 1,
                                 lines > 1 ? plural(lines, "line") : format_size(text.size()));
  pastes_[mark] = text;
  return mark;
}

std::string Composer::marked(Image image) {
  std::string mark = fmt::format("[image {}]", images_.size() + 1);
  images_[mark] = std::move(image);
  return mark;
}

void Composer::attach(Image image) { editor_.insert(marked(std::move(image)) + " "); }

command::Prompt Composer::draft() const {
  command::Prompt prompt;
  // Expand in one pass, since a paste may itself contain text that looks like a placeholder.
  for (std::string_view rest = editor_.text(); !rest.empty();) {
    const std::size_t size = rest.starts_with('[') ? rest.find(']') + 1 : 0;
    const std::string mark(rest.substr(0, std::min<std::size_t>(size, 64)));
    if (const auto image = images_.find(mark); image != images_.end())
      prompt.images.push_back(image->second);
    const auto paste = pastes_.find(mark);
    const std::string_view plain = rest.substr(0, rest.find('[', 1));
    prompt.text += paste == pastes_.end() ? plain : paste->second;
    rest.remove_prefix(paste == pastes_.end() ? plain.size() : mark.size());
  }
  return prompt;
}

void Composer::set(std::string_view text) {
  editor_.set(text.size() > 8 * unfolded_bytes ? folded(std::string(text)) : std::string(text));
  completion_ = {};
  search_.reset();
  steps_back_ = 0;
  offered_ = false;
}

void Composer::give_back(command::Prompt prompt) {
  for (Image& image : prompt.images) {
    const auto known =
        std::ranges::find(images_, image, [](const auto& one) { return one.second; });
    if (known == images_.end() || !prompt.text.contains(known->first))
      prompt.text += " " + marked(std::move(image));
  }
  set(empty() ? prompt.text : prompt.text + "\n" + draft().text);
}

void Composer::offer(command::Prompt prompt) {
  give_back(std::move(prompt));
  offered_ = true;
}

std::optional<std::pair<std::size_t, std::size_t>> Composer::nearest_paste() const {
  const std::string& text = editor_.text();
  const std::size_t cursor = editor_.before_cursor().size();
  std::optional<std::pair<std::size_t, std::size_t>> nearest;
  std::size_t least = SIZE_MAX;
  for (const std::string& mark : std::views::keys(pastes_))
    for (std::size_t at = text.find(mark); at != text.npos; at = text.find(mark, at + 1)) {
      const std::size_t closest = std::clamp(cursor, at, at + mark.size());
      const std::size_t distance = std::max(cursor, closest) - std::min(cursor, closest);
      if (distance >= least) continue;
      least = distance;
      nearest = {at, mark.size()};
    }
  return nearest;
}

Result<> Composer::unfold() {
  const auto found = nearest_paste();
  if (!found) return {};
  const auto [at, size] = *found;
  const std::string& text = pastes_.at(editor_.text().substr(at, size));
  if (text.size() > most_unfolded_bytes)
    return fail("The paste is too large to edit here", "ctrl+g opens it in your editor.");
  editor_.replace_range(at, at + size, text);
  completion_ = {};
  return {};
}

void Composer::complete_again() {
  completion_ = complete(editor_.before_cursor(), sources_.commands, sources_.files);
}

bool Composer::browse(bool older) {
  const std::vector<std::string>& all = sources_.history.all();
  if (steps_back_ == (older ? all.size() : 0)) return false;
  if (steps_back_ == 0) put_aside_ = editor_.text();
  const std::size_t steps = older ? steps_back_ + 1 : steps_back_ - 1;
  set(steps == 0 ? put_aside_ : all[all.size() - steps]);
  steps_back_ = steps;
  return true;
}

Composer::Outcome Composer::handle_in_search(const Key& key, std::size_t width) {
  const std::vector<std::string>& all = sources_.history.all();
  const bool narrows = key.kind != Key::Kind::named || key.is("backspace ctrl+u ctrl+w");
  if (!narrows && !key.is("ctrl+r")) {
    if (search_->found && !key.is("escape ctrl+g ctrl+c")) set(all[*search_->found]);
    search_.reset();
    return Outcome::used;
  }
  if (narrows) {
    search_->words.handle(key, width);
    search_->found.reset();
    found_text_.clear();
  }
  const std::string sought = lower(search_->words.text());
  for (std::size_t at = search_->found.value_or(all.size()); at-- > 0;) {
    if (all[at] == found_text_ || !lower(all[at]).contains(sought)) continue;
    search_->found = at;
    found_text_ = all[at];
    break;
  }
  return Outcome::used;
}

std::optional<Composer::Outcome> Composer::handle_in_menu(const Key& key) {
  const Item* selected = completion_.menu.selected();
  if (selected == nullptr) return std::nullopt;
  if (completion_.menu.handle(key)) return Outcome::used;
  if (!key.is("tab enter escape")) return std::nullopt;
  const bool typed_out = editor_.before_cursor().ends_with(selected->key);
  const bool submits = key.is("enter") && (completion_.is_command || typed_out);
  if (!key.is("escape"))
    editor_.replace_before_cursor(completion_.replaces, selected->key + (submits ? "" : " "));
  completion_ = {};
  return submits ? Outcome::submit : Outcome::used;
}

bool Composer::edit(const Key& key, std::size_t width) {
  const std::string_view before = editor_.before_cursor();
  const std::string mark(
      before.ends_with(']') ? before.substr(std::min(before.rfind('['), before.size())) : "");
  // An edit within a placeholder would lose the paste, so that key unfolds it instead.
  if (const auto paste = nearest_paste();
      paste && (key.kind != Key::Kind::named || key.is("backspace delete")) &&
      before.size() > paste->first && before.size() < paste->first + paste->second)
    std::ignore = unfold();
  else if (key.kind == Key::Kind::pasted)
    editor_.insert(folded(key.text));
  else if (key.is("alt+enter shift+enter ctrl+j"))
    editor_.insert("\n");
  else if (key.is("enter"))
    editor_.replace_before_cursor(1, "\n");  // Replaces the backslash.
  else if (key.is("backspace") && (pastes_.contains(mark) || images_.contains(mark)))
    editor_.replace_before_cursor(mark.size(), "");
  else
    return editor_.handle(key, term::room_in(width, mark_width));
  return true;
}

Composer::Outcome Composer::handle(const Key& key, std::size_t width) {
  if (std::exchange(offered_, false) && key == Key{Key::Kind::typed, "/"}) set("");
  if (search_) return handle_in_search(key, width);
  if (const auto outcome = handle_in_menu(key)) return *outcome;
  if (key.is("enter") && !editor_.before_cursor().ends_with('\\')) return Outcome::submit;
  if (key.is("ctrl+r")) {
    search_.emplace();
    found_text_.clear();
    completion_ = {};
  } else if (edit(key, width)) {
    complete_again();
  } else if (!key.is("up ctrl+p down ctrl+n") || !browse(key.is("up ctrl+p"))) {
    return Outcome::unused;
  }
  return Outcome::used;
}

LiveArea Composer::render(term::Size size, std::string_view hint) const {
  if (search_) {
    LiveArea frame =
        search_->words.render(Line("Search the history: ", look::strong), size.columns, 1);
    frame.lines.push_back(
        search_->found ? Line("› ", look::chosen).add(excerpt(found_text_, 1000)).clip(size.columns)
                       : Line("  ctrl+r finds older ones · enter takes it", look::quiet));
    return frame;
  }
  LiveArea frame = editor_.render(Line("› ", look::chosen), size.columns,
                                  std::max<std::size_t>(size.rows / 3, 3));
  if (empty()) frame.lines[0].add(hint, look::quiet);
  if (nearest_paste()) frame.lines.emplace_back("  ctrl+x opens the paste", look::quiet);
  return frame;
}

Lines Composer::menu(term::Size size) const {
  return completion_.menu.render(size.columns, std::min<std::size_t>(size.rows / 3, 8));
}

}  // namespace rein::terminal
