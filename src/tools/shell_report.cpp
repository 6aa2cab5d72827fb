#include "tools/shell_report.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"

namespace rein::tools {
namespace {

constexpr std::size_t longest_section = 4 * limits::mib;
constexpr std::size_t most_pipelines = 1000;

bool may_change_state(const shell::Script& script) {
  return script.broken || std::ranges::any_of(script.commands, [](const shell::Command& command) {
           return command.words.empty() || command.words[0].dynamic ||
                  is_among(command.words[0].text,
                           "cd pushd popd export unset declare typeset read source . eval builtin "
                           "command");
         });
}

/// After `exec`, the shell's output may go to a log, where the report does not belong.
bool redirects_itself(const shell::Script& script) {
  return std::ranges::any_of(script.commands, [](const shell::Command& command) {
    return !command.words.empty() && command.words[0].text == "exec";
  });
}

/// A trap that runs before each simple command and after each function, in every subshell. It
/// reports the previous codes, the present codes and the latest commands, unless those belong to a
/// sourced file. Each report is one write, to a copy of stdout that the line does not redirect.
/// It uses only arrays, which `set -a` cannot export, and it keeps `$_`.
constexpr std::string_view report_pipeline = R"sh({
rein_now=("$_" "${PIPESTATUS[@]}")
if ((${#rein_now[@]} > 2)) && [[ ! -f ${BASH_SOURCE-} ]] && kill -0 $$ &&
  [[ $BASHPID == "$rein_seen" || ${rein_seen[*]:1} != "${rein_now[*]:1}" ]]; then
  printf -v 'rein_mark[1]' '%s\003' "${rein_seen[*]:1}" "${rein_now[*]:1}" \
    "${rein_ran[@]: 1-${#rein_now[@]}}"
  printf %s "${rein_mark}p${rein_mark[1]//$'\n'/$'\004'}$rein_mark" >&199 || :
fi
((BASHPID == rein_seen)) || trap '{ :; } 2>/dev/null' EXIT
rein_seen=("$BASHPID" "${rein_now[@]:1}") rein_ran=("${rein_ran[@]:1}" "$BASH_COMMAND")
: "$rein_now"; } 2>/dev/null)sh";

/// The shell sets the first four itself. CDPATH would lead a later `cd` to another folder than the
/// one that the rules have judged.
bool is_transient(std::string_view name) { return is_among(name, "PWD OLDPWD SHLVL _ CDPATH"); }

}  // namespace

bool may_have_pipeline(std::string_view line) { return replace_all(line, "||", "").contains('|'); }

ShellReport ShellReport::request(Program& program, const std::optional<ShellState>& state,
                                 bool keeps) {
  std::string& line = program.argv.back();
  const shell::Script script = shell::parse(line);
  const bool can_report = !redirects_itself(script);
  const bool wants_state = can_report && state && keeps && may_change_state(script);
  const bool wants_stages = can_report && program.argv.front() == "bash" && may_have_pipeline(line);

  ShellReport report;
  report.changes_state_ =
      state && keeps && std::ranges::any_of(script.commands, [](const auto& one) {
        return is_among(shell::program_of(one), "cd export source .");
      });
  const std::string id = random_id(12);
  if (wants_state || wants_stages) report.mark_ = fmt::format("\001{}\002", id);
  const auto section = [&](char kind, std::string_view body) {
    return fmt::format(R"(printf '\001{0}\002{1}'; {2}; printf '\001{0}\002'; )", id, kind, body);
  };
  std::string setup = wants_state ? section('i', "export -p") : "";
  if (state) {
    program.cwd = state->folder;
    for (const std::string& variable : state->variables)
      setup += fmt::format("{} {}\n", variable.contains('=') ? "export" : "unset", variable);
  }
  if (!report.mark_.empty()) {
    std::string at_exit;
    if (wants_stages) at_exit += section('x', ":");
    if (wants_state) at_exit += section('f', "pwd -P") + section('e', "export -p");
    // The trap must stay silent under `set -x`.
    setup += fmt::format(
        "trap {} EXIT",
        shell::quote(fmt::format("{{ set +eux; if [ ! -f /dev/stdout ]; then {}fi; }} 2>/dev/null",
                                 at_exit)));
  }
  // During a redirection bash keeps the old stdout as descriptor 10, which programs do not inherit,
  // and a copy of that is not inherited either.
  if (wants_stages)
    setup +=
        fmt::format(R"(; {{ exec 199>&10; }} >&2; [[ /dev/fd/199 -ef /dev/fd/1 ]] || exec 199>&1; )"
                    R"(rein_mark=($'\001{}\002') rein_seen=($$ 0) )"
                    "rein_ran=('' '' '' '' '' '' '' ''); set -T; trap {} DEBUG RETURN",
                    id, shell::quote(report_pipeline));
  if (setup.empty()) return report;
  // A variable keeps the values out of the process list, and the line numbers of errors right.
  program.env.push_back("REIN_SETUP=unset REIN_SETUP; " + setup);
  line.insert(0, R"(eval "$REIN_SETUP"; )");
  return report;
}

std::string ShellReport::feed(std::string_view bytes) {
  if (mark_.empty()) return std::string(bytes);
  held_ += bytes;
  std::string output;
  for (std::size_t at = 0; (at = held_.find(mark_)) != std::string::npos; inside_ = !inside_) {
    output += inside_ ? take_section(std::string_view(held_).substr(0, at)) : held_.substr(0, at);
    held_.erase(0, at + mark_.size());
  }
  if (inside_ && held_.size() <= longest_section) return output;
  const std::size_t last = held_.rfind(mark_.front());
  const bool may_begin_mark =
      last != std::string::npos && mark_.starts_with(std::string_view(held_).substr(last));
  const std::size_t ready = may_begin_mark ? last : held_.size();
  output.append(held_, 0, ready);
  held_.erase(0, ready);
  return output;
}

std::string ShellReport::finish() {
  std::string rest = std::exchange(held_, {});
  return inside_ ? "" : rest;
}

std::string ShellReport::take_section(std::string_view section) {
  // Shells quote a value in one of these ways. An array, which no program inherits, is skipped.
  static const RE2 variable(R"re((?s)(.*?)(?:declare -\w+|export) (\w+)(?:=\([^\n]*|)re"
                            R"re((=(?:"(?:\\.|[^"\\])*"|\$'(?:\\.|[^'\\])*'|'[^']*'|\\.)*))?\n)re",
                            RE2::Latin1);
  if (section.empty()) return {};
  const char kind = section.front();
  re2::StringPiece rest(section.substr(1));
  std::string other;
  std::string before;
  if (kind == 'f') {
    if (section.ends_with('\n')) folder_ = section.substr(1, section.size() - 2);
    return {};
  }
  if (kind == 'p') {
    take_pipeline(section.substr(1));
    return {};
  }
  if (kind == 'x') {
    pipelines_.complete = pipelines_.ended.size() < most_pipelines;
  } else {
    Variables& variables = (kind == 'i' ? inherited_ : exported_).emplace();
    for (std::string name, value; RE2::Consume(&rest, variable, &before, &name, &value);
         other += before)
      if (!value.empty() && !is_transient(name)) variables[name] = value;
  }
  return other.append(rest.data(), rest.size());
}

