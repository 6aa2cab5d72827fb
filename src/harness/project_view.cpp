#include "harness/project_view.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "api/file_search.hpp"
#include "base/limits.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "harness/code_outline.hpp"

namespace rein::harness {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_text = 400 * limits::kib;

/// Removes the note that the `read` tool appends to a partial file. Returns the line to continue
/// from, or 0 if there is no note.
std::size_t take_offset(std::string& text) {
  static const RE2 note(R"(\[Lines \d+ to \d+ are shown[^\]\n]*Go on with offset (\d+)\.\]$)");
  std::size_t offset = 0;
  if (RE2::PartialMatch(text, note, &offset)) text.resize(text.rfind("[Lines "));
  return offset;
}

std::vector<std::string> ripgrep(Workspace& workspace, std::vector<std::string> arguments) {
  const std::vector<std::string> flags = ignore_flags(workspace, workspace.root());
  arguments.insert(arguments.begin(), flags.begin(), flags.end());
  arguments.insert(arguments.begin(),
                   {"rg", "--no-config", "--no-messages", "--hidden", "--null", "--glob=!.git",
                    "--glob=!node_modules", "--glob=!__pycache__"});
  return arguments;
}

}  // namespace

void ProjectView::forget() {
  files_.reset();
  git_.reset();
  git_answers_.clear();
  texts_.clear();
  searches_.clear();
  weights_.clear();
}

std::string ProjectView::absolute(std::string_view path) const {
  if (path.starts_with('/')) return std::string(path);
  return path.empty() ? run_.workspace.root() : fmt::format("{}/{}", run_.workspace.root(), path);
}

std::optional<std::string> ProjectView::output_of(std::vector<std::string> argv) {
  // Ignore a search's exit code: one unreadable file makes it fail.
  const bool searches = argv[0] != "git";
  std::string said;
  const auto exit = run_search(
      run_.workspace, run_.workspace.root(), {.argv = std::move(argv), .timeout = 20s},
      [&](std::string_view bytes) { return said.append(bytes).size() < limits::saved_output; },
      [&] { said.clear(); }, run_.stop);
  return exit && (exit->ok() || searches) ? std::optional(std::move(said)) : std::nullopt;
}

