#include "frontends/terminal/dialog.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "frontends/terminal/editor.hpp"

namespace rein::terminal {
namespace {

using term::Key;
using Answered = std::function<void(command::Answer)>;

LiveArea heading(std::string_view words, std::size_t width) {
  LiveArea frame;
  for (const std::string_view line : split(trim(words), '\n'))
    append(frame.lines,
           hanging(Line(), line, frame.lines.empty() ? look::strong : TextStyle(), width));
  return frame;
}

/// A yes/always/no dialog. Only the keys y, a and n answer it; Enter and pastes do not.
class ConsentDialog final : public Dialog {
 public:
  ConsentDialog(event::Ask ask, std::string words, Answered answer)
      : ask_(std::move(ask)), words_(std::move(words)), answer_(std::move(answer)) {}

  bool handle(const Key& key, std::size_t width) override {
    if (reason_ && key.is("enter")) return decide(Decision::deny, trim(reason_->text()));
    if (reason_ && key.is("backspace") && reason_->text().empty()) reason_.reset();
    if (reason_) reason_->handle(key, width);
    if (reason_ || key.kind != Key::Kind::typed) return true;
    const std::string letter = lower(key.text);
    if (letter == "y") return decide(Decision::allow);
    if (letter == "a" && offers_always()) return decide(Decision::always);
    if (letter == "n" && ask_.tool_id.empty()) return decide(Decision::deny);
    if (letter == "n") reason_.emplace();
    return true;
  }

  [[nodiscard]] Use use_of(const Key& key) const override {
    if (reason_) return Use::other;
    const std::string letter = key.kind == Key::Kind::typed ? lower(key.text) : "";
    if (letter == "y" || (letter == "a" && offers_always())) return Use::allows;
    return letter == "n" ? Use::refuses : Use::none;
  }

  [[nodiscard]] LiveArea render(term::Size size) const override {
    LiveArea frame = heading(words_, size.columns);
    if (reason_) {
      append(frame.lines, Line("No. Tell the model why, if you like, and press enter.", look::quiet)
                              .wrap(size.columns));
      frame.add(reason_->render(Line("› ", look::chosen), size.columns, 4));
      return frame;
    }
    Line keys = Line("y", look::chosen).add(" yes   ");
    if (offers_always()) keys.add("a", look::chosen).add(" always   ");
    append(frame.lines, keys.add("n", look::chosen)
                            .add(" no   ")
                            .add("esc interrupts", look::quiet)
                            .wrap(size.columns));
    return frame;
  }

 private:
  [[nodiscard]] bool offers_always() const {
    return std::ranges::count(ask_.options, Decision::always) > 0;
  }

  bool decide(Decision decision, std::string_view text = {}) {
    answer_({.ask_id = ask_.id, .decision = decision, .text = std::string(text)});
    return false;
  }

  event::Ask ask_;
  std::string words_;
  Answered answer_;
  std::optional<Editor> reason_;
};

/// A dialog in which the user picks one or several choices, or types an answer.
class ChoiceDialog final : public Dialog {
 public:
  ChoiceDialog(event::Ask ask, Answered answer)
      : ask_(std::move(ask)), answer_(std::move(answer)), ticked_(ask_.choices.size()) {}

  bool handle(const Key& key, std::size_t width) override {
    const std::size_t count = ask_.choices.size();
    const bool choosing = count > 0 && words_.text().empty();
    if (choosing && key.is("up down"))
      at_ = (at_ + (key.is("up") ? count - 1 : 1)) % count;
    else if (choosing && ask_.multiple && key.text == " ")
      ticked_[at_] = !ticked_[at_];
    else if (!key.is("enter"))
      words_.handle(key, width);
    else if (const std::string text = answer_text(); !text.empty()) {
      answer_({.ask_id = ask_.id, .decision = Decision::allow, .text = text});
      return false;
    }
    return true;
  }

  [[nodiscard]] Use use_of(const Key& /*key*/) const override { return Use::words; }

  [[nodiscard]] LiveArea render(term::Size size) const override {
    LiveArea frame = heading(ask_.prompt, size.columns);
    for (std::size_t at = 0; at < ask_.choices.size(); ++at) {
      const bool on = at == at_ && words_.text().empty();
      Line mark =
          Line(on ? "› " : "  ", look::chosen).add(fmt::format("{}. ", at + 1), look::quiet);
      if (ask_.multiple) mark.add(ticked_[at] ? "[x] " : "[ ] ");
      append(frame.lines,
             hanging(mark, ask_.choices[at], on ? look::chosen : TextStyle(), size.columns));
    }
    frame.add(words_.render(Line(ask_.choices.empty() ? "› " : "  Or in your words: ", look::quiet),
                            size.columns, 4));
    frame.lines.emplace_back(
        fmt::format("{}enter answers · esc interrupts", ask_.multiple ? "space ticks · " : ""),
        look::quiet);
    return frame;
  }

 private:
  [[nodiscard]] std::string answer_text() const {
    const std::string typed = ask_.spelled_out(words_.text());
    std::vector<std::string_view> parts;
    for (std::size_t at = 0; at < ask_.choices.size(); ++at)
      if (ticked_[at]) parts.emplace_back(ask_.choices[at]);
    if (!typed.empty()) parts.emplace_back(typed);
    if (parts.empty() && !ask_.choices.empty()) parts.emplace_back(ask_.choices[at_]);
    return join(parts, "; ");
  }

  event::Ask ask_;
  Answered answer_;
  std::vector<bool> ticked_;
  std::size_t at_ = 0;
  Editor words_;
};

class Picker final : public Dialog {
 public:
  Picker(std::string title, std::vector<Item> items, std::function<void(const std::string&)> choose)
      : title_(std::move(title)),
        items_(std::move(items)),
        choose_(std::move(choose)),
        menu_(items_) {}

  bool handle(const Key& key, std::size_t width) override {
    if (key.is("enter") && menu_.selected() != nullptr) {
      choose_(menu_.selected()->key);
      return false;
    }
    if (menu_.handle(key) || !filter_.handle(key, width)) return true;
    std::vector<Item> left;
    std::ranges::copy_if(items_, std::back_inserter(left), [&](const Item& item) {
      return lower(item.label + " " + item.detail).contains(lower(trim(filter_.text())));
    });
    menu_ = Menu(std::move(left));
    return true;
  }

  [[nodiscard]] LiveArea render(term::Size size) const override {
    LiveArea frame = filter_.render(Line(title_ + ": ", look::strong), size.columns, 1);
    append(frame.lines, menu_.render(size.columns, std::min<std::size_t>(size.rows / 2, 10)));
    frame.lines.emplace_back("type to narrow · enter picks · esc closes", look::quiet);
    return frame;
  }

 private:
  std::string title_;
  std::vector<Item> items_;
  std::function<void(const std::string&)> choose_;
  Menu menu_;
  Editor filter_;
};

}  // namespace

std::unique_ptr<Dialog> make_question(event::Ask ask, std::string words, Answered answer) {
  if (ask.kind == AskKind::question)
    return std::make_unique<ChoiceDialog>(std::move(ask), std::move(answer));
  return std::make_unique<ConsentDialog>(std::move(ask), std::move(words), std::move(answer));
}

std::unique_ptr<Dialog> make_picker(std::string title, std::vector<Item> items,
                                    std::function<void(const std::string&)> choose) {
  return std::make_unique<Picker>(std::move(title), std::move(items), std::move(choose));
}

}  // namespace rein::terminal
