#include <re2/re2.h>

#include "api/call_arguments.hpp"
#include "base/text.hpp"
#include "frontends/print/session_driver.hpp"

namespace rein::print {
namespace {

constexpr std::string_view help =
    "Type a prompt, or /compact, /clear, /mode ask|auto|yolo or /exit; /help has more. Ctrl-C "
    "interrupts; Ctrl-D "
    "leaves.";
constexpr std::string_view more_help =
    "Also: /undo /redo /retry /diff /tree [ID] /plan on|off /task PROMPT /btw QUESTION /model "
    "[NAME] /memory WORDS /docs WORDS /skills /tools /hooks /agent [TASK] /reload, and the "
    "commands of extensions";

std::optional<Errand> errand_for(std::string_view name, bool has_operand) {
  if (name == "btw" && has_operand) return Errand::aside;
  if (name == "model" && !has_operand) return Errand::models;
  if (name == "tree" && has_operand) return Errand::go_to;
  return is_among(name, has_operand ? "model memory docs"
                                    : "undo redo retry diff tree skills tools hooks reload")
             ? from_name<Errand>(name)
             : std::nullopt;
}

/// Returns false for a line that is a prompt. A path such as /etc/hosts starts one.
bool run_command(std::string_view line, SessionDriver& client, SessionPort& session,
                 term::Output& err, const std::stop_token& stop) {
  const std::string_view name = line.substr(0, line.find(' '));
  if (!name.starts_with('/') || name.substr(1).contains('/')) return false;
  const std::string operand(trim(line.substr(name.size())));
  const auto mode = from_name<Mode>(lower(operand));
  if (const auto errand = errand_for(name.substr(1), !operand.empty())) {
    if (auto undone = client.request({*errand, operand}, stop); undone && errand == Errand::retry)
      client.prompt(std::move(*undone), stop);
    return true;
  }
  const auto send = [&](Command command, const std::string& done) {
    const auto sent = session.send(std::move(command));
    err.line("rein: " + (sent ? done : sent.error().text()), term::Style::dim);
  };
  if (name == "/compact")
    client.compact(stop);
  else if (name == "/clear")
    send(command::Clear{}, "the conversation starts afresh");
  else if (name == "/mode" && mode)
    send(command::SetMode{*mode}, fmt::format("the mode is {}", name_of(*mode)));
  else if (name == "/plan" && is_among(operand, "on off"))
    send(command::SetPlanning{operand == "on"}, "plan mode is " + operand);
  else if (name == "/task" && !operand.empty())
    client.prompt({.text = operand, .task = true}, stop);
  else if (name == "/agent")
    client.request({.errand = Errand::call, .call = agent_call(operand)}, stop);
  else if (name == "/help")
    err.line(fmt::format("{}\n{}", help, more_help), term::Style::dim);
  else if (!is_among(
               name.substr(1),
               "mode plan task btw memory docs undo redo retry diff skills tools hooks reload"))
    client.request({Errand::command, std::string(line)}, stop);
  else
    err.line(fmt::format("rein: cannot do `{}`. {}", line, help), term::Style::dim);
  return true;
}

/// A line, or all the lines of a paste. Gives nothing at the end of input, or on a stop.
std::optional<std::string> read_prompt(SessionDriver& client, term::LineReader& input,
                                       term::Output& err, const std::stop_token& stop) {
  constexpr std::size_t longest_line = 4095;  // The terminal driver drops the rest.
  std::string text;
  bool cut = false;
  do {
    const auto line = text.empty() ? client.next_line(input, stop) : input.next(stop);
    if (!line) return std::nullopt;
    cut = cut || line->size() == longest_line;
    text += *line + "\n";
  } while (input.has_more());
  err.line_ended();
  if (cut) {
    err.line(
        "rein: the terminal cut a line at its limit of 4095 bytes, so nothing was sent. Name a "
        "file instead.",
        term::Style::warning);
    return "";
  }
  RE2::GlobalReplace(&text, R"(\x1b[\[O][0-9;]*[A-Za-z~])", "");  // Arrow keys and their kin.
  return text;
}

}  // namespace

void converse(SessionDriver& client, SessionPort& session, term::LineReader& input,
              OutputStreams screens, os::Interrupts& interrupts) {
  term::Output& err = screens.err;
  err.line(help, term::Style::dim);
  while (interrupts.resume() && screens.out.state()) {
    const std::stop_token stop = interrupts.token();
    const auto typed = read_prompt(client, input, err, stop);
    if (!typed && !stop.stop_requested()) break;
    if (!typed) {
      err.end_line();
      continue;
    }
    const std::string_view line = trim(*typed);
    if (line == "/exit" || line == "/quit") break;
    if (!line.empty() && !run_command(line, client, session, err, stop))
      client.prompt({.text = std::string(line)}, stop);
  }
  err.end_line();
}

}  // namespace rein::print
