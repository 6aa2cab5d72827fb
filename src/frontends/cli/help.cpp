#include "frontends/cli/help.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::cli {
namespace {

constexpr std::size_t screen_width = 80;

constexpr std::string_view usage =
    "Usage: rein [FILE.yaml] [PROMPT]    talk in the terminal\n"
    "       rein -p PROMPT [FILE.yaml]   run once, with the answer on stdout\n";

constexpr std::string_view manual_start = R"(.SH NAME
rein \- a coding agent for any model
.SH SYNOPSIS
.B rein
.RI [ FILE.yaml "] [" PROMPT ]
.br
.B rein \-p
.IR PROMPT " [" FILE.yaml ]
.br
.B rein
.IR SUBCOMMAND " ..."
.SH DESCRIPTION
rein reads and edits files and runs commands with a local or a hosted model.
Every tool call passes its rules, its hooks and a sandbox.
With
.B \-p
it runs once, with the answer on standard output; without, it talks in the terminal.
It uses a model server on this machine, else a key such as
.BR ANTHROPIC_API_KEY ,
else a local model that it offers to download.
The first run in a terminal asks which, and saves the answer.
)";

constexpr std::string_view manual_end = R"(.SH EXIT STATUS
.IP 0
Finished.
.IP 1
Failed: the provider, the disk or the workspace.
.IP 2
Wrong usage or configuration; nothing ran.
.IP 3
Unfinished: a cap was reached, the check failed, or the model gave up.
.IP 4
A hook stopped the run, or its last tool call was blocked.
.IP 130
Interrupted.
.SH ENVIRONMENT
.IP REIN_HOME
One folder for your settings, sessions and caches, instead of the XDG ones.
.IP NO_COLOR
Turns colours off.
.SH FILES
.IP ~/.config/rein/agent.yaml
Your settings.
.IP .rein/agent.yaml
A project's settings. Until you trust them, they may only tighten yours.
.IP /etc/rein/policy.yaml
The machine's policy, which nothing loosens.
.IP ~/.local/state/rein
Sessions, checkpoints, trust and saved keys.
.IP ~/.cache/rein
Models, compiled modules and indexes.
.SH SEE ALSO
The whole manual is in
.I share/doc/rein
under the prefix of the installation, such as /usr or ~/.local.
)";

std::string spelling(const Flag& flag) {
  return (flag.letter.empty() ? "" : flag.letter + ", ") + flag.name +
         (flag.value.empty() ? "" : " " + flag.value);
}

/// Wraps `text` after `lead` with a hanging indent.
std::string hanging(std::string lead, std::string_view text) {
  const std::size_t indent = lead.size();
  std::size_t column = indent;
  for (const std::string_view word : split(text, ' ')) {
    if (column > indent) {
      const bool fits = column + 1 + word.size() <= screen_width;
      lead += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    lead += word;
    column += word.size();
  }
  return lead + "\n";
}

std::string row(std::string_view term, std::string_view meaning) {
  return hanging(fmt::format("  {:<23} ", term), meaning);
}

std::string roff(std::string_view text) {
  std::string out = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replace_all(replace_all(out, "'", "\\(aq"), "…", "...");
}

std::string roff_of(const Flag& flag) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(spelling(flag)), roff(flag.help));
}

}  // namespace

std::string overview() {
  std::string text = fmt::format("A coding agent for any model.\n{}", usage);
  for (const Flag& flag : flags_of(nullptr))
    if (is_among(
            flag.name,
            "--continue --resume --provider --model --base-url --mode --sandbox --verify --detach "
            "--json --help-all"))
      text += row(spelling(flag), flag.help);

  text += "\nSubcommands, each with a --help of its own:\n";
  std::vector<std::string_view> topics;
  for (const Subcommand& one : subcommands())
    if (std::ranges::count(topics, one.topic) == 0) topics.push_back(one.topic);
  for (const std::string_view topic : topics) {
    std::vector<std::string_view> members;
    for (const Subcommand& one : subcommands())
      if (one.topic == topic) members.push_back(one.name);
    text += row(topic, join(members, ", "));
  }
  return text + "Example: rein -p 'Make the failing test pass' --verify 'make test'\n";
}

std::string full_help(const Subcommand* subcommand) {
  std::string text;
  if (subcommand != nullptr) {
    text =
        fmt::format("{}.\n\n{}Example: rein {}\n", subcommand->summary,
                    hanging(fmt::format("Usage: rein {} ", subcommand->name), subcommand->operands),
                    subcommand->example);
  } else {
    text = fmt::format("{}\nSubcommands:\n", usage);
    for (const Subcommand& one : subcommands()) text += row(one.name, one.summary);
  }
  text += "\nFlags:\n";
  for (const Flag& flag : flags_of(subcommand)) text += row(spelling(flag), flag.help);
  return text;
}

std::string manual_page() {
  std::string page =
      fmt::format(".TH REIN 1 \"\" \"rein {}\" \"User Commands\"\n.nh\n.ad l\n{}.SH OPTIONS\n",
                  REIN_VERSION, manual_start);
  const std::vector<Flag> of_a_run = flags_of(nullptr);
  for (const Flag& flag : of_a_run) page += roff_of(flag);

  page += ".SH SUBCOMMANDS\n";
  for (const Subcommand& one : subcommands()) {
    page +=
        fmt::format(".SS {}\n\\fBrein {}\\fR {}\n.PP\n{}. For example:\n.IP\nrein {}\n", one.name,
                    one.name, roff(one.operands), roff(one.summary), roff(one.example));
    std::vector<std::string> shared;
    for (const Flag& flag : flags_of(&one)) {
      if (std::ranges::count(of_a_run, flag.help, &Flag::help) > 0)
        shared.push_back(flag.name);
      else
        page += roff_of(flag);
    }
    page += fmt::format(".PP\nAs above: {}.\n", roff(join(shared, ", ")));
  }
  return page.append(manual_end);
}

}  // namespace rein::cli
