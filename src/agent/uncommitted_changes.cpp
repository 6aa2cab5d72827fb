#include "agent/uncommitted_changes.hpp"

#include <filesystem>
#include <functional>
#include <vector>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t most_listed_changes = 20;

/// An index of this size has about 10,000 files.
constexpr std::uint64_t large_index = limits::mib;

bool has_large_index(Workspace& workspace) {
  for (std::filesystem::path folder = workspace.root(); folder.has_relative_path();
       folder = folder.parent_path())
    if (workspace.stat(folder / ".git"))
      return workspace.stat(folder / ".git/index").value_or(FileInfo()).size > large_index;
  return false;
}

/// A file that the sandbox hides looks changed to git.
bool names_hidden_file(Workspace& workspace, std::string_view line) {
  const std::filesystem::path path =
      std::filesystem::path(workspace.root()) / replace_all(line.substr(3), "\"", "");
  return workspace.reach(path.lexically_normal().native()) == Reach::hidden;
}

std::string describe_changes(Workspace& workspace, Duration timeout, const std::stop_token& stop) {
  const Program git{
      .argv = {"sh", "-c",
               "exec git --no-optional-locks -c core.fsmonitor=false -c core.quotePath=false "
               "-c color.status=false -c status.relativePaths=true status --short --no-branch "
               "--no-renames --untracked-files=normal 2>/dev/null"},
      .timeout = timeout};
  std::string output;
  const auto collect = [&](std::string_view bytes) {
    return output.append(bytes).size() < 16 * limits::mib;
  };
  if (const auto exit = workspace.run(git, collect, stop); !exit || !exit->ok()) return {};
  std::vector<std::string> lines;
  std::size_t more = 0;
  for (const std::string_view line : split_lines(output))
    if (lines.size() == most_listed_changes)
      ++more;
    else if (line.size() > 3 && !names_hidden_file(workspace, line))
      lines.push_back(utf8::repair(utf8::head(line, 200)));
  if (lines.empty()) return {};
  if (more > 0) lines.push_back(fmt::format("and {} more", more));
  return fmt::format(
      "[The repository has uncommitted changes. Those that you did not make are the user's. "
      "`git status --short`:\n{}]",
      join(lines, "\n"));
}

}  // namespace

UncommittedChanges::UncommittedChanges(Workspace& workspace, bool is_planning,
                                       const std::stop_token& stop) {
  if (!workspace.is_enforced()) return;
  const bool is_large = has_large_index(workspace);
  // A program that runs beside the model's commands must not be taken for one of them.
  Workspace* place = is_large || is_planning ? workspace.read_only() : &workspace;
  if (place == nullptr) return;
  std::packaged_task<std::string(const std::stop_token&)> task(
      std::bind_front(describe_changes, std::ref(*place), std::chrono::seconds(is_large ? 60 : 2)));
  note_ = task.get_future();
  if (is_large)
    thread_ = std::jthread(std::move(task));
  else
    task(stop);
}

std::string UncommittedChanges::take_note() {
  const bool is_ready = note_.valid() && note_.wait_for(Duration(0)) == std::future_status::ready;
  return is_ready ? note_.get() : "";
}

}  // namespace rein::agent
