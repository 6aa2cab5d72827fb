#include "agent/subagents.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

/// The spec is sent with every request, so it lists only the options that exist.
ToolSpec spec_for(const SubagentSetup& setup) {
  ToolSpec spec{
      "agent",
      "Give a task to a subagent, which sees nothing else, and get its report. With id: "
      "message, resume, await or stop one. With nothing: list them.",
      json::parse(
          R"({"type":"object","properties":{"task":{"type":"string"},"name":{"type":"string"},
                "profile":{"type":"string"},"worktree":{"type":"boolean"},"background":{"type":"boolean"},
                "id":{"type":"string"},"stop":{"type":"boolean"}}})")
          .value()};
  if (!setup.named.empty()) spec.description += " Names:";
  for (const Item& one : setup.named)
    spec.description += fmt::format("\n- {}: {}", one.key, one.detail);
  if (!setup.profiles.empty()) spec.description += "\nProfiles: " + join(setup.profiles, ", ");
  return spec;
}

class SubagentTool final : public Tool {
 public:
  explicit SubagentTool(Subagents& subagents)
      : subagents_(subagents), spec_(spec_for(subagents.setup())) {}

  [[nodiscard]] const ToolSpec& spec() const override { return spec_; }

  [[nodiscard]] bool is_default() const override { return !subagents_.setup().wanted; }

  [[nodiscard]] std::optional<ToolSpec> offer(Audience /*audience*/) const override {
    const SubagentSetup& setup = subagents_.setup();
    ToolSpec brief = spec_;
    if (setup.named.empty()) brief.remove({"name"});
    if (setup.profiles.empty()) brief.remove({"profile"});
    return brief;
  }

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    const bool has_id = !arguments["id"].text().empty();
    const bool shaped = !arguments["name"].text().empty() || !arguments["profile"].text().empty() ||
                        arguments["worktree"].is_true();
    if (has_id && shaped)
      return fail("a subagent keeps its name, profile and worktree", "Leave those out, or the id.");
    if (!has_id && arguments["stop"].is_true()) return fail("`stop` needs an `id`");
    if (!has_id && (shaped || arguments["task"]) && trim(arguments["task"].text()).empty())
      return fail("a new subagent needs a `task`");
    // Rules name the subagent that gets a task. Claude Code has this name for one without a file.
    std::string name =
        has_id ? subagents_.name_of_agent(arguments["id"].string()) : arguments["name"].string();
    if (name.empty()) name = "general-purpose";
    return Effect{
        .kind = arguments["worktree"].is_true() ? Effect::Kind::declared : Effect::Kind::none,
        .subject = arguments["task"].text().empty() ? "" : lower(name),
        .detail = arguments["task"].string(),
        .delegates = true};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    std::string id = arguments["id"].string();
    const std::string task = arguments["task"].string();
    const bool stops = arguments["stop"].is_true();
    const bool background = arguments["background"].is_true() && !stops;
    if (id.empty() && task.empty()) return ToolOutput{.text = listing()};
    if (stops) {
      REIN_TRY(subagents_.stop(id));
    } else if (id.empty()) {
      const SubagentSpec spec{.task = task,
                              .name = arguments["name"].string(),
                              .profile = arguments["profile"].string(),
                              .worktree = arguments["worktree"].is_true()};
      id = REIN_TRY(subagents_.start(spec, background, context.stop));
    } else if (!task.empty()) {
      REIN_TRY(subagents_.tell(id, task, background, context.stop));
    }
    if (background && !task.empty())
      return ToolOutput{.text = id + " is at work. Its report comes when it ends."};
    Subagents::Report report = REIN_TRY(subagents_.await(id, context.for_model, context.stop));
    return ToolOutput{.status = stops ? Status::completed : report.status,
                      .text = std::move(report.text),
                      .delegated = std::move(report.evidence)};
  }

 private:
  [[nodiscard]] std::string listing() const {
    std::string text;
    for (const AgentSummary& one : subagents_.list())
      text += fmt::format("{} ({}): {}\n", one.id, one.state, excerpt(one.task, 100));
    return text.empty() ? "There are no subagents." : text;
  }

  Subagents& subagents_;
  ToolSpec spec_;
};

}  // namespace

std::unique_ptr<Tool> make_agent_tool(Subagents& subagents) {
  return std::make_unique<SubagentTool>(subagents);
}

}  // namespace rein::agent