void ShellReport::take_pipeline(std::string_view fields) {
  static const RE2 number(R"((\d+))", RE2::Latin1);
  const std::vector<std::string_view> parts = split(fields.substr(0, fields.rfind('\003')), '\003');
  if (parts.size() < 2 || pipelines_.ended.size() >= most_pipelines) return;
  PipelineCodes one{.may_be_repeat = parts[0] == parts[1]};
  re2::StringPiece codes(parts[1]);
  for (int code = 0; RE2::FindAndConsume(&codes, number, &code);) one.codes.push_back(code);
  for (const std::string_view command : std::span(parts).subspan(2))
    one.commands.push_back(replace_all(command, "\004", "\n"));
  if (one.codes.size() < 2) return;
  std::erase(pipelines_.ended, one);
  pipelines_.ended.push_back(std::move(one));
}

std::optional<ShellState> ShellReport::state() const {
  if (!inherited_ || !exported_) return std::nullopt;
  ShellState state{.folder = folder_};
  for (const auto& [name, value] : *exported_)
    if (const auto old = inherited_->find(name); old == inherited_->end() || old->second != value)
      state.variables.push_back(name + value);
  for (const auto& [name, value] : *inherited_)
    if (!exported_->contains(name)) state.variables.push_back(name);
  return state;
}

}  // namespace rein::tools
