#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace rein {

enum class RecallSource { memory, docs };

struct Passage {
  std::string place;  ///< For display: a file and its line, or a session and its date.
  std::string path;   ///< The resolved path of a document.
  std::string text;
  double score = 0;  ///< From 0 to 1.
};

/// Searches the project's earlier sessions and its documents. Thread-safe.
class RecallService {
 public:
  virtual ~RecallService() = default;

  [[nodiscard]] virtual bool has(RecallSource source) const = 0;

  struct Found {
    std::vector<Passage> passages;  ///< The best first.
    std::string caveat;             ///< Set if the search fell back to keywords; says why.
  };
  virtual Result<Found> search(RecallSource source, std::string_view query, std::size_t most,
                               const std::stop_token& stop) = 0;
};

/// Formats passages for a model: each under its source, in a fence that its text cannot close.
std::string quote(std::span<const Passage> passages);

}  // namespace rein