std::vector<std::string> ProjectView::paths_from(std::vector<std::string> argv) {
  const std::string listed = output_of(std::move(argv)).value_or("");
  std::vector<std::string> paths;
  for (std::string_view path : split(listed, '\0')) {
    if (path.starts_with("./")) path.remove_prefix(2);
    if (!path.empty() && !hides(path)) paths.emplace_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

const std::vector<std::string>& ProjectView::files() {
  if (!files_)
    files_ = paths_from(
        run_.workspace.has_program("rg")
            ? ripgrep(run_.workspace, {"--files"})
            : std::vector<std::string>{"sh", "-c",
                                       "find . -name .git -prune -o -type f -print0 2>/dev/null"});
  return *files_;
}

std::vector<std::string> ProjectView::containing(const std::string& pattern) {
  const auto [entry, fresh] = searches_.try_emplace(pattern);
  if (fresh)
    entry->second = run_.workspace.has_program("rg")
                        ? paths_from(ripgrep(run_.workspace, {"-l", "-e", pattern, "."}))
                        : paths_from({"grep", "-rlsIZP", "--exclude-dir=.git", "-e", pattern, "."});
  return entry->second;
}

double ProjectView::weight_of(const std::string& keyword) {
  const auto all = static_cast<double>(files().size());
  if (all < 20) return 1;
  if (const auto known = weights_.find(keyword); known != weights_.end()) return known->second;
  const auto named = std::ranges::count_if(
      files(), [&](const std::string& path) { return lower(path).contains(keyword); });
  const auto having = std::max({1L, named, std::ssize(containing("(?i)" + keyword))});
  return weights_[keyword] =
             2 * std::log(1 + (all / static_cast<double>(having))) / std::log(1 + all);
}

std::vector<std::string> ProjectView::names() {
  auto all = run_.workspace.list(absolute("")).value_or(std::vector<std::string>());
  std::erase_if(all, [this](const std::string& name) { return name != ".git" && hides(name); });
  return all;
}

std::vector<std::string> ProjectView::archive_members(const std::string& path) {
  const std::string listed = hides(path) ? "" : output_of({"tar", "-tf", "./" + path}).value_or("");
  const Lines lines = split_lines(listed);
  return {lines.begin(), lines.end()};
}

std::vector<std::string> ProjectView::list(const std::string& folder) {
  std::vector<std::string> names;
  for (const std::string& name :
       run_.workspace.list(absolute(folder)).value_or(std::vector<std::string>())) {
    const std::string path = folder.empty() ? name : fmt::format("{}/{}", folder, name);
    if (is_among(name, ".git .rein .claude .zot .mcp.json __pycache__") || hides(path)) continue;
    names.push_back(names.size() < 100 && is_folder(path) ? name + "/" : name);
  }
  return names;
}

std::optional<FileInfo::Kind> ProjectView::kind_of(const std::string& path) {
  const auto resolved = run_.workspace.resolve(absolute(path));
  const auto info = resolved ? run_.workspace.stat(*resolved) : std::unexpected(resolved.error());
  return info ? std::optional(info->kind) : std::nullopt;
}

bool ProjectView::exists(const std::string& path) { return kind_of(path).has_value(); }

const std::optional<std::string>& ProjectView::read(const std::string& path) {
  const auto [entry, fresh] = texts_.try_emplace(path);
  std::optional<std::string>& whole = entry->second;
  if (!fresh) return whole;
  // Skip a file that the rules would ask about, and a symlink that leads elsewhere.
  const auto info = run_.workspace.stat(absolute(path));
  if (hides(path) || !info || info->kind != FileInfo::Kind::file || info->size > largest_text)
    return whole;
  std::string text;
  for (std::size_t offset = info->size > 0 ? 1 : 0; offset > 0;) {
    json::Object arguments{{"path", path}};
    if (offset > 1) arguments["offset"] = offset;
    auto part = run_.call("read", arguments);
    if (!part || !part->ok() || part->text.starts_with("[the image ")) return whole;
    offset = take_offset(part->text);
    text += part->text;
  }
  return whole = std::move(text);
}

std::string ProjectView::head(const std::string& path, std::size_t lines) {
  const auto info = run_.workspace.stat(absolute(path));
  if (hides(path) || !info || info->kind != FileInfo::Kind::file || peek(path).contains('\0'))
    return {};
  auto part = run_.call("read", {{"path", path}, {"limit", lines}});
  if (!part || !part->ok()) return {};
  if (take_offset(part->text) > 0) part->text += "...\n";
  return std::move(part->text);
}

std::string ProjectView::peek(const std::string& path) {
  return hides(path) ? "" : run_.workspace.read(absolute(path), 0, 64 * limits::kib).value_or("");
}

std::vector<std::string> ProjectView::ranked(const Keywords& keywords,
                                             std::span<const std::string> phrases,
                                             std::size_t most) {
  std::map<std::string, double> scores;
  const auto all = static_cast<double>(files().size());
  const auto credit = [&](const std::vector<std::string>& paths, double weight) {
    for (const std::string& path : paths)
      scores[path] += weight * std::log(1 + (all / static_cast<double>(paths.size())));
  };
  for (const std::string& word : keywords | std::views::take(16)) {
    credit(containing("(?i)" + word), 1);
    std::vector<std::string> named;
    std::ranges::copy_if(files(), std::back_inserter(named),
                         [&](const std::string& path) { return lower(path).contains(word); });
    credit(named, 3);
  }
  for (const std::string& phrase : phrases | std::views::take(8))
    credit(containing("(?i)" + phrase), 2);
  std::vector<std::pair<double, std::string>> best;
  best.reserve(scores.size());
  for (const auto& [path, score] : scores)
    best.emplace_back(is_test(path) || language_of(path) == "markdown" ? -score / 2 : -score, path);
  std::ranges::sort(best);
  std::vector<std::string> paths;
  for (auto& [score, path] : best | std::views::take(most)) paths.push_back(std::move(path));
  return paths;
}

std::optional<std::string> ProjectView::git(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "--no-pager"});
  const auto [answer, is_new] = git_answers_.try_emplace(arguments);
  if (is_new) answer->second = output_of(std::move(arguments));
  return answer->second;
}

