#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Splits sessions and documents into chunks for searching. No I/O.
namespace rein::recall {

struct Chunk {
  std::string place;
  std::string text;
};

/// Each chunk's `place` is `name:LINE`, with the number of its first line.
std::vector<Chunk> chunks_of_document(std::string_view text, std::string_view name);

/// Chunks the user's and the model's messages and the summaries in `lines`, which are complete
/// lines of a session file. Tool output is left out, since it is mostly outdated copies of project
/// files.
std::vector<Chunk> chunks_of_session(std::string_view lines, std::string_view id);

}  // namespace rein::recall
