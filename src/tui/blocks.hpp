#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/time.hpp"
#include "protocol/message.hpp"
#include "tui/looks.hpp"

/// The things that a transcript shows, and how each looks. No I/O.
namespace rein::tui {

/// What the person wrote.
struct Said {
  std::string text;
};

struct Prose {
  std::string markdown;
};

struct Thought {
  std::string text;
  std::optional<Duration> took;
};

struct Card {
  ToolCall call;
  std::optional<Status> status;  ///< Once it has ended.
  std::string output;
  std::string diff;
};

struct Remark {
  std::string text;
  Look look = look::quiet;
};

struct Patch {
  std::string diff;
};

struct Quote {
  std::string place;
  std::string text;
};

/// Names with what each means, in two columns.
struct Terms {
  std::vector<std::pair<std::string, std::string>> rows;
};

using Block = std::variant<Said, Prose, Thought, Card, Remark, Patch, Quote, Terms>;

enum class Detail { folded, whole };

Lines render(const Block& block, std::size_t width, Detail detail);
Lines render_card(const Card& card, std::size_t width, Detail detail);

}  // namespace rein::tui
