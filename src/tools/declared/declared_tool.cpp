#include "tools/declared/declared_tool.hpp"

#include <algorithm>

#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "tools/bounded_output.hpp"
#include "tools/command_runner.hpp"
#include "tools/declared/command_template.hpp"

namespace rein::declared {
namespace {

using namespace std::chrono_literals;

ToolSpec spec_of(const config::ToolDeclaration& tool) {
  json::Object properties;
  json::Array required;
  for (const config::Parameter& parameter : tool.parameters) {
    properties[parameter.name] = parameter.schema;
    if (parameter.required) required.emplace_back(parameter.name);
  }
  json::Object schema{{"type", "object"}, {"properties", std::move(properties)}};
  if (!required.empty()) schema["required"] = std::move(required);
  return {tool.name, std::string(trim(tool.description)), std::move(schema)};
}

class Declared : public Tool {
 public:
  explicit Declared(config::ToolDeclaration declaration)
      : declaration_(std::move(declaration)), spec_(spec_of(declaration_)) {}

  [[nodiscard]] const ToolSpec& spec() const final { return spec_; }

 protected:
  config::ToolDeclaration declaration_;

 private:
  ToolSpec spec_;
};

class CommandTool final : public Declared {
 public:
  using Declared::Declared;

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    std::vector<std::string> words =
        REIN_TRY(fill_command(declaration_, with_defaults(declaration_, arguments)));
    // File rules apply only to paths that the model chose, not to those that the tool's author
    // wrote.
    std::vector<std::string> chosen = words;
    for (const config::ArgumentGroup& group : std::span(declaration_.command).subspan(1))
      for (const std::string& fixed : group)
        if (fixed.find_first_of("/.") != std::string::npos)
          std::ranges::replace(chosen, fixed, std::string());
    for (auto* line : {&words, &chosen})
      for (std::string& word : *line) word = shell::quote(word);
    return Effect{
        .kind = Effect::Kind::declared, .subject = join(words, " "), .spelled = join(chosen, " ")};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    std::vector<std::string> argv =
        REIN_TRY(fill_command(declaration_, with_defaults(declaration_, arguments)));
    Program program = tools::unattended(std::move(argv), declaration_.timeout.value_or(2min));
    for (const char* name : {"REIN_CONFIG_DIR=", "MM_CONFIG_DIR="})
      program.env.push_back(name + declaration_.folder);
    return tools::run_command(program, context);
  }
};

class WasmTool final : public Declared {
 public:
  WasmTool(config::ToolDeclaration declaration, std::string project, std::string cache)
      : Declared(std::move(declaration)), project_(std::move(project)), cache_(std::move(cache)) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    const config::ModuleUse& use = *declaration_.wasm;
    return Effect{.kind = Effect::Kind::declared,
                  .subject = json::dump(with_defaults(declaration_, arguments)),
                  .confined = Effect::Confinement{use.read, use.write}};
  }

  Result<ToolOutput> run(json::View /*arguments*/, const ToolContext& context) override {
    const config::ModuleUse& use = *declaration_.wasm;
    const Duration timeout = declaration_.timeout.value_or(30s);
    wasm::ModuleCall call{.name = declaration_.name, .input = context.target, .timeout = timeout};
    call.mounts = REIN_TRY(use.mounts(project_));
    Captured ran = REIN_TRY(use.module->run(std::move(call), cache_, context.stop));

    if (!ran.out.empty() && !ran.err.empty() && !ran.out.ends_with('\n')) ran.out += '\n';
    ToolOutput result = tools::command_result({}, timeout, ran.exit,
                                              REIN_TRY(tools::bounded(ran.out + ran.err, context)));
    result.command.reset();
    if (!ran.fault.empty()) result.text += fmt::format("\n[the module was ended: {}]", ran.fault);
    return result;
  }

 private:
  std::string project_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Tool> make_tool(config::ToolDeclaration declaration, std::string project,
                                std::string cache) {
  if (declaration.wasm)
    return std::make_unique<WasmTool>(std::move(declaration), std::move(project), std::move(cache));
  return std::make_unique<CommandTool>(std::move(declaration));
}

}  // namespace rein::declared
