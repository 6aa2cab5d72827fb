#pragma once

#include <map>
#include <optional>

#include "api/commands.hpp"
#include "frontends/terminal/completion.hpp"
#include "frontends/terminal/editor.hpp"
#include "frontends/terminal/input_history.hpp"

namespace rein::terminal {

/// The prompt input: an editor with history, completion, folded pastes and images.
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

  /// Returns the draft with its pastes expanded, and the images whose placeholders are still in it.
  [[nodiscard]] command::Prompt draft() const;

  void set(std::string_view text);
  void insert(std::string_view text) { editor_.insert(folded(std::string(text))); }
  void set_commands(std::vector<Item> commands) { sources_.commands = std::move(commands); }
  void remember(const std::string& text) { sources_.history.add(text); }
  void attach(Image image);

  /// Puts an unsent prompt back into the editor, in front of the current draft.
  void give_back(command::Prompt prompt);

  /// Like `give_back`, but if the next key starts a slash command, the command replaces the prompt.
  void offer(command::Prompt prompt);

  /// Replaces the folded paste nearest to the cursor with its text. Does nothing if there is none.
  Result<> unfold();

  /// Recomputes the completions, for example when the file list has arrived.
  void complete_again();

  [[nodiscard]] LiveArea render(term::Size size, std::string_view hint) const;

  /// Renders the completions, which are shown below the editor.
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
  /// Returns the position and the length of the paste's placeholder that is nearest to the cursor.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> nearest_paste() const;
  std::string folded(const std::string& text);
  std::string marked(Image image);

  Sources sources_;
  Editor editor_;
  Completion completion_;
  std::optional<Search> search_;
  std::map<std::string, std::string> pastes_;  ///< Keyed by placeholder text.
  std::map<std::string, Image> images_;
  std::size_t steps_back_ = 0;  ///< The position in the history, counted from the newest entry.
  std::string put_aside_;
  std::string found_text_;
  bool offered_ = false;  ///< The draft is from `offer`, and no key has come since.
};

}  // namespace rein::terminal
