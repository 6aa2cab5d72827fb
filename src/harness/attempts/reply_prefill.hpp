#pragma once

#include <memory>

#include "api/provider.hpp"

namespace rein::harness {

/// Wraps a provider to prefill the reply with `Preamble::reply_start`, an opening code fence, if
/// the server can continue a message. The reply and its deltas then contain the whole block,
/// including the closing fence. Other servers get the request without the prefill and the stop
/// text.
std::unique_ptr<Provider> with_reply_start(std::unique_ptr<Provider> model);

}  // namespace rein::harness
