#include "workspace/sandbox/host_git.hpp"

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"

namespace rein::sandbox {

Program for_host(const Layout& layout, Program program) {
  const std::string path = os::env("PATH");
  std::vector<std::string_view> folders = split(path, ':');
  std::erase_if(folders, [&](std::string_view folder) {
    return !folder.starts_with('/') ||
           layout.at(os::resolve(folder, "/").value_or("")) == Reach::write;
  });
  if (folders.empty()) folders = {"/usr/bin"};
  program.argv.insert(program.argv.begin(), {"/usr/bin/env", "PATH=" + join(folders, ":")});
  return program;
}

Program for_host_repository(const Layout& layout, const std::string& root, Program program) {
  const std::string folder = config::repository_root(root) + "/.git";
  program.cwd = root;
  program.env.push_back("GIT_DIR=" + folder);
  // A command may add a remote that promises missing objects, and git would contact it unasked.
  program.env.emplace_back("GIT_NO_LAZY_FETCH=1");
  if (os::is_folder(folder)) program.env.push_back("GIT_COMMON_DIR=" + folder);
  return for_host(layout, std::move(program));
}

}  // namespace rein::sandbox
