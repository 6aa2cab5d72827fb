#pragma once

#include <optional>
#include <string>
#include <variant>

#include "api/message.hpp"
#include "base/time.hpp"
#include "frontends/terminal/theme.hpp"

/// The kinds of block in a transcript, and their rendering. No I/O.
namespace rein::terminal {

/// A message from the user.
struct UserBlock {
  std::string text;
};

struct TextBlock {
  std::string markdown;
};

struct ReasoningBlock {
  std::string text;
  std::optional<Duration> took;
};

struct ToolCard {
  ToolCall call;
  std::optional<Status> status;  ///< Set once the call has ended.
  std::string output;
  std::string diff;
};

struct NoticeBlock {
  std::string text;
  TextStyle look = look::quiet;
};

struct DiffBlock {
  std::string diff;
  bool paged = false;  ///< The pager shows it, so it folds to the names of its files.
};

struct QuoteBlock {
  std::string place;
  std::string text;
};

/// A two-column table of names and descriptions.
struct TableBlock {
  std::vector<std::pair<std::string, std::string>> rows;
};

using Block = std::variant<UserBlock, TextBlock, ReasoningBlock, ToolCard, NoticeBlock, DiffBlock,
                           QuoteBlock, TableBlock>;

enum class Detail { folded, whole };

Lines render(const Block& block, std::size_t width, Detail detail);
Lines render_card(const ToolCard& card, std::size_t width, Detail detail);

}  // namespace rein::terminal
