#pragma once

#include "api/provider.hpp"

namespace rein::extensions {

/// A copy of a request that transforms may change, piece by piece. No I/O.
class RequestDraft {
 public:
  explicit RequestDraft(const ModelRequest& request)
      : preamble_(request.preamble), history_(request.history.begin(), request.history.end()) {}

  /// Returns the segments as extensions see them. Fails if they exceed the limits.
  [[nodiscard]] Result<json::Array> segments() const;

  /// Applies all replacements or none. An error's message is worded to follow "it".
  Result<> replace(const json::Object& replacements);

  void prepend(std::string context);

  /// The result borrows this object.
  [[nodiscard]] ModelRequest request() const { return {preamble_, history_}; }

 private:
  std::shared_ptr<const Preamble> preamble_;
  History history_;
};

}  // namespace rein::extensions
