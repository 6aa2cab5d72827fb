#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "config/settings.hpp"

/// What rein knows of hosted models, from hosted_models.tsv. The file's text is part of the
/// program, and a look-up parses only the row that it finds.
namespace rein::providers {

struct HostedModel {
  std::string_view provider;
  std::string_view name;
  /// Where a longer prompt costs more, this is the window that `price` covers.
  std::size_t window = 0;
  std::size_t max_output = 0;  ///< 0 if unknown.
  config::Price price;
  bool open_weights = false;  ///< The model also runs elsewhere, with other limits and prices.
  bool adaptive_thinking = false;
};

/// Prefers the row of `provider`, and then that of the model's maker, unless the model has open
/// weights. Also matches dated snapshots and the clouds' forms of a name, but not other variants.
std::optional<HostedModel> find_hosted_model(std::string_view name, std::string_view provider);

/// Returns Bedrock's id of a Claude model, which may have a date and a version after `start`.
std::optional<std::string_view> find_bedrock_id(std::string_view start);

/// Whether `name` is a model that runs only at a hosted service. A gateway's prefix such as
/// `anthropic/` is allowed.
bool is_hosted_only(std::string_view name);

double cost_of(const Usage& usage, const config::Price& price);

struct TableFile {
  std::string_view path;
  std::string_view text;
};

/// Returns hosted_models.tsv. The build generates this function.
std::span<const TableFile> table_files();

}  // namespace rein::providers
