// The `rein ps`, `rein send`, `rein answer` and `rein stop` subcommands.

#include <unistd.h>

#include "api/event_reader.hpp"
#include "base/os/environment.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/cli/prompt_input.hpp"
#include "frontends/cli/text_table.hpp"

namespace rein::cli {
namespace {

using json::View;

std::string state_of(View session) {
  const std::string_view state = session["state"].text();
  const std::string_view last = session["last_run"].text();
  if (state == "waiting") return "waiting for you";
  return state == "idle" && is_among(last, "unfinished blocked") ? fmt::format("idle, {}", last)
                                                                 : std::string(state);
}

/// Shows the question in full, so that nobody approves something that was cut off.
void show_question(term::Output& out, View session, const event::Ask& ask) {
  out.line(fmt::format("\n{} asks:", session["session_id"].text()), term::Style::warning);
  for (const std::string_view line : split(trim(ask.prompt), '\n'))
    out.line(fmt::format("  {}", line));
  std::vector<std::string_view> options(ask.choices.begin(), ask.choices.end());
  if (ask.kind == AskKind::question) options.emplace_back("TEXT");
  for (const Decision one : ask.options)
    if (ask.kind != AskKind::question) options.push_back(name_of(one));
  out.line(fmt::format("  rein answer {} {} {}", session["session_id"].text(), ask.id,
                       join(options, " | ")),
           term::Style::dim);
}

/// Waits for the end of the run that answers that prompt. A prompt that steers has no run of its
/// own, so the end is the first one after the session has taken the prompt.
Result<event::RunEnd> await_end(ipc::SocketClient& link, const std::string& id, term::Output& err,
                                const std::stop_token& stop) {
  for (bool taken = false;;) {
    const json::Value frame = REIN_TRY(link.next(never, stop));
    const std::optional<Numbered> next = from_frame(frame);
    if (!next) continue;
    const Event& event = next->event;
    const bool own = View(frame)["command_id"].text() == id;
    if (const auto* ask = std::get_if<event::Ask>(&event)) show_question(err, frame, *ask);
    if (const auto* end = std::get_if<event::RunEnd>(&event); end != nullptr && taken) return *end;
    if (std::holds_alternative<event::SessionStart>(event) && taken)
      return fail("the session's process ended during that run");
    if (std::holds_alternative<event::PromptWithdrawn>(event) && own)
      return event::RunEnd{.status = RunStatus::cancelled, .why = {"someone took the prompt back"}};
    if (own && is_among(name_of(event), "user_prompt_submit prompt_taken"))
      taken = taken || !View(frame)["queued"].is_true();
  }
}

/// Builds an answer from the words that follow the session id and the question id.
json::Object answer_in(std::span<const std::string> words, const event::Ask& ask) {
  const std::string all = join(words, " ");
  const auto decision = from_name<Decision>(lower(words.front()));
  if (ask.kind == AskKind::question &&
      (decision != Decision::deny || words.size() > 1 || std::ranges::count(ask.choices, all) > 0))
    return {{"text", all}};
  // In `allow it only if…` the first word is no decision.
  if (!decision || (decision != Decision::deny && words.size() > 1)) return {{"text", all}};
  return {{"decision", name_of(*decision)}, {"text", join(words.subspan(1), " ")}};
}

}  // namespace

Result<ExitCode> run_ps(const Invocation& invocation, StandardStreams& terminal) {
  const json::Array sessions = directory_for(invocation).summaries();
  if (invocation.json) {
    terminal.out.data(json::dump(sessions) + '\n');
    return ExitCode::finished;
  }
  Rows rows{{"ID", "STATE", "FOLDER", "MODEL", "COST", "FIRST PROMPT"}};
  for (const View one : sessions)
    rows.push_back({one["session_id"].string(), state_of(one),
                    os::shorten_home(one["cwd"].string()), one["model"].string(),
                    one["cost"] ? fmt::format("${:.3f}", one["cost"].number().value_or(0)) : "-",
                    excerpt(one["title"].text(), 40)});
  if (sessions.empty())
    terminal.err.line(
        "No session is running. `rein --detach PROMPT` starts one, and `rein sessions` lists the "
        "stored ones.");
  else
    print_table(terminal.out, std::move(rows));
  for (const View one : sessions) {
    for (const View ask : one["asks"].items()) show_question(terminal.out, one, ask_in(ask));
    if (one["state"].text() == "failed")
      terminal.out.line(
          fmt::format("\n{} failed: {}", one["session_id"].text(), one["last_error"].text()),
          term::Style::error);
  }
  return ExitCode::finished;
}

Result<ExitCode> run_send(const Invocation& invocation, StandardStreams& terminal) {
  const std::span<const std::string> words = invocation.words;
  if (words.size() < 2)
    return misuse("`send` needs a session and a prompt",
                  "Write: rein send ID TEXT, with - for stdin.");
  const ipc::SessionDirectory directory = directory_for({});
  const std::string id = REIN_TRY(directory.find(words[0]));
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  const bool piped = words.back() == "-";
  const std::string text =
      REIN_TRY(read_prompt({.prompt = join(words.subspan(1, words.size() - (piped ? 2 : 1)), " ")},
                           piped, terminal.err, stop))
          .text;
  if (trim(text).empty()) return misuse("there is no prompt", "Write: rein send ID TEXT");
  const std::string name = invocation.send.id.empty() ? random_id(12) : invocation.send.id;
  json::Object frame{{"type", "prompt"},
                     {"id", name},
                     {"text", text},
                     {"mode", invocation.send.steer ? "steer" : "queue"},
                     {"task", invocation.task},
                     {"by", "cli"}};
  auto sent = REIN_TRY(directory.wake(id, std::move(frame), stop));
  if (View(sent.response)["duplicate"].is_true()) {
    terminal.err.line("rein: the session has had this prompt already", term::Style::dim);
    REIN_TRY(sent.link.command(
        {{"type", "follow"}, {"after", View(sent.response)["sequence"].count(1) - 1}}, stop));
  }
  if (!invocation.send.wait) return ExitCode::finished;
  const event::RunEnd end = REIN_TRY(await_end(sent.link, name, terminal.err, stop));
  if (!end.text.empty()) terminal.out.line(end.text);
  if (end.status != RunStatus::completed)
    terminal.err.line(fmt::format("rein: {}: {}", name_of(end.status), end.why.text()),
                      term::Style::warning);
  return exit_code(end.status);
}

Result<ExitCode> run_answer(const Invocation& invocation, StandardStreams& terminal) {
  const std::span<const std::string> words = invocation.words;
  if (words.size() < 3 || trim(words[2]).empty())
    return misuse("`answer` needs a session, a question and an answer",
                  "`rein ps` shows the command for each open question.");
  const ipc::SessionDirectory directory = directory_for({});
  ipc::SocketClient link = REIN_TRY(directory.connect(REIN_TRY(directory.find(words[0]))));
  const json::Value summary = REIN_TRY(link.command({{"type", "watch"}}));
  for (const View open : View(summary)["asks"].items()) {
    const event::Ask ask = ask_in(open);
    if (ask.id != words[1]) continue;
    json::Object frame = answer_in(words.subspan(2), ask);
    const bool only_words = ask.kind != AskKind::question && !frame.contains("decision");
    json::merge(frame, {{"type", "answer"}, {"ask_id", ask.id}, {"by", "cli"}});
    REIN_TRY(link.command(std::move(frame)));
    if (only_words)
      terminal.err.line("rein: denied, with your words as the reason; only `allow` approves",
                        term::Style::warning);
    return ExitCode::finished;
  }
  return fail(fmt::format("the question `{}` is not open", excerpt(words[1], 40)),
              "Someone may have answered it. `rein ps` shows those that are.");
}

Result<ExitCode> run_stop(const Invocation& invocation, StandardStreams& /*terminal*/) {
  if (invocation.words.empty()) return misuse("`stop` needs a session", "`rein ps` lists them.");
  const ipc::SessionDirectory directory = directory_for({});
  // Resolve all ids first, so that no session is stopped if one id is wrong.
  std::set<std::string> ids;
  for (const std::string& word : invocation.words) ids.insert(REIN_TRY(directory.find(word)));
  Result<> outcome;
  for (const std::string& id : ids)
    if (auto stopped = directory.stop(id); !stopped) outcome = std::move(stopped);
  REIN_TRY(outcome);
  return ExitCode::finished;
}

}  // namespace rein::cli
