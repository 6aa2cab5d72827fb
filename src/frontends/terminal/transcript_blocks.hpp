#pragma once

#include <optional>
#include <string>
#include <variant>

#include "api/message.hpp"
#include "base/time.hpp"
#include "frontends/terminal/theme.hpp"

/// The things that a transcript shows, and how each looks. No I/O.
namespace rein::terminal {

/// What the person wrote.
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
  std::optional<Status> status;  ///< Once it has ended.
  std::string output;
  std::string diff;
};

struct NoticeBlock {
  std::string text;
  TextStyle look = look::quiet;
};

struct DiffBlock {
  std::string diff;
};

struct QuoteBlock {
  std::string place;
  std::string text;
};

/// Names with what each means, in two columns.
struct TableBlock {
  std::vector<std::pair<std::string, std::string>> rows;
};

using Block = std::variant<UserBlock, TextBlock, ReasoningBlock, ToolCard, NoticeBlock, DiffBlock,
                           QuoteBlock, TableBlock>;

enum class Detail { folded, whole };

Lines render(const Block& block, std::size_t width, Detail detail);
Lines render_card(const ToolCard& card, std::size_t width, Detail detail);

}  // namespace rein::terminal
