#pragma once

#include <memory>
#include <optional>

#include "protocol/library.hpp"
#include "recall/embedder.hpp"

namespace rein::recall {

struct Options {
  std::string sessions;  ///< The folder of this project's session files.
  std::string current;   ///< The running session's file, which is no earlier one.
  std::string docs;      ///< Empty if there is no such folder.
  std::string indexes;   ///< Their folder; empty keeps them in memory.
  std::optional<EmbeddingModel> embedding;
};

/// With an embedding model it starts to work in the background; else at the first search.
std::shared_ptr<Library> make_library(Options options);

/// Where the indexes of a project are kept.
std::string indexes_of(const std::string& cache, std::string_view project);

}  // namespace rein::recall
