#pragma once

#include <string>
#include <string_view>

#include "models/providers/dialect.hpp"

namespace rein::providers {

/// Caches a request's JSON text between steps. While the preamble is unchanged and the history only
/// grows, each step encodes only its new messages, and each request extends the last byte for byte.
class RequestBody {
 public:
  /// Returns the request's text. The view is valid until the next call.
  std::string_view build(const Dialect& dialect, const ModelRequest& request);

  /// Drops the cached text. Call it when the dialect would encode the same messages differently.
  void forget() { preamble_.reset(); }

 private:
  [[nodiscard]] bool is_extended_by(const ModelRequest& request) const;

  std::shared_ptr<const Preamble> preamble_;
  History encoded_;
  std::string text_;
};

}  // namespace rein::providers
