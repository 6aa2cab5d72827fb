#include "agent/builtin_commands.hpp"

#include "agent/auto_recall.hpp"
#include "agent/context_report.hpp"
#include "agent/project_commands.hpp"
#include "api/call_arguments.hpp"
#include "api/read_only_commands.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace commands {
namespace {

using enum ResultView;
using Outcome = Result<CommandResult>;

CommandResult rows(ResultView view, std::vector<Item> items, std::string if_none) {
  if (!items.empty()) if_none.clear();
  return {.view = view, .items = std::move(items), .note = std::move(if_none)};
}

Outcome help(const CommandCall& call) {
  CommandResult result{.view = list};
  for (const CommandInfo& one : call.context.session.commands()) result.items.push_back(one.item());
  return result;
}

Outcome model(const CommandCall& call) {
  ModelBinding& binding = call.context.binding;
  if (call.arguments.empty()) {
    std::vector<Item> items = REIN_TRY(binding.models(call.stop));
    for (Item& item : items)
      item.current = binding.connected() && item.label == binding.client().info().choice.model;
    return rows(choices, std::move(items), "No model is listed. Name one: /model NAME");
  }
  REIN_TRY(binding.change(call.arguments, call.stop));
  REIN_TRY(call.context.prepare_model(call.stop));
  const ModelChoice& choice = binding.client().info().choice;
  Journal& journal = call.context.journal;
  if (!journal.conversation().history.empty()) REIN_TRY(journal.record(choice));
  return CommandResult{.view = change,
                       .text = fmt::format("The model is {} on {}.", choice.model, choice.provider),
                       .data = {{"model", choice.model}, {"provider", choice.provider}}};
}

Outcome mode(const CommandCall& call) {
  Guards& guards = call.context.guards;
  if (call.arguments.empty()) {
    std::vector<Item> items{{"ask", "ask", "Ask before each change and command"},
                            {"auto", "auto", "Ask only for what the sandbox does not hold"},
                            {"yolo", "yolo", "Ask nothing"}};
    for (Item& item : items) item.current = item.key == name_of(guards.mode());
    return rows(choices, std::move(items), {});
  }
  const auto named = from_name<Mode>(lower(call.arguments));
  if (!named)
    return misuse(fmt::format("there is no mode `{}`", excerpt(call.arguments, 40)),
                  "The modes are ask, auto and yolo.");
  REIN_TRY(guards.set_mode(*named));
  return CommandResult{.view = change,
                       .text = fmt::format("The mode is {}.", name_of(*named)),
                       .data = {{"mode", name_of(*named)}}};
}

Outcome thinking(const CommandCall& call) {
  ModelBinding& binding = call.context.binding;
  if (call.arguments.empty()) {
    const std::optional<Thinking> now = binding.thinking();
    std::vector<Item> items{{"default", "default", "As the settings or the server have it", !now}};
    for (const std::string_view level : names(Thinking{}))
      items.push_back({std::string(level), std::string(level), "", now && level == name_of(*now)});
    return rows(choices, std::move(items), {});
  }
  const std::string word = lower(call.arguments);
  const auto level = from_name<Thinking>(word);
  if (!level && word != "default")
    return misuse(
        fmt::format("there is no level `{}`", excerpt(word, 40)),
        suggest(word, names(Thinking{}),
                fmt::format("The levels are {} and default.", join(names(Thinking{}), ", "))));
  REIN_TRY(binding.set_thinking(level, call.stop));
  REIN_TRY(call.context.prepare_model(call.stop));
  const std::optional<Thinking> now = binding.thinking();
  return CommandResult{
      .view = change,
      .text = fmt::format("Thinking is {}.", now ? name_of(*now) : "at the model's default"),
      .data = {{"thinking", now ? name_of(*now) : "default"}}};
}

Outcome show_context(const CommandCall& call) {
  const CommandContext& context = call.context;
  REIN_TRY(context.prepare_model(call.stop));
  return report_context(*context.binding.preamble(), context.setup.instructions,
                        context.journal.conversation(), context.binding.client().window());
}

Outcome plan(const CommandCall& call) {
  const std::string word = lower(call.arguments);
  const bool on = word.empty() ? !call.context.guards.planning() : word != "off";
  call.context.guards.set_planning(on);
  CommandResult result{.view = change,
                       .text = on ? "Plan mode is on: nothing changes until you accept a plan."
                                  : "Plan mode is off.",
                       .data = {{"planning", on}}};
  if (!word.empty() && word != "on" && word != "off") result.next = {.text = call.arguments};
  return result;
}

Outcome task(const CommandCall& call) {
  return CommandResult{.next = command::Prompt{.text = call.arguments, .task = true}};
}

/// The request has the usual preamble, so that the server's prompt cache serves it.
Outcome btw(const CommandCall& call) {
  const CommandContext& context = call.context;
  REIN_TRY(context.prepare_model(call.stop));
  REIN_TRY(context.gate.close_unanswered());
  History history = context.journal.conversation().history;
  history.push_back(share(UserMessage{
      .text = "A side question. Answer it briefly from what you know, with no tool call:\n" +
              call.arguments}));
  const auto reply = context.binding.client().ask_aside(context.binding.preamble(), history,
                                                        std::nullopt, call.stop);
  if (!reply) return std::unexpected(reply.error().error);
  if (trim(reply->message.text).empty())
    return fail("the model has no answer without its tools", "Ask it as a prompt.");
  return CommandResult{
      .view = markdown, .text = reply->message.text, .note = "The model will not remember this."};
}

Outcome agent(const CommandCall& call) {
  if (!call.arguments.empty())
    return call_tool(call.context, agent_call(call.arguments), call.stop);
  CommandResult result{.view = list};
  for (const AgentSummary& one : call.context.session.overview().agents)
    result.items.push_back(
        {one.id, one.id, fmt::format("{} · {}", one.state, excerpt(one.task, 200))});
  result.note = fmt::format(
      "{}/agent [--background] [--worktree] [--name NAME] [--profile NAME] TASK starts one.\n"
      "/agent ID TEXT messages or resumes it; /agent wait ID and /agent stop ID do as they say.",
      result.items.empty() ? "There are no subagents yet.\n" : "");
  return result;
}

Outcome show_diff(const CommandCall& call) {
  const std::string text = REIN_TRY(call.context.turns.diff());
  return CommandResult{.view = diff,
                       .text = text,
                       .note = text.empty() ? "No file has changed." : "",
                       .data = {{"diff", text}}};
}

Outcome undo(const CommandCall& call) { return call.context.turns.undo(call.stop); }
Outcome redo(const CommandCall& call) { return call.context.turns.redo(call.stop); }

Outcome retry(const CommandCall& call) {
  CommandResult result = REIN_TRY(undo(call));
  result.next = result.undone;
  return result;
}

Outcome tree(const CommandCall& call) {
  if (!call.arguments.empty()) return call.context.turns.go_to(call.arguments, call.stop);
  return rows(choices, outline(REIN_TRY(call.context.journal.tree())), "There is no turn yet.");
}

Outcome compact(const CommandCall& call) {
  call.context.compact(call.stop);  // The PostCompact event reports the outcome.
  return CommandResult{};
}

Outcome clear(const CommandCall& call) {
  REIN_TRY(call.context.clear());
  return CommandResult{.view = rewind, .text = "The conversation starts afresh. /tree leads back."};
}

Outcome export_to(const CommandCall& call) {
  if (!call.context.setup.export_session) return fail("this session cannot be exported");
  const Tree tree = REIN_TRY(call.context.journal.tree());
  const std::string path =
      REIN_TRY(call.context.setup.export_session(call.arguments, tree.conversation()));
  return CommandResult{
      .view = message, .text = fmt::format("Wrote {}.", path), .data = {{"path", path}}};
}

template <RecallSource source>
Outcome search(const CommandCall& call) {
  RecallService& service = *call.context.knowledge.library;
  if (source == RecallSource::docs && !service.has(source))
    return fail("there is no folder of documents", "Name one with `docsDir` in the agent file.");
  const RecallService::Found found =
      REIN_TRY(service.search(source, call.arguments, most_recall_hits, call.stop));
  std::vector<Item> items;
  items.reserve(found.passages.size());
  for (const Passage& passage : found.passages)
    items.push_back({passage.place, passage.place, passage.text});
  CommandResult result =
      rows(passages, std::move(items), fmt::format("Nothing was found for “{}”.", call.arguments));
  result.text = found.caveat;
  return result;
}

Outcome skills(const CommandCall& call) {
  return rows(list, call.context.knowledge.skills,
              "There are no skills. Add one as .agents/skills/NAME/SKILL.md.");
}

Outcome tools(const CommandCall& call) {
  REIN_TRY(call.context.prepare_model(call.stop));
  const std::vector<ToolSpec> specs = call.context.binding.tools();
  std::vector<Item> items;
  items.reserve(specs.size());
  for (const ToolSpec& tool : specs) items.push_back({tool.name, tool.name, tool.description});
  CommandResult result = rows(list, std::move(items), "The model has no tools.");
  result.data = to_json(specs);
  return result;
}

Outcome jobs(const CommandCall& call) {
  BackgroundJobs* all = call.context.jobs;
  if (call.arguments.empty()) {
    std::vector<Item> items;
    for (const JobSummary& job : all != nullptr ? all->list() : std::vector<JobSummary>())
      items.push_back({std::to_string(job.id), fmt::format("Job {}", job.id),
                       fmt::format("{} · {}", job.state, job.line)});
    return rows(list, std::move(items), "No command has been started in the background.");
  }
  const auto id = call.arguments.starts_with("stop ")
                      ? parse_integer(trim(call.arguments.substr(5)))
                      : std::nullopt;
  if (!id || *id < 1 || all == nullptr)
    return misuse("that does not name a job to stop", "Use /jobs to list them, or /jobs stop ID.");
  REIN_TRY(all->stop(static_cast<std::size_t>(*id)));
  return CommandResult{.view = change, .text = fmt::format("Job {} is being stopped.", *id)};
}

Outcome hooks(const CommandCall& call) {
  return rows(list, call.context.knowledge.hooks,
              "There are no hooks. `rein init hook` writes one.");
}

Outcome reload(const CommandCall& call) {
  std::string report = REIN_TRY(call.context.plugins.reload(call.stop));
  if (call.context.binding.connected()) REIN_TRY(call.context.prepare_model(call.stop));
  return CommandResult{.view = change, .text = std::move(report)};
}

Outcome permissions(const CommandCall& call) {
  if (!call.context.setup.permissions) return fail("this session has no permissions to change");
  CommandResult result = REIN_TRY(call.context.setup.permissions(call.arguments));
  // No running job may keep a folder that was revoked.
  if (result.changes_session()) call.context.workspace.refresh();
  return result;
}

Outcome add_folder(const CommandCall& call) {
  if (!call.context.setup.add_folder) return fail("this session cannot add folders");
  CommandResult result = REIN_TRY(call.context.setup.add_folder(call.arguments));
  REIN_TRY(call.context.gate.close_unanswered());
  REIN_TRY(call.context.journal.record(
      share(UserMessage{.text = "The user has opened another folder to you: " +
                                json::View(result.data.at("folder")).string(),
                        .origin = Origin::note})));
  return result;
}

Outcome trust(const CommandCall& call) {
  if (!call.arguments.empty() && !is_among(lower(call.arguments), "revoke --revoke off"))
    return misuse(fmt::format("/trust does not take `{}`", excerpt(call.arguments, 40)),
                  "Use /trust or /trust revoke.");
  return call.context.trust(call.arguments.empty(), call.stop);
}

Outcome usage(const CommandCall& call) {
  const Overview now = call.context.session.overview();
  const Usage& used = now.usage;
  CommandResult result{
      .view = list,
      .items = {{"model", "Model", now.state.model},
                {"context", "Context",
                 fmt::format("{} of {} tokens", now.state.context_tokens, now.state.window)},
                {"requests", "Requests", fmt::format("{} since rein started", now.requests)},
                {"input", "Tokens in",
                 fmt::format("{}, of which {} were cached", used.input, used.cached)},
                {"output", "Tokens out", std::to_string(used.output)},
                {"cost", "Cost", used.cost ? fmt::format("${:.4f}", *used.cost) : "not known"}},
      .data = to_json(used)};
  result.data["requests"] = now.requests;
  return result;
}

}  // namespace
}  // namespace commands

