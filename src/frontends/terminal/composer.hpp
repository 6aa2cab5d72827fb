#pragma once

#include <map>
#include <optional>

#include "api/commands.hpp"
#include "frontends/terminal/completion.hpp"
#include "frontends/terminal/editor.hpp"
#include "frontends/terminal/input_history.hpp"

namespace rein::terminal {

/// Where a prompt is written: the editor, with history, completion, folded pastes and images.
class Composer {
 public:
  struct Sources {
    InputHistory history;
    std::vector<Item> commands;
    std::function<std::span<const std::string>()> files;
  };
  explicit Composer(Sources sources) : sources_(std::move(sources)) {}

  enum class Outcome { used, unused, submit };
  Outcome handle(const term::Key& key, std::size_t width);

  [[nodiscard]] bool empty() const { return editor_.text().empty(); }

  /// The draft with its pastes unfolded, and the images whose marks it still has.
  [[nodiscard]] command::Prompt draft() const;

  void set(std::string_view text);
  void insert(std::string_view text) { editor_.insert(folded(std::string(text))); }
  void set_commands(std::vector<Item> commands) { sources_.commands = std::move(commands); }
  void remember(const std::string& text) { sources_.history.add(text); }
  void attach(Image image);

  /// Puts a prompt that was not sent after all before the draft.
  void give_back(command::Prompt prompt);

  /// For when the list of files has come.
  void complete_again();

  [[nodiscard]] LiveArea render(term::Size size, std::string_view hint) const;

  /// The completions, which stand below the editor.
  [[nodiscard]] Lines menu(term::Size size) const;

 private:
  struct Search {
    Editor words;
    std::optional<std::size_t> found;
  };

  Outcome handle_in_search(const term::Key& key, std::size_t width);
  std::optional<Outcome> handle_in_menu(const term::Key& key);
  bool edit(const term::Key& key, std::size_t width);
  bool browse(bool older);
  std::string folded(const std::string& text);
  std::string marked(Image image);

  Sources sources_;
  Editor editor_;
  Completion completion_;
  std::optional<Search> search_;
  std::map<std::string, std::string> pastes_;  ///< By the mark that stands for each.
  std::map<std::string, Image> images_;
  std::size_t steps_back_ = 0;  ///< In the history.
  std::string put_aside_;
  std::string found_text_;
};

}  // namespace rein::terminal
