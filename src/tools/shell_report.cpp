#include "tools/shell_report.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"

namespace rein::tools {
namespace {

constexpr std::size_t longest_section = 4 * limits::mib;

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

/// Whether more follows a pipeline. In a loop or an `if`, a failure may be what the line expects.
bool continues_after_pipeline(const shell::Script& script) {
  const auto piped = std::ranges::adjacent_find(script.commands, {}, &shell::Command::pipeline);
  return !script.intricate && piped != script.commands.end() &&
         piped->pipeline != script.commands.back().pipeline;
}

/// Runs before each command, and notes the codes of a pipeline that has just ended. It keeps `$_`.
constexpr std::string_view note_pipeline =
    R"({ rein_now=("$_" "${PIPESTATUS[@]}"); )"
    R"(((${#rein_now[@]} < 3)) || rein_earlier+="[${rein_now[*]:1}]${rein_last-}"$'\003'; )"
    R"(rein_last=$BASH_COMMAND; : "${rein_now[0]}"; } 2>/dev/null)";

/// The shell sets the first four itself. CDPATH would lead a later `cd` to another folder than the
/// one that the rules have judged.
bool is_transient(std::string_view name) { return is_among(name, "PWD OLDPWD SHLVL _ CDPATH"); }

}  // namespace

ShellReport ShellReport::request(Program& program, const std::optional<ShellState>& state,
                                 bool keeps) {
  std::string& line = program.argv.back();
  const shell::Script script = shell::parse(line);
  const bool can_report = !redirects_itself(script);
  const bool wants_state = can_report && state && keeps && may_change_state(script);
  const bool wants_stages = can_report && program.argv.front() == "bash" && line.contains('|');

  const bool wants_earlier =
      wants_stages && !line.contains("||") && continues_after_pipeline(script);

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
    if (wants_earlier) at_exit += section('p', R"(printf %s "$rein_earlier")");
    if (wants_stages) at_exit += section('s', R"(printf '<%s>' "${rein_stages[@]}")");
    if (wants_state) at_exit += section('f', "pwd -P") + section('e', "export -p");
    // The trap must read PIPESTATUS first, and must stay silent under `set -x`.
    setup += "trap " +
             shell::quote(fmt::format(
                 "{{ {}set +eux; if [ ! -f /dev/stdout ]; then {}fi; }} 2>/dev/null",
                 wants_stages ? R"(rein_stages=("${PIPESTATUS[@]}"); )" : "", at_exit)) +
             " EXIT";
    if (wants_earlier) setup += fmt::format("; trap {} DEBUG", shell::quote(note_pipeline));
  }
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
  static const RE2 stage(R"((?s)(.*?)<(\d+)>)", RE2::Latin1);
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
    static const RE2 pipeline(R"((?s)(.*?)\[([\d\W]+?)\](.*?)\x03)", RE2::Latin1);
    static const RE2 number(R"((\d+))");
    for (std::string codes, last; RE2::Consume(&rest, pipeline, &before, &codes, &last);
         other += before) {
      PipelineCodes& ended = stages_.emplace_back(PipelineCodes{last});
      re2::StringPiece numbers(codes);
      for (int code = 0; RE2::FindAndConsume(&numbers, number, &code);) ended.codes.push_back(code);
    }
  } else if (kind == 's') {
    std::vector<int>& codes = stages_.emplace_back().codes;
    for (int code = 0; RE2::Consume(&rest, stage, &before, &code); other += before)
      codes.push_back(code);
  } else {
    Variables& variables = (kind == 'i' ? inherited_ : exported_).emplace();
    for (std::string name, value; RE2::Consume(&rest, variable, &before, &name, &value);
         other += before)
      if (!value.empty() && !is_transient(name)) variables[name] = value;
  }
  return other.append(rest.data(), rest.size());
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
