// The `rein hook test` subcommand.

#include <algorithm>

#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "config/entry_parsers.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "policy/hooks/hook.hpp"
#include "session/project_context.hpp"

namespace rein::cli {
namespace {

using json::Object;

Result<Object> sample(std::string_view event, const Invocation::HookSample& given) {
  const auto input = json::parse(given.input);
  if (!input || !input->is_object())
    return misuse("--input is not a JSON object",
                  R"(Give one, as in --input '{"command": "ls"}'.)");
  Object fields{{"prompt", given.prompt}};
  if (event.ends_with("ToolCall"))
    fields["tool"] = Object{{"id", "test"}, {"name", given.tool}, {"input", *input}};
  if (event == "postToolCall")
    json::merge(fields, {{"output", given.output}, {"status", "completed"}});
  if (event == "postGeneration") fields["answer"] = given.output;
  if (std::ranges::count(config::answering_events(), event) > 0) return fields;
  return Object{{"type", "event"},
                {"sequence", 1},
                {"tool_id", "test"},
                {"tool_name", given.tool},
                {"tool_args", *input}};
}

Result<std::string_view> event_named(const std::vector<std::string>& words) {
  if (words.empty() || words[0] != "test" || words.size() > 2)
    return misuse("expected `rein hook test [EVENT]`", "See `rein hook --help`.");
  if (words.size() == 1) return "";
  std::vector<std::string_view> events(config::answering_events().begin(),
                                       config::answering_events().end());
  std::ranges::copy(config::observed_events(), std::back_inserter(events));
  const std::string_view meant = nearest(words[1], events);
  if (lower(meant) == lower(words[1])) return meant;
  return misuse(fmt::format("there is no event `{}`", words[1]),
                suggest(words[1], events, fmt::format("The events are {}.", join(events, ", "))));
}

/// The first call includes loading the hook; the median is of the calls after it.
Object trial(const hooks::Hook& hook, const SessionInfo& session, const Object& fields,
             std::size_t calls) {
  const config::HookDeclaration& declared = hook.declaration();
  Object report{{"event", declared.event}, {"name", declared.name}};
  std::vector<double> times;
  Result<hooks::HookReply> reply;
  while (reply && times.size() < calls) {
    const auto start = Clock::now();
    reply = hook.call(session, fields, {});
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  report["action"] = reply ? reply->action : "error";
  json::set_if(
      report, "reason",
      reply ? reply->reason
            : fmt::format("{} (onError: {})", reply.error().text(), name_of(declared.on_error)));
  if (reply) json::set_if(report, "context", reply->context);
  if (reply && reply->input) report["input"] = *reply->input;
  if (reply && reply->output) report["output"] = *reply->output;
  report["first_ms"] = times.front();
  std::sort(times.begin() + 1, times.end());
  if (times.size() > 1) report["median_ms"] = times[(times.size() + 1) / 2];
  return report;
}

std::vector<std::string> row_of(json::View report) {
  std::string time = fmt::format("{:.3f} ms", report["first_ms"].number().value_or(0));
  if (const auto median = report["median_ms"].number())
    time += fmt::format(", then {:.3f} ms", *median);
  std::string detail = report["reason"].string();
  for (const char* key : {"context", "input", "output"})
    if (report[key]) detail += fmt::format(" {}: {}", key, json::dump(report[key].value()));
  return {report["event"].string(), report["name"].string(), report["action"].string(), time,
          detail};
}

}  // namespace

Result<ExitCode> run_hook(const Invocation& invocation, StandardStreams& terminal) {
  const std::string_view event = REIN_TRY(event_named(invocation.words));
  const session::ProjectContext context = REIN_TRY(load_project(invocation, terminal.err));

  const Invocation::HookSample& given = invocation.sample;
  json::Array reports;
  for (const config::HookDeclaration& declared : context.loaded.settings.hooks) {
    const hooks::Hook hook(declared, context.folders.cache);
    const Object fields = REIN_TRY(sample(declared.event, given));
    if ((event.empty() || declared.event == event) &&
        (!fields.contains("tool") || hook.matches(given.tool)))
      reports.emplace_back(trial(hook, {"test", context.cwd}, fields, given.repeat + 1));
  }
  if (!context.loaded.claude_hooks.empty())
    terminal.err.line("rein: the hooks in .claude are not tested here", term::Style::warning);
  if (reports.empty())
    return misuse(fmt::format("no hook of an agent file takes this sample (event: {}, tool: {})",
                              event.empty() ? "any" : event, given.tool),
                  "`rein check` lists the hooks in force; --tool and --input give another call.");

  Rows rows{{"EVENT", "HOOK", "VERDICT", "TIME", "DETAIL"}};
  for (const json::View report : reports) rows.push_back(row_of(report));
  if (invocation.json)
    terminal.out.data(json::dump(reports) + '\n');
  else
    print_table(terminal.out, std::move(rows));
  const auto failed = [](json::View report) { return report["action"].text() == "error"; };
  return std::ranges::any_of(reports, failed) ? ExitCode::failed : ExitCode::finished;
}

}  // namespace rein::cli
