// The tools through which the model talks to the user: `ask_user`, `plan` and `todo`.

#include "api/call_arguments.hpp"
#include "base/text.hpp"
#include "tools/builtin.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

std::unexpected<Error> unanswered(const ToolContext& context) {
  if (context.stop.stop_requested()) return cancelled();
  return fail("there is nobody to ask", "Decide yourself, or say what you need in your answer.");
}

class AskUser final : public HarmlessTool {
 public:
  AskUser()
      : HarmlessTool(
            "ask_user", "Ask the user what you cannot find out or decide yourself.",
            R"({"type":"object","properties":{"questions":{"type":"array","minItems":1,"maxItems":8,
                     "items":{"type":"object","properties":{"question":{"type":"string","minLength":1},
                     "options":{"type":"array","maxItems":12,"items":{"type":"string"}},"multiple":{"type":"boolean"}},
                     "required":["question"]}}},"required":["questions"]})") {}

  [[nodiscard]] std::optional<ToolSpec> offer(Audience audience) const override {
    return offered_if(audience.attended);
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    std::string text;
    for (const json::View one : arguments["questions"].items()) {
      event::Ask question{.prompt = one["question"].string(),
                          .options = {Decision::allow, Decision::deny},
                          .kind = AskKind::question,
                          .multiple = one["multiple"].is_true()};
      for (const json::View option : one["options"].items())
        question.choices.push_back(option.string());
      const auto answer = context.ask(std::move(question), context.stop);
      if (!answer) return unanswered(context);
      text += fmt::format("{}\nThe user: {}\n", one["question"].text(),
                          answer->text.empty() ? "(no answer)" : answer->text);
    }
    return ToolOutput{.text = text};
  }
};

class Plan final : public HarmlessTool {
 public:
  Plan()
      : HarmlessTool(
            "plan", "Put a plan, in Markdown, to the user. Accepting it ends plan mode.",
            R"({"type":"object","properties":{"plan":{"type":"string","minLength":1}},"required":["plan"]})") {
  }

  [[nodiscard]] std::optional<ToolSpec> offer(Audience audience) const override {
    return offered_if(audience.attended);
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    const auto answer = context.ask({.prompt = arguments["plan"].string(),
                                     .options = {Decision::allow, Decision::deny},
                                     .kind = AskKind::plan},
                                    context.stop);
    if (!answer) return unanswered(context);
    if (answer->decision == Decision::allow)
      return ToolOutput{.text = "The user accepted the plan. Carry it out now."};
    return ToolOutput{.text =
                          std::string(trim("The user did not accept the plan. " + answer->text))};
  }
};

class TodoList final : public HarmlessTool {
 public:
  TodoList()
      : HarmlessTool(
            "todo", "Show the user the steps of a long task. Send the whole list each time.",
            R"({"type":"object","properties":{"items":{"type":"array","maxItems":100,"items":{"type":["object","string"],
                     "properties":{"text":{"type":"string"},"status":{"type":"string","description":"pending, in_progress or done"}}}}},
                     "required":["items"]})") {}

  Result<ToolOutput> run(json::View arguments, const ToolContext& /*context*/) override {
    const std::vector<Todo> todos = todos_in(arguments);
    if (std::ranges::any_of(todos, [](const Todo& todo) { return todo.text.empty(); }))
      return fail("an item has no `text`");
    return ToolOutput{.text =
                          fmt::format("{} of {} done.",
                                      std::ranges::count(todos, Todo::Stage::done, &Todo::stage),
                                      todos.size())};
  }
};

}  // namespace

std::unique_ptr<Tool> make_ask_user() { return std::make_unique<AskUser>(); }
std::unique_ptr<Tool> make_plan() { return std::make_unique<Plan>(); }
std::unique_ptr<Tool> make_todo() { return std::make_unique<TodoList>(); }

}  // namespace rein::tools
