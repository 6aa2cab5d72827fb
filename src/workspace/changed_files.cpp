#include "workspace/changed_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "api/file_search.hpp"
#include "base/os/files.hpp"

namespace rein::workspace {
namespace {

using namespace std::chrono_literals;

bool is_own_output(const struct stat& file) {
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int fd) {
    struct stat stream{};
    return fstat(fd, &stream) == 0 && stream.st_ino == file.st_ino && stream.st_dev == file.st_dev;
  });
}

std::vector<std::string> quiet_script(std::string_view script) {
  return {"/bin/sh", "-c", fmt::format("exec 2>/dev/null; {}", script)};
}

std::vector<std::string> unignored_files_command(Workspace& workspace) {
  if (!workspace.has_program("rg"))
    return quiet_script(R"(git ls-files -coz --exclude-standard ||
      find . \( -name .git -o -name __pycache__ -o -name node_modules \) -prune -o -type f -print0)");
  std::vector<std::string> argv{"rg",     "--no-config", "--no-messages", "--files",
                                "--null", "--hidden",    "-g!.git",       "-g!__pycache__"};
  std::ranges::move(ignore_flags(workspace, workspace.root()), std::back_inserter(argv));
  return argv;
}

/// Runs a program that prints NUL-terminated paths, and returns the `wanted` ones. It gives up
/// after a short time.
std::vector<std::string> paths_from(Workspace& workspace, std::vector<std::string> argv,
                                    const std::function<bool(const std::string&)>& wanted,
                                    const std::stop_token& stop) {
  std::string listing;
  const auto collect = [&](std::string_view bytes) {
    listing += bytes;
    return true;
  };
  std::ignore = run_search(
      workspace, workspace.root(), {.argv = std::move(argv), .timeout = 5s}, collect,
      [&] { listing.clear(); }, stop);
  const std::string root = workspace.root() == "/" ? "" : workspace.root();
  std::vector<std::string> paths;
  // A last name without a NUL was cut short, and is dropped.
  for (std::string_view rest = listing; rest.contains('\0') && !stop.stop_requested();) {
    const std::string_view name = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(name.size() + 1);
    std::string path = fmt::format("{}/{}", root, name.substr(name.starts_with("./") ? 2 : 0));
    if (wanted(path)) paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace

std::vector<std::string> changed_files(Workspace& workspace,
                                       const std::function<bool(const std::string&)>& changed,
                                       const std::stop_token& stop) {
  std::vector<std::string> found =
      paths_from(workspace, unignored_files_command(workspace), changed, stop);
  if (!workspace.has_program("git")) return found;
  // The only trace of a deleted file is the modification time of its folder.
  const auto folder_changed = [&](const std::string& path) {
    std::string folder = os::parent_of(path);
    while (folder.size() > workspace.root().size() && !workspace.stat(folder))
      folder = os::parent_of(folder);
    return changed(folder);
  };
  std::ranges::move(
      paths_from(workspace,
                 quiet_script("git ls-files --deleted -z && exec git diff --cached --name-only "
                              "--no-renames --relative --diff-filter=D -z"),
                 folder_changed, stop),
      std::back_inserter(found));
  return found;
}

std::vector<std::string> changed_here(Workspace& workspace, const std::vector<std::string>& own,
                                      WallTime from, WallTime to, const std::stop_token& stop) {
  const auto changed = [&](const std::string& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || is_own_output(status)) return false;
    return from <= wall_time(status.st_ctim) && wall_time(status.st_ctim) <= to + 10ms &&
           std::ranges::none_of(own, [&](const auto& folder) { return is_within(path, folder); });
  };
  return changed_files(workspace, changed, stop);
}

}  // namespace rein::workspace
