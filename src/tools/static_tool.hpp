#pragma once

#include <string_view>

#include "api/tool.hpp"

namespace rein::tools {

/// A tool with a fixed description. Keep descriptions short: they are sent with every request, and
/// a model on a laptop reads only tens of tokens a second.
class StaticTool : public Tool {
 public:
  StaticTool(const char* name, const char* description, std::string_view parameters)
      : spec_{name, description, json::parse(parameters).value()} {}

  [[nodiscard]] const ToolSpec& spec() const final { return spec_; }
  [[nodiscard]] bool is_default() const final { return true; }

 protected:
  [[nodiscard]] std::optional<ToolSpec> offered_if(bool useful) const {
    return useful ? std::optional(spec_) : std::nullopt;
  }

 private:
  ToolSpec spec_;
};

/// A tool that affects nothing but the conversation.
class HarmlessTool : public StaticTool {
 public:
  using StaticTool::StaticTool;

  [[nodiscard]] Result<Effect> effect(json::View /*arguments*/) const final { return Effect(); }
};

}  // namespace rein::tools