const GitState& ProjectView::git_state() {
  if (git_) return *git_;
  GitState& state = git_.emplace();
  const auto prefix = git({"rev-parse", "--show-prefix"});
  const auto status =
      prefix ? git({"status", "--porcelain", "-z", "-uall", "--no-renames", "."}) : std::nullopt;
  if (!status) return state;
  state.repository = true;
  for (const std::string_view line : split(*status, '\0'))
    if (const std::size_t start = 3 + trim(*prefix).size();
        line.size() > start && !hides(line.substr(start)))
      state.dirty.emplace(line.substr(start), line.substr(0, 2));
  state.branch = trim(git({"symbolic-ref", "-q", "--short", "HEAD"}).value_or(""));
  RE2::PartialMatch(git({"log", "-1", "--format=%H %s"}).value_or(""), R"((\w+) (.*))", &state.head,
                    &state.subject);
  RE2::PartialMatch(git({"rev-list", "--count", "HEAD"}).value_or(""), R"(^(\d+))", &state.commits);
  const std::string refs =
      git({"for-each-ref",
           "--format=%(refname) %(objectname) %(objecttype) %(tree)%(object) %(subject)"})
          .value_or("");
  static const RE2 fields(R"((refs/\S+) (\w+) (.*))", RE2::Latin1);
  for (const std::string_view line : split_lines(refs)) {
    std::string name;
    if (GitState::Ref ref; RE2::FullMatch(line, fields, &name, &ref.object, &ref.content))
      state.refs.emplace(std::move(name), std::move(ref));
  }
  if (state.refs.contains("refs/stash"))
    state.stashes = split_lines(git({"stash", "list"}).value_or("")).size();
  return state;
}

std::string ProjectView::python_test_command(const std::string& file, bool alone) {
  const std::string text = peek(file);
  const std::string operand = alone ? " " + shell::quote(file) : "";
  const bool configured =
      exists("pytest.ini") || exists("conftest.py") || peek("pyproject.toml").contains("pytest");
  if (text.contains("unittest") && !text.contains("pytest") && !configured) {
    const std::string folder = file.substr(0, file.contains('/') ? file.find('/') : 0);
    const bool found_unaided = alone || folder.empty() || exists(folder + "/__init__.py");
    return "python3 -m unittest" +
           (found_unaided ? operand : " discover -s " + shell::quote(folder));
  }
  if (text.contains("__main__") || !text.contains("def test"))
    return "python3 " + shell::quote(file);
  return "python3 -m pytest" + std::string(alone ? " -q" : "") + operand;
}

std::string ProjectView::test_command(const std::string& file) {
  const std::string language = language_of(file);
  if (language == "python") return python_test_command(file, true);
  if (language == "javascript" && peek(file).contains("node:test"))
    return "node --test " + shell::quote(file);
  if (language == "bash") return "bash " + shell::quote(file);

  struct Sign {
    const char* name;
    const char* content;  ///< A regular expression that the file's text must match.
    const char* command;
  };
  constexpr auto signs = std::to_array<Sign>({
      {"Makefile", "(?m)^test:", "make test"},
      {"makefile", "(?m)^test:", "make test"},
      {"package.json", R"("test"\s*:\s*"[^e])", "npm test"},
      {"Cargo.toml", ".", "cargo test"},
      {"go.mod", ".", "go test ./..."},
      {"pom.xml", ".", "mvn test"},
      {"pytest.ini", ".", "python3 -m pytest"},
      {"pyproject.toml", "pytest", "python3 -m pytest"},
  });
  const std::vector<std::string> top = names();
  for (const Sign& sign : signs)
    if (std::ranges::count(top, sign.name) > 0 && RE2::PartialMatch(peek(sign.name), sign.content))
      return sign.command;
  if (std::ranges::none_of(top, [](const std::string& name) { return name.contains("test"); }))
    return {};
  // A test runner finds all test files itself, but plain test scripts each need their own command.
  std::vector<std::string> scripts;
  for (const std::string& path : files()) {
    const bool python = base_name(path).starts_with("test") && path.ends_with(".py");
    if (!is_test(path) || (!python && language_of(path) != "javascript")) continue;
    std::string command = python                             ? python_test_command(path, false)
                          : peek(path).contains("node:test") ? "node --test"
                                                             : "node " + shell::quote(path);
    if (scripts.empty() && !command.ends_with(shell::quote(path))) return command;
    if (std::ranges::count(scripts, command) == 0) scripts.push_back(std::move(command));
    if (scripts.size() > 20) return {};
  }
  return join(scripts, " && ");
}

}  // namespace rein::harness
