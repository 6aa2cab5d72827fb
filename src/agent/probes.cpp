#include "agent/probes.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_names = 30;

std::string git_state(Workspace& workspace, const std::stop_token& stop) {
  std::string said;
  const auto exit = workspace.run(
      {.argv = {"git", "--no-optional-locks", "status", "--porcelain", "--branch"}, .timeout = 2s},
      [&](std::string_view bytes) { return said.append(bytes).size() < 1'000'000; }, stop);
  const auto start = said.find("## ");
  if (!exit || !exit->ok() || start == std::string::npos) return {};
  const auto lines = split_lines(std::string_view(said).substr(start + 3));
  if (lines.empty()) return {};
  return fmt::format("{}, {}", excerpt(lines[0].substr(0, lines[0].find("...")), 80),
                     lines.size() == 1 ? "clean" : plural(lines.size() - 1, "uncommitted change"));
}

std::string test_command(Workspace& workspace, const std::vector<std::string>& names) {
  struct Sign {
    const char* name;     ///< A pattern for a file's name.
    const char* content;  ///< One for its text, if that matters.
    const char* command;
  };
  constexpr auto signs = std::to_array<Sign>({
      {"[Mm]akefile", "(?m)^test:", "make test"},
      {"package\\.json", R"("test"\s*:\s*"[^e])", "npm test"},
      {"Cargo\\.toml", nullptr, "cargo test"},
      {"go\\.mod", nullptr, "go test ./..."},
      {"pom\\.xml", nullptr, "mvn test"},
      {"pytest\\.ini|conftest\\.py", nullptr, "python3 -m pytest"},
      {"pyproject\\.toml|test_.*\\.py", "pytest", "python3 -m pytest"},
      {"test_.*\\.py", "unittest", "python3 -m unittest"},
  });
  for (const Sign& sign : signs) {
    const RE2 pattern(sign.name);
    const auto name = std::ranges::find_if(
        names, [&](const std::string& one) { return RE2::FullMatch(one, pattern); });
    if (name == names.end()) continue;
    if (sign.content == nullptr ||
        RE2::PartialMatch(workspace.read(workspace.root() + "/" + *name, 0, 65536).value_or(""),
                          sign.content))
      return sign.command;
  }
  return {};
}

}  // namespace

std::string live_facts(Workspace& workspace, const Guards& guards, const std::stop_token& stop) {
  std::vector<std::string> names =
      workspace.list(workspace.root()).value_or(std::vector<std::string>());
  const bool has_git = std::ranges::count(names, ".git") > 0;
  std::erase_if(names, [&](const std::string& name) {
    return name.starts_with('.') || guards.hides(workspace.root() + "/" + name);
  });
  std::vector<std::string> facts;
  if (!names.empty()) facts.push_back("The folder holds " + some_of(names, most_names, 60));
  if (const std::string git = has_git ? git_state(workspace, stop) : ""; !git.empty())
    facts.push_back("Git: " + git);
  if (const std::string test = test_command(workspace, names); !test.empty())
    facts.push_back("Tests: " + test);
  // In plain sentences: a small model copies any markup into its own replies.
  return facts.empty() ? "" : utf8::repair(join(facts, ". ") + ".");
}

Result<Check> run_check(const std::string& command, Workspace& workspace, const Secrets& secrets,
                        std::size_t limit, const std::stop_token& stop) {
  Check check;
  StreamCleaner cleaner(secrets);
  const auto take = [&](std::string_view bytes) {
    check.tail += cleaner.feed(bytes);
    if (check.tail.size() > 2 * limit) check.tail.erase(0, check.tail.size() - limit);
    return true;
  };
  const Program program{.argv = {workspace.shell(), "-c", "--", command}, .timeout = 10min};
  check.exit = REIN_TRY(workspace.run(program, take, stop));
  if (stop.stop_requested()) return cancelled();
  check.tail = utf8::repair(trim(utf8::tail(check.tail + cleaner.finish(), limit)));
  return check;
}

}  // namespace rein::agent
