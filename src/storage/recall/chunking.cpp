#include "storage/recall/chunking.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::recall {
namespace {

/// About 200 tokens, which even the smallest embedding models accept without truncating.
constexpr std::size_t largest_piece = 800;

/// Returns the length of the next chunk. It ends before a heading if possible, or else after a
/// paragraph, a line or a word.
std::size_t piece_length(std::string_view text) {
  const std::string_view head = utf8::head(text, largest_piece);
  if (const std::size_t heading = head.find("\n#", 80); heading != std::string_view::npos)
    return heading + 1;
  if (head.size() == text.size()) return head.size();
  for (const std::string_view gap : {"\n\n", "\n", " "})
    if (const std::size_t at = head.rfind(gap);
        at != std::string_view::npos && at > largest_piece / 4)
      return at + gap.size();
  return head.size();
}

template <class Place>
void cut(std::string_view text, Place place_of_line, std::vector<Chunk>& pieces) {
  for (std::size_t line = 1; !text.empty();) {
    const std::string_view piece = text.substr(0, text[0] == '\n' ? 1 : piece_length(text));
    if (!trim(piece).empty()) pieces.push_back({place_of_line(line), std::string(trim(piece))});
    line += static_cast<std::size_t>(std::ranges::count(piece, '\n'));
    text.remove_prefix(piece.size());
  }
}

}  // namespace

std::vector<Chunk> chunks_of_document(std::string_view text, std::string_view name) {
  std::vector<Chunk> pieces;
  cut(text, [&](std::size_t line) { return fmt::format("{}:{}", name, line); }, pieces);
  return pieces;
}

std::vector<Chunk> chunks_of_session(std::string_view lines, std::string_view id) {
  std::vector<Chunk> pieces;
  for (const std::string_view line : split_lines(lines)) {
    const json::Value value = json::parse(line).value_or(nullptr);
    const json::View entry(value);
    const std::string_view type = entry["type"].text();
    if (type == "tool_result") continue;
    if (type == "user" && !is_among(entry["origin"].text(), "person steer")) continue;
    // Index only what the user typed: text added to a prompt may itself have been recalled.
    const std::string_view text =
        type == "compaction" ? entry["summary"].text()
                             : utf8::head(entry["text"].text(), entry["typed"].count(SIZE_MAX));
    const std::string place =
        fmt::format("session {}, {}, {}", id, entry["time"].text().substr(0, 10),
                    type == "compaction" ? "summary" : type);
    cut(text, [&](std::size_t) { return std::string(place); }, pieces);
  }
  return pieces;
}

}  // namespace rein::recall
