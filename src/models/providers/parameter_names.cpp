#include "models/providers/parameter_names.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "models/providers/dialect.hpp"
#include "models/providers/presets.hpp"

namespace rein::providers {
namespace {

constexpr std::size_t longest_parameter = 64;

bool is_invalid_in_name(unsigned char c) {
  return std::isalnum(c) == 0 && c != '_' && c != '.' && c != '-';
}

/// Maps the name that is offered to the tool's own, for each parameter that needs another name.
using Aliases = std::map<std::string, std::string>;

Aliases aliases_for(const json::Object& properties) {
  Aliases aliases;
  for (const auto& property : properties) {
    const std::string own(property.key());
    if (!own.empty() && own.size() <= longest_parameter &&
        std::ranges::none_of(own, is_invalid_in_name))
      continue;
    std::string stem = own.substr(0, longest_parameter - 8);
    std::ranges::replace_if(stem, is_invalid_in_name, '_');
    std::string alias = stem;
    for (int number = 2; alias.empty() || properties.contains(alias) || aliases.contains(alias);
         ++number)
      alias = fmt::format("{}_{}", stem, number);
    aliases.emplace(std::move(alias), own);
  }
  return aliases;
}

void apply_aliases(const Aliases& aliases, json::Object& schema) {
  json::Value* required = schema.if_contains("required");
  for (const auto& [alias, own] : aliases) {
    rename_key(schema["properties"].get_object(), own, alias);
    if (required == nullptr || !required->is_array()) continue;
    for (json::Value& name : required->get_array())
      if (json::View(name).text() == own) name = std::string_view(alias);
  }
}

class RenamingProvider final : public Provider {
 public:
  explicit RenamingProvider(std::unique_ptr<Provider> model) : model_(std::move(model)) {}

  [[nodiscard]] const ModelInfo& info() const override { return model_->info(); }
  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return std::make_unique<RenamingProvider>(model_->clone());
  }

  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) override {
    model_->warm(preamble, stop);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    if (std::exchange(source_, request.preamble) != request.preamble) rename();
    Reply reply = REIN_TRY(model_->generate({offered_, request.history}, sink, stop));
    for (ToolCall& call : reply.message.calls) {
      const auto found = aliases_.find(call.name);
      if (found == aliases_.end()) continue;
      auto arguments = parse_arguments(call);
      if (!arguments) continue;
      for (const auto& [alias, own] : found->second) rename_key(*arguments, alias, own);
      call.arguments = json::dump(*arguments);
    }
    return reply;
  }

 private:
  void rename() {
    aliases_.clear();
    for (const ToolSpec& tool : source_->tools)
      if (Aliases aliases = aliases_for(json::View(tool.parameters)["properties"].members());
          !aliases.empty())
        aliases_.emplace(tool.name, std::move(aliases));
    offered_ = source_;
    if (aliases_.empty()) return;
    Preamble renamed = *source_;
    for (ToolSpec& tool : renamed.tools)
      if (const auto found = aliases_.find(tool.name); found != aliases_.end())
        apply_aliases(found->second, tool.parameters.get_object());
    offered_ = std::make_shared<const Preamble>(std::move(renamed));
  }

  std::unique_ptr<Provider> model_;
  std::shared_ptr<const Preamble> source_;
  std::shared_ptr<const Preamble> offered_;
  std::map<std::string, Aliases> aliases_;  ///< By the tool's name.
};

}  // namespace

std::unique_ptr<Provider> with_valid_parameter_names(std::unique_ptr<Provider> model) {
  const ModelInfo& info = model->info();
  const Preset* preset = find_preset(info.choice.provider);
  const bool claude = (preset != nullptr && preset->api == Api::anthropic) ||
                      (info.hosted && lower(info.choice.model).contains("claude"));
  if (!claude) return model;
  return std::make_unique<RenamingProvider>(std::move(model));
}

}  // namespace rein::providers
