#pragma once

#include <string>
#include <string_view>

#include "models/providers/dialect.hpp"

namespace rein::providers {

/// The text of a request, kept from step to step. While the preamble stays and the history only
/// grows, a step encodes only its new messages, and each request extends the last byte for byte.
class RequestBody {
 public:
  /// The view lasts until the next call.
  std::string_view build(const Dialect& dialect, const ModelRequest& request);

  /// For when the dialect would now spell the same messages differently.
  void forget() { preamble_.reset(); }

 private:
  [[nodiscard]] bool is_extended_by(const ModelRequest& request) const;

  std::shared_ptr<const Preamble> preamble_;
  History encoded_;
  std::string text_;
};

}  // namespace rein::providers
