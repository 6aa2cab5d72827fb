#pragma once

#include <memory>

#include "api/provider.hpp"

namespace rein::harness {

/// Wraps a provider so that `Preamble::reply_start`, an opening code fence, begins the reply on a
/// server that can continue a message. The reply and its deltas then hold the whole block, closed.
/// Any other server is asked without it, and without the stop text.
std::unique_ptr<Provider> with_reply_start(std::unique_ptr<Provider> model);

}  // namespace rein::harness
