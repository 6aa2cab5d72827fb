#pragma once

#include <memory>

#include "api/provider.hpp"

namespace rein::providers {

/// Anthropic refuses a whole request if one tool has a parameter such as `$.xgafv` or `filter[id]`.
/// For Claude, wherever it is served, the result offers such a parameter under another name, and
/// gives calls the tool's own name back. So rules, hooks and tools never see the other name.
std::unique_ptr<Provider> with_valid_parameter_names(std::unique_ptr<Provider> model);

}  // namespace rein::providers
