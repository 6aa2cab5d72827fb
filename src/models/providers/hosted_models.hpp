#pragma once

#include <string_view>

#include "config/settings.hpp"

namespace rein::providers {

/// What the hosted services do not tell through their APIs.
struct HostedModel {
  std::string_view provider;
  std::string_view name;
  std::size_t window;
  config::Price price;
};

/// Matches a dated snapshot too, but no other relative: those differ in price.
const HostedModel* find_hosted_model(std::string_view name);

/// Whether that is the name of a model that runs only at a hosted service, with or without a
/// gateway's prefix such as `anthropic/`.
bool is_hosted_only(std::string_view name);

double cost_of(const Usage& usage, const config::Price& price);

}  // namespace rein::providers
