#pragma once

#include <memory>

#include "api/guidance.hpp"
#include "api/provider.hpp"

namespace rein::text_calls {

/// A provider whose replies hold proper calls, whatever form the model gave them. It keeps markup
/// from the stream, bounds the thinking, and speaks the text protocol when a request demands a
/// valid action or the model has no support for tools.
std::unique_ptr<Provider> guide(std::unique_ptr<Provider> model, const Guidance& guidance);

}  // namespace rein::text_calls
