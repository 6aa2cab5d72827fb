#include <re2/re2.h>

#include "base/text.hpp"
#include "frontends/print/session_driver.hpp"

namespace rein::print {
namespace {

constexpr std::string_view help =
    "Type a prompt, or a command; /help lists them. Ctrl-C interrupts; /exit or Ctrl-D leaves.";

/// Reads a line, or all the lines of a paste. Returns nullopt at the end of input, or on a stop.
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
  RE2::GlobalReplace(&text, R"(\x1b[\[O][0-9;]*[A-Za-z~])", "");  // Drop arrow keys and the like.
  return text;
}

}  // namespace

void converse(SessionDriver& client, term::LineReader& input, OutputStreams screens,
              os::Interrupts& interrupts) {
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
    if (is_slash_command(*typed))
      client.run(command::Request{command::Slash{std::string(line)}}, stop);
    else if (!line.empty())
      client.run(command::Prompt{std::string(line)}, stop);
  }
  err.end_line();
}

}  // namespace rein::print
