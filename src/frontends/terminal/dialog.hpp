#pragma once

#include <functional>
#include <memory>

#include "api/events.hpp"
#include "base/term/painter.hpp"
#include "frontends/terminal/menu.hpp"

/// What takes the editor's place until the person has decided something. No I/O.
namespace rein::terminal {

class Dialog {
 public:
  virtual ~Dialog() = default;

  /// Returns false once it is done with.
  virtual bool handle(const term::Key& key, std::size_t width) = 0;

  /// What a key would be to it now. With `words`, any typing would pass for an answer.
  enum class Use { none, allows, refuses, words, other };
  [[nodiscard]] virtual Use use_of(const term::Key& /*key*/) const { return Use::other; }

  [[nodiscard]] virtual LiveArea render(term::Size size) const = 0;
};

/// `words` are the part of the question's prompt that is not on the screen yet.
std::unique_ptr<Dialog> make_question(event::Ask ask, std::string words,
                                      std::function<void(command::Answer)> answer);

/// Typing narrows the list. `choose` gets the item's key.
std::unique_ptr<Dialog> make_picker(std::string title, std::vector<Item> items,
                                    std::function<void(const std::string&)> choose);

}  // namespace rein::terminal
