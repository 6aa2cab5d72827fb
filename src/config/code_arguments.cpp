#include "config/code_arguments.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "base/text.hpp"

namespace rein::config {
namespace {

struct Interpreter {
  const char* program;
  /// The option that precedes the code. If null, the first operand is the code.
  const char* option;
  std::string_view safe_form;
};

constexpr auto interpreters = std::to_array<Interpreter>({
    {"(ba|da|z|k|a|c|tc|fi)?sh|su|runuser|flock|script|npx|npm|pnpm",
     "-[a-zA-Z]*c[a-z]*|--command|--call", R"([sh, -c, 'echo "$1"', sh, "VALUE"])"},
    {"env", "-S|--split-string", R"([env, PROGRAM, "VALUE"])"},
    {R"((python|pypy)[\d.]*)", "-[a-zA-Z]*c",
     R"([python3, -c, 'import sys; print(sys.argv[1])', "VALUE"])"},
    {"node|nodejs|bun|deno", "-[ep]+|--eval|--print|eval",
     R"([node, -e, 'console.log(process.argv[1])', "VALUE"])"},
    {R"((perl|ruby|lua|Rscript)[\d.]*)", "-[a-zA-Z0-9]*[eE]",
     R"([perl, -e, 'print $ARGV[0]', "VALUE"])"},
    {R"(php[\d.]*)", "-r", R"([php, -r, 'echo $argv[1];', "VALUE"])"},
    {"pwsh|powershell", "(?i)-c|-command", R"([pwsh, -File, ./script.ps1, "VALUE"])"},
    {"[gm]?awk", nullptr, R"([awk, -v, "x=VALUE", '{ print x }'])"},
    {"sed", nullptr, R"([./script.sh, "VALUE"])"},
});

constexpr std::string_view starters =
    "env sudo doas nice nohup timeout time xargs busybox setsid stdbuf docker podman kubectl uv "
    "npx "
    "poetry pipenv bundle find flock";

}  // namespace

std::vector<CodeArgument> code_arguments(std::span<const std::string> words) {
  std::vector<CodeArgument> found;
  const auto name_at = [&](std::size_t at) { return words[at].substr(words[at].rfind('/') + 1); };
  const bool starts_others = is_among(name_at(0), starters);
  for (std::size_t start = 0; start < words.size(); ++start) {
    // Any program may start a shell, but these names are more often plain arguments.
    if (start > 0 && !starts_others && is_among(name_at(start), "ssh watch sed awk script su env"))
      continue;
    // ssh and watch join all their arguments into one shell command line.
    for (std::size_t at = start + 1; at < words.size() && is_among(name_at(start), "ssh watch");
         ++at)
      found.push_back(
          {at, R"([./script.sh, "VALUE"], where the script quotes it for that shell)", true});
    for (const Interpreter& one : interpreters) {
      if (!RE2::FullMatch(name_at(start), one.program)) continue;
      bool code_follows = one.option == nullptr;
      for (std::size_t at = start + 1; at < words.size(); ++at) {
        if (RE2::FullMatch(words[at], "[-+][a-z]*[oO]") && one.option != nullptr) {
          code_follows = code_follows || words[at].contains('c');
          ++at;  // Skip the name after a shell's -o option.
        } else if (!words[at].starts_with('-') && code_follows) {
          found.push_back({at, one.safe_form});
          code_follows = false;
        } else if (one.option == nullptr) {
          code_follows = code_follows || words[at] == "-e";
          at += is_among(words[at], "-v -F") ? 1 : 0;
        } else if (RE2::FullMatch(words[at], one.option)) {
          code_follows = true;
        } else if (RE2::PartialMatch(words[at], fmt::format(R"(^(?:{})(\w*[^\w-]))", one.option))) {
          found.push_back({at, one.safe_form});  // As in `--eval=CODE`.
        }
      }
    }
  }
  return found;
}

}  // namespace rein::config
