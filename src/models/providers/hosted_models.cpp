#include "models/providers/hosted_models.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/text.hpp"

namespace rein::providers {
namespace {

/// Returns the first model whose row starts with `start` and for which `accepts` holds.
template <class Accepts>
std::optional<HostedModel> find_row(std::string_view start, Accepts accepts) {
  const std::string wanted = fmt::format("\n{}", start);
  std::string_view rest = table_files().front().text;
  while (const void* found = memmem(rest.data(), rest.size(), wanted.data(), wanted.size())) {
    rest.remove_prefix(static_cast<std::size_t>(static_cast<const char*>(found) - rest.data()) + 1);
    const auto cells = split(rest.substr(0, rest.find('\n')), '\t');
    if (cells.size() < 9) continue;
    const auto number = [&](std::size_t at) { return parse_number(cells[at]).value_or(0); };
    const HostedModel model{.provider = cells[1],
                            .name = cells[0],
                            .window = static_cast<std::size_t>(number(2)),
                            .max_output = static_cast<std::size_t>(number(3)),
                            .price = {number(4), number(5), number(6), number(7)},
                            .open_weights = is_among("open", cells[8]),
                            .adaptive_thinking = is_among("adaptive", cells[8])};
    if (accepts(model)) return model;
  }
  return std::nullopt;
}

/// Removes a date or a version: `-2026-04-23`, `-20251001-v1:0`, `-v1` or `@20251001`.
std::string_view without_snapshot(std::string_view name) {
  name = name.substr(0, name.find('@'));
  if (const auto at = name.rfind("-v1"); at != std::string_view::npos && name.contains("claude-"))
    name = name.substr(0, at);
  for (auto at = name.find("-20"); at != std::string_view::npos; at = name.find("-20", at + 1))
    if (at + 8 < name.size() && std::isdigit(static_cast<unsigned char>(name[at + 3])) != 0)
      return name.substr(0, at);
  return name;
}

/// Removes what a cloud puts before the maker's name, as in `us.anthropic.` or `google/`.
std::string_view without_cloud_prefix(std::string_view name) {
  if (name.starts_with("arn:") || name.starts_with("google/"))
    name.remove_prefix(name.rfind('/') + 1);
  for (const std::string_view maker : {"anthropic.", "openai."})
    if (const auto at = name.find(maker); at != std::string_view::npos)
      return name.substr(at + maker.size());
  return name;
}

}  // namespace

std::optional<HostedModel> find_hosted_model(std::string_view name, std::string_view provider) {
  if (name.empty()) return std::nullopt;
  const auto is_own = [&](const HostedModel& model) { return model.provider == provider; };
  const auto is_makers = [](const HostedModel& model) {
    return !model.open_weights && !is_among(model.provider, "azure bedrock vertex");
  };
  const auto find = [](std::string_view wanted, const auto& accepts) {
    auto model = find_row(fmt::format("{}\t", wanted), accepts);
    if (const std::string_view plain = without_snapshot(wanted); !model && plain != wanted)
      model = find_row(fmt::format("{}\t", plain), accepts);
    return model;
  };
  if (auto model = find(name.starts_with("arn:") ? name.substr(name.rfind('/') + 1) : name, is_own))
    return model;
  return find(without_cloud_prefix(name), is_makers);
}

std::optional<std::string_view> find_bedrock_id(std::string_view start) {
  const auto model = find_row(start, [&](const HostedModel& one) {
    return one.provider == "bedrock" && without_snapshot(one.name) == without_snapshot(start);
  });
  return model ? std::optional(model->name) : std::nullopt;
}

bool is_hosted_only(std::string_view name) {
  static const RE2 closed_family(
      R"((?i)(^|[/.:])(claude-|gpt-[3-9]|chatgpt-|o[134](-mini|-pro|-20|$)|gemini-|grok-[3-9]))");
  return RE2::PartialMatch(name, closed_family) ||
         find_hosted_model(name.substr(name.rfind('/') + 1), {}).has_value();
}

double cost_of(const Usage& usage, const config::Price& price) {
  const auto part = [](std::size_t tokens, double rate) {
    return static_cast<double>(tokens) * rate;
  };
  const std::size_t fresh = usage.input - std::min(usage.input, usage.cached + usage.cache_written);
  return (part(fresh, price.input) + part(usage.cached, price.cached) +
          part(usage.cache_written, price.cache_write) + part(usage.output, price.output)) /
         1e6;
}

}  // namespace rein::providers
