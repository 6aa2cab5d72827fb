#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Cuts sessions and documents into the pieces that are searched. No I/O.
namespace rein::recall {

struct Chunk {
  std::string place;
  std::string text;
};

/// Each is placed as `name:LINE`, by its first line.
std::vector<Chunk> pieces_of_document(std::string_view text, std::string_view name);

/// What the person and the model said in whole lines of a session file, and its summaries. Tool
/// output is left out: it is mostly the project's files, as they no longer are.
std::vector<Chunk> pieces_of_session(std::string_view lines, std::string_view id);

}  // namespace rein::recall
