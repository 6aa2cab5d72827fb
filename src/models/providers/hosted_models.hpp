#pragma once

#include <string_view>

#include "config/settings.hpp"

namespace rein::providers {

/// A hosted model's context window and price, which the services' APIs do not report.
struct HostedModel {
  std::string_view provider;
  std::string_view name;
  std::size_t window;
  config::Price price;
};

/// Also matches dated snapshots of a model, but not other variants, whose prices differ.
const HostedModel* find_hosted_model(std::string_view name);

/// Whether the model may also run elsewhere than at the provider that lists it.
bool has_open_weights(const HostedModel& model);

/// Whether `name` is a model that runs only at a hosted service. A gateway's prefix such as
/// `anthropic/` is allowed.
bool is_hosted_only(std::string_view name);

double cost_of(const Usage& usage, const config::Price& price);

}  // namespace rein::providers
