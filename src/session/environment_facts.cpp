#include "session/environment_facts.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "agent/uncommitted_changes.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"

namespace rein::session {
namespace {

std::string small_file(const std::string& path) { return os::read_file(path, 4096).value_or(""); }

std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F (%A)", &local)};
}

std::string operating_system() {
  constexpr std::string_view key = "PRETTY_NAME=";
  const std::string release = small_file("/etc/os-release");
  std::string name = "Linux";
  for (const std::string_view line : split_lines(release))
    if (line.starts_with(key)) name = excerpt(replace_all(line.substr(key.size()), "\"", ""), 80);
  utsname system{};
  uname(&system);
  return fmt::format("{}, {}", name, static_cast<const char*>(system.machine));
}

std::string git_state(const std::string& root) {
  const std::string top = config::repository_root(root);
  if (!config::has_repository(top)) return "this is not a repository";
  std::string folder = top + "/.git";
  // In a worktree or a submodule, .git is a file that names the real folder.
  if (const std::string link = small_file(folder); link.starts_with("gitdir: "))
    folder = os::resolve(trim(link.substr(8)), top).value_or("");

  // The project controls these files, so only a well-formed name may reach the prompt.
  constexpr std::string_view branch = "ref: refs/heads/";
  const std::string head(trim(small_file(folder + "/HEAD")));
  const auto is_blank = [](unsigned char c) { return c <= ' '; };
  std::string state = "a repository";
  if (head.starts_with(branch) && !head.ends_with("/.invalid") &&  // The stub of a reftable.
      std::ranges::none_of(head.substr(branch.size()), is_blank))
    state = "on branch " + excerpt(head.substr(branch.size()), 100);
  else if (head.size() >= 40 && head.find_first_not_of("0123456789abcdef") == std::string::npos)
    state = "detached at " + head.substr(0, 10);
  for (const auto& [file, operation] : {std::pair("rebase-merge", "rebase"),
                                        {"rebase-apply", "rebase"},
                                        {"MERGE_HEAD", "merge"},
                                        {"CHERRY_PICK_HEAD", "cherry-pick"},
                                        {"REVERT_HEAD", "revert"},
                                        {"BISECT_LOG", "bisection"}})
    if (os::exists(fmt::format("{}/{}", folder, file)))
      state += fmt::format(", with a {} in progress", operation);
  if (top != root) state += ", with its root at " + top;
  return fmt::format("{}; {}", state, agent::changes_not_checked);
}

}  // namespace

std::string environment_facts(const std::string& root, const config::SandboxSettings& sandbox) {
  std::string facts = "When this session started:\n- Date: " + today();
  // This machine's system and files say nothing about a remote workspace.
  if (config::is_remote(sandbox.chosen())) return facts;
  return fmt::format("{}\n- System: {}\n- Git: {}", facts, operating_system(), git_state(root));
}

}  // namespace rein::session