std::span<const BuiltinCommand> builtin_commands() {
  using namespace commands;
  using enum Timing;
  constexpr bool replaceable = true;
  static const std::vector<BuiltinCommand> all{
      {{"help", "", "List the commands", at_once}, help},
      {{"model", "[NAME]", "Change the model or the profile", after_run}, model, between_steps},
      {{"thinking", "[LEVEL]", "Change how much the model thinks", after_run},
       thinking,
       between_steps,
       replaceable},
      {{"mode", "[MODE]", "Change how much rein asks", at_once}, mode},
      {{"permissions", "[allow | revoke WHAT]", "Show or change what you have allowed",
        between_steps},
       permissions,
       at_once},
      {{"add-dir", "FOLDER", "Let the agent work in another folder too", between_steps},
       add_folder},
      {{"trust", "[revoke]", "Apply this project's own settings, or stop that", after_run}, trust},
      {{"plan", "[on | off | PROMPT]", "Only read, until you accept a plan", as_prompt}, plan},
      {{"task", "PROMPT", "Judge the end on the evidence", as_prompt}, task},
      {{"btw", "QUESTION", "Ask without adding to the history", between_steps}, btw},
      {{"agent", "[TASK]", "Give a task to a subagent, or list them", between_steps},
       commands::agent,
       at_once},
      {{"init", "[NOTES]", "Write AGENTS.md for this project", after_run}, init, {}, replaceable},
      {{"review", "[REVISION]", "Review uncommitted work, a branch or a commit", after_run},
       review,
       {},
       replaceable},
      {{"commit", "[NOTES]", "Commit the work, with a message", after_run},
       commit,
       {},
       replaceable},
      {{"diff", "", "Show how the files have changed", between_steps}, show_diff},
      {{"undo", "", "Take back the last prompt and its changes", after_run}, commands::undo},
      {{"redo", "", "Bring back what /undo took", after_run}, redo},
      {{"retry", "", "Undo, and send the prompt again", after_run}, retry},
      {{"tree", "[ID]", "Go to any turn, on any branch", after_run}, tree, between_steps},
      {{"compact", "", "Summarise the history to make room", after_run}, compact},
      {{"clear", "", "Start the conversation afresh", after_run}, clear},
      {{"export", "[FILE]", "Write it as .md, .html or .jsonl", between_steps}, export_to},
      {{"memory", "WORDS", "Search earlier sessions", between_steps}, search<RecallSource::memory>},
      {{"docs", "WORDS", "Search the folder of documents", between_steps},
       search<RecallSource::docs>},
      {{"skills", "", "List the skills", at_once}, skills},
      {{"tools", "", "List the model's tools", between_steps}, commands::tools},
      {{"jobs", "[stop ID]", "List the background commands, or stop one", at_once}, jobs},
      {{"hooks", "", "List the hooks", at_once}, commands::hooks},
      {{"reload", "", "Start extensions and MCP servers again", after_run}, reload},
      {{"context", "", "Show what fills the context window", between_steps},
       show_context,
       {},
       replaceable},
      {{"usage", "", "Show tokens and cost", at_once}, usage},
  };
  return all;
}

Result<CommandResult> call_tool(const CommandContext& context, const ToolCall& call,
                                const std::stop_token& stop) {
  REIN_TRY(context.prepare_workspace(stop));
  REIN_TRY(context.prepare_model(stop));
  const auto result = context.gate.call(call, stop);
  return CommandResult{.text = result->text, .tool_result = result};
}

}  // namespace rein::agent
