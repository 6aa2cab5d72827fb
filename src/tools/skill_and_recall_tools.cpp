// The tools that load skills, documents and earlier sessions into the context window.

#include <algorithm>

#include "api/prompt_template.hpp"
#include "base/text.hpp"
#include "tools/builtin.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

constexpr std::size_t most_hits = 5;

std::string skill_parameters(const std::vector<Skill>& skills) {
  const bool take_arguments = std::ranges::any_of(skills, [](const Skill& skill) {
    return skill.body.contains("$ARGUMENTS") || !skill.argument_hint.empty() ||
           !skill.argument_names.empty();
  });
  return fmt::format(
      R"({{"type":"object","properties":{{"name":{{"type":"string"}}{}}},"required":["name"]}})",
      take_arguments ? R"(,"arguments":{"type":"string"})" : "");
}

class LoadSkill final : public StaticTool {
 public:
  explicit LoadSkill(std::vector<Skill> skills)
      : StaticTool("skill", "Load a skill's instructions before a task that it fits.",
                   skill_parameters(skills)),
        skills_(std::move(skills)) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::none, REIN_TRY(find(arguments["name"].text()))->name};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    const Skill* skill = REIN_TRY(find(arguments["name"].text()));
    command::Prompt loaded =
        REIN_TRY(render_template(fill_template(*skill, trim(arguments["arguments"].text())),
                                 {context.workspace, context.hidden, context.call}, context.stop));
    return ToolOutput{.text = std::move(loaded.text), .images = std::move(loaded.images)};
  }

 private:
  [[nodiscard]] Result<const Skill*> find(std::string_view name) const {
    std::vector<std::string> names;
    for (const Skill& skill : skills_) {
      if (lower(skill.name) == lower(trim(name))) return &skill;
      names.push_back(skill.name);
    }
    return fail(fmt::format("there is no skill called `{}`", excerpt(name, 64)),
                fmt::format("The skills are: {}.", some_of(names, 50, 64)));
  }

  std::vector<Skill> skills_;
};

class RecallTool final : public StaticTool {
 public:
  RecallTool(std::shared_ptr<RecallService> library, RecallSource source)
      : StaticTool(
            source == RecallSource::docs ? "search_docs" : "search_memory",
            source == RecallSource::docs ? "Search the project's documents."
                                         : "Search this project's earlier sessions.",
            R"({"type":"object","properties":{"query":{"type":"string","minLength":1}},"required":["query"]})"),
        library_(std::move(library)),
        source_(source) {}

  [[nodiscard]] std::optional<ToolSpec> offer(Audience /*audience*/) const override {
    return offered_if(library_->has(source_));
  }

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::none, arguments["query"].string()};
  }

  Result<ToolOutput> run(json::View /*arguments*/, const ToolContext& context) override {
    RecallService::Found found =
        REIN_TRY(library_->search(source_, context.target, 2 * most_hits, context.stop));
    std::erase_if(found.passages, [&](const Passage& one) {
      return !one.path.empty() && context.hidden(one.path);
    });
    found.passages.resize(std::min(found.passages.size(), most_hits));
    std::string text = found.passages.empty() ? "No matches." : quote(found.passages);
    if (!found.caveat.empty()) text += fmt::format("\n[{}]", found.caveat);
    return ToolOutput{.text = std::move(text)};
  }

 private:
  std::shared_ptr<RecallService> library_;
  RecallSource source_;
};

}  // namespace

std::unique_ptr<Tool> make_skill(std::vector<Skill> skills) {
  return std::make_unique<LoadSkill>(std::move(skills));
}

std::unique_ptr<Tool> make_search(std::shared_ptr<RecallService> library, RecallSource source) {
  return std::make_unique<RecallTool>(std::move(library), source);
}

}  // namespace rein::tools
