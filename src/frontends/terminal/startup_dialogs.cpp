#include "frontends/terminal/startup_dialogs.hpp"

#include "base/text.hpp"
#include "frontends/terminal/dialog.hpp"
#include "frontends/terminal/editor.hpp"
#include "frontends/terminal/terminal_screen.hpp"

namespace rein::terminal {
namespace {

class TextDialog final : public Dialog {
 public:
  TextDialog(std::string title, Echo echo, std::optional<std::string>& answer)
      : title_(std::move(title)), echo_(echo), answer_(answer) {}

  bool handle(const term::Key& key, std::size_t width) override {
    if (key.is("enter"))
      answer_ = trim(editor_.text());
    else if (key.kind == term::Key::Kind::pasted)
      editor_.insert(trim(key.text));
    else
      editor_.handle(key, width);
    return !answer_;
  }

  [[nodiscard]] LiveArea render(term::Size size) const override {
    LiveArea frame{hanging(Line(), title_, look::strong, size.columns)};
    Editor dots;
    dots.set(std::string(editor_.text().size(), '*'));
    frame.add(
        (echo_ == Echo::dots ? dots : editor_).render(Line("› ", look::chosen), size.columns, 3));
    frame.lines.emplace_back("enter goes on · esc goes back", look::quiet);
    return frame;
  }

 private:
  std::string title_;
  Echo echo_;
  std::optional<std::string>& answer_;
  Editor editor_;
};

Result<> run_dialog(Dialog& dialog, const std::stop_token& stop) {
  constexpr Duration rest_of_sequence = std::chrono::milliseconds(30);
  const auto tty = REIN_TRY(term::RawTerminal::open());
  const std::stop_callback on_stop(stop, term::RawTerminal::wake);
  TerminalScreen screen;
  term::KeyDecoder decoder;
  bool quit = false;
  for (bool open = true; open && !quit;) {
    screen.measure();
    screen.paint({}, dialog.render(screen.size()));
    const auto news = tty->wait(decoder.is_incomplete() ? after(rest_of_sequence) : never);
    quit = news.closed || stop.stop_requested();
    bool suspends = news.wants_suspend;
    for (const term::Key& key : news.bytes.empty() ? decoder.give_up() : decoder.feed(news.bytes)) {
      quit = quit || key.is("ctrl+c ctrl+d");
      suspends = suspends || key.is("ctrl+z");
      open = open && !quit && !key.is("escape") && dialog.handle(key, screen.size().columns);
    }
    if (!suspends) continue;
    screen.leave({});
    term::RawTerminal::suspend();
    term::RawTerminal::start_line();
  }
  screen.leave({});
  return quit ? cancelled() : Result<>();
}

}  // namespace

Result<std::optional<std::string>> pick_one(std::string title, std::vector<Item> items,
                                            const std::stop_token& stop) {
  std::optional<std::string> picked;
  const auto picker = make_picker(std::move(title), std::move(items),
                                  [&](const std::string& key) { picked = key; });
  REIN_TRY(run_dialog(*picker, stop));
  return picked;
}

Result<std::optional<std::string>> ask_for_text(std::string title, Echo echo,
                                                const std::stop_token& stop) {
  std::optional<std::string> answer;
  TextDialog dialog(std::move(title), echo, answer);
  REIN_TRY(run_dialog(dialog, stop));
  return answer;
}

}  // namespace rein::terminal
