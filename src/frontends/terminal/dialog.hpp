#pragma once

#include <functional>
#include <memory>

#include "api/events.hpp"
#include "base/term/painter.hpp"
#include "frontends/terminal/menu.hpp"

/// Dialogs, which replace the editor until the user has made a choice. No I/O.
namespace rein::terminal {

class Dialog {
 public:
  virtual ~Dialog() = default;

  /// Returns false once the dialog is finished.
  virtual bool handle(const term::Key& key, std::size_t width) = 0;

  /// What a key would do in the dialog's current state. `words` means that any typed text could
  /// become the answer.
  enum class Use { none, allows, refuses, words, other };
  [[nodiscard]] virtual Use use_of(const term::Key& /*key*/) const { return Use::other; }

  [[nodiscard]] virtual LiveArea render(term::Size size) const = 0;
};

/// `words` is the part of the question's prompt that is not on the screen yet.
std::unique_ptr<Dialog> make_question(event::Ask ask, std::string words,
                                      std::function<void(command::Answer)> answer);

/// Typing narrows the list. `choose` gets the item's key.
std::unique_ptr<Dialog> make_picker(std::string title, std::vector<Item> items,
                                    std::function<void(const std::string&)> choose);

}  // namespace rein::terminal
