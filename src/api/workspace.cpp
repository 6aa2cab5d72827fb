#include "api/workspace.hpp"

namespace rein {

bool is_within(std::string_view path, std::string_view folder) {
  if (!path.starts_with(folder)) return false;
  return folder == "/" || path.size() == folder.size() || path[folder.size()] == '/';
}

std::string Workspace::shown(std::string_view path) const {
  if (path == root()) return ".";
  if (root() != "/" && is_within(path, root())) path.remove_prefix(root().size() + 1);
  return std::string(path);
}

std::vector<std::string> ignore_flags(Workspace& workspace, const std::string& folder) {
  const std::string rules = workspace.root() + "/.gitignore";
  // A repository in the home folder usually holds dotfiles and ignores everything else, so skip it.
  const std::string home = workspace.resolve("~").value_or("");
  for (std::string up = folder; !up.empty() && up != home; up.resize(up.rfind('/')))
    if (const auto git = workspace.stat(up + "/.git");
        git && (git->kind != FileInfo::Kind::folder || workspace.stat(up + "/.git/HEAD")))
      return {};
  // With only the first flag, ripgrep 14 applies the ignore files of all parent folders.
  std::vector<std::string> flags{"--no-require-git", "--no-ignore-parent"};
  if (folder == workspace.root() || !is_within(folder, workspace.root())) return flags;
  if (const auto info = workspace.stat(workspace.resolve(rules).value_or(rules));
      info && info->kind == FileInfo::Kind::file)
    flags.push_back("--ignore-file=" + rules);
  return flags;
}

}  // namespace rein
