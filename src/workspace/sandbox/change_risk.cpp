#include "workspace/sandbox/change_risk.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <utility>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/host_git.hpp"

namespace rein::sandbox {
namespace {

using FileKind = FileState::Kind;
using GitSettings = std::multimap<std::string, std::string>;

/// Lets git read the text, since any other parser could be made to see something else.
Result<GitSettings> parse_git_config(const Layout& layout, const std::string& text) {
  GitSettings settings;
  if (text.empty()) return settings;
  const Program git{.argv = {"git", "config", "--file=-", "--no-includes", "--list", "-z"},
                    .cwd = "/",
                    .timeout = std::chrono::seconds(10),
                    .input = text};
  const std::string listing = REIN_TRY(os::output_of(for_host(layout, git), {}));
  for (const std::string_view entry : split(listing, '\0')) {
    const auto end = entry.find('\n');
    if (!entry.empty())
      settings.emplace(entry.substr(0, end), end == entry.npos ? "true" : entry.substr(end + 1));
  }
  return settings;
}

/// A push to a folder runs that repository's hooks, so the agent must not be able to write there.
bool is_harmless_url(const Layout& layout, const std::string& url, const std::string& tree) {
  static const RE2 remote(R"(((https?|ssh|git)://\w|(\w[\w.-]*@)?\w[\w.-]*:[\w/~.])[!-~]*)");
  if (!url.starts_with("file://") && RE2::FullMatch(url, remote))
    return !url.contains("://") || RE2::PartialMatch(url, "^(https?|ssh|git)://");
  const std::string spelled = url.starts_with("file://") ? url.substr(7) : url;
  if (!RE2::FullMatch(spelled, R"((/|(\.\./)+)([\w+@-][\w.+@ -]*/?)+)")) return false;
  // git also tries the path with `.git` after it.
  const std::string written = std::filesystem::path(tree) / spelled;
  return std::ranges::none_of(std::array{written, written + ".git"}, [&](const std::string& path) {
    return layout.at(std::filesystem::path(path).lexically_normal().native()) == Reach::write ||
           layout.at(os::resolve(path, "/").value_or(tree)) == Reach::write;
  });
}

/// Returns the settings that could make git run a program, or work somewhere else.
GitSettings risky_settings(const Layout& layout, const GitSettings& all,
                           const std::string& repository) {
  static const RE2 harmless(
      R"(core\.(repositoryformatversion|filemode|logallrefupdates|ignorecase|symlinks|autocrlf|eol|)"
      R"(safecrlf|precomposeunicode|quotepath|abbrev|whitespace|longpaths|sparsecheckout(cone)?)|)"
      R"(extensions\.(objectformat|refstorage|worktreeconfig)|init\.defaultbranch|index\.sparse|lfs\.repositoryformatversion|)"
      R"(remote\..+\.(tagopt|prune|promisor|partialclonefilter|gh-resolved)|)"
      R"(branch\..+\.(merge|rebase|description|vscode-merge-base)|branch\.(autosetup\w+|sort)|)"
      R"(submodule\.(.+\.)?active|pull\.(rebase|ff)|push\.(default|autosetupremote|followtags)|)"
      R"(fetch\.prune(tags)?|merge\.(ff|conflictstyle)|rebase\.(autos\w+|updaterefs)|)"
      R"(diff\.(algorithm|renames|colormoved)|(rerere|color|advice)\.[\w.]+|commit\.verbose)");
  static const RE2 names_remote(R"(branch\..+\.remote)");
  static const RE2 names_url(R"((remote|submodule)\..+\.url)");
  static const RE2 maps_refs(R"(remote\..+\.fetch)");
  GitSettings risky;
  for (const auto& [key, value] : all) {
    bool fine = RE2::FullMatch(key, harmless);
    if (key == "core.bare") fine = value == "false" || !(repository + "/").contains("/.git/");
    // git writes these into its logs, which a link could lead to a shell's start-up file.
    if (key == "user.name" || key == "user.email")
      fine = RE2::FullMatch(value, R"([\pL\pM\pN .,'’@+_\[\]-]*)");
    // A submodule's repository names its folder in the project.
    if (key == "core.worktree" && repository.contains("/modules/"))
      fine = layout.at(os::resolve(value, repository).value_or("")) == Reach::write;
    // A push on the host writes the ref that this names, and a link outside `refs` could lead away.
    if (RE2::FullMatch(key, maps_refs)) fine = RE2::FullMatch(value, "[^:]*(:refs/[^:]*)?");
    // A name that no remote has would be taken for a path.
    if (RE2::FullMatch(key, names_remote))
      fine = value == "." || all.contains(fmt::format("remote.{}.url", value));
    if (RE2::FullMatch(key, names_url))
      fine = all.count(key) == 1 && is_harmless_url(layout, value, os::parent_of(repository));
    if (!fine) risky.emplace(key, value);
  }
  return risky;
}

bool is_harmless_git_config(const Layout& layout, const std::string& repository,
                            const FileState& before, const FileState& after) {
  if (before.bytes == after.bytes) return true;
  const auto old = parse_git_config(layout, before.bytes);
  const auto now = parse_git_config(layout, after.bytes);
  if (!old || !now) return false;
  // A remote that leads elsewhere would redirect the user's own pushes.
  const auto keeps_its_url = [&](const auto& setting) {
    const auto found = now->find(setting.first);
    return !setting.first.ends_with(".url") || after.kind == FileKind::absent ||
           (found != now->end() && *found == setting);
  };
  return std::ranges::all_of(*old, keeps_its_url) &&
         risky_settings(layout, *old, repository) == risky_settings(layout, *now, repository);
}

/// Returns the part of a command, skill or subagent file that can grant rights or run a command.
std::string_view risky_markdown(std::string_view text) {
  static const RE2 runs_command("!`|```!", RE2::Latin1);
  // A backslash could spell any key as an escape.
  static const RE2 grants(R"((?i)tools|hook|permission|mcp|\\)", RE2::Latin1);
  static const RE2 opening(R"(^[^\w#]*?---)", RE2::Latin1);
  static const RE2 front_matter(R"((?s)^(.*?---.*?\n---[ \t\r]*\n))", RE2::Latin1);
  if (RE2::PartialMatch(text, runs_command)) return text;
  if (!RE2::PartialMatch(text, opening)) return {};
  re2::StringPiece head;
  if (RE2::PartialMatch(text, front_matter, &head)) text = text.substr(0, head.size());
  return RE2::PartialMatch(text, grants) ? text : std::string_view();
}

bool is_harmless_in_repository(const Layout& layout, const std::string& repository,
                               const std::string& path, const FileState& before,
                               const FileState& after) {
  static const RE2 in_worktree(R"((?s)(worktrees/[^/]+/)?(.*))", RE2::Latin1);
  static const RE2 runs_command(R"((?m)^\s*(x|exec)\b)", RE2::Latin1);
  std::string worktree;
  std::string name;
  RE2::FullMatch(path.substr(std::min(repository.size() + 1, path.size())), in_worktree, &worktree,
                 &name);
  if (name == "config" || name == "config.worktree")
    return is_harmless_git_config(layout, repository, before, after);
  if (name == "rebase-merge/git-rebase-todo") return !RE2::PartialMatch(after.bytes, runs_command);
  if (!worktree.empty())
    return after.kind == FileKind::absent ||
           (before.kind == FileKind::absent && (name == "gitdir" || after.bytes == "../..\n"));
  return os::parent_of(path) == repository + "/hooks" && path.ends_with(".sample") &&
         !layout.protections.contains(path);
}

/// Returns the folder that a `.git` file names, if it does so directly. A link or a detour on the
/// way could be made to lead elsewhere later.
std::string folder_named_by(const std::string& path, const FileState& git_file) {
  if (!git_file.bytes.starts_with("gitdir: ")) return {};
  const std::string spelled(trim(git_file.bytes.substr(8)));
  const std::filesystem::path named = os::resolve(spelled, os::parent_of(path)).value_or("");
  const bool is_direct = spelled == named.native() ||
                         spelled == named.lexically_relative(os::parent_of(path)).native();
  return is_direct ? named.native() : "";
}

/// Whether a `.git` file names a worktree or a submodule of a repository that is protected, and has
/// named no other before.
bool is_harmless_git_file(const Layout& layout, const std::string& path, const FileState& before,
                          const FileState& after) {
  const std::string named = folder_named_by(path, after);
  if (named.empty() || (before.kind != FileKind::absent && folder_named_by(path, before) != named))
    return false;
  const std::string repository = repository_of(layout, named);
  return !repository.empty() && os::is_folder(named) &&
         (named == repository || os::parent_of(named) == repository + "/worktrees");
}

}  // namespace

FileState FileState::of(const std::string& path) {
  const auto place = os::SafePath::of(path);
  const auto status = place ? place->status() : std::unexpected(place.error());
  if (!status) return {status.error().cause == Cause::missing ? Kind::absent : Kind::other};
  if (S_ISDIR(status->st_mode)) return {Kind::folder};
  if (S_ISLNK(status->st_mode)) return {Kind::link, os::link_target(path).value_or("")};
  if (S_ISREG(status->st_mode) && std::cmp_less_equal(status->st_size, limits::reviewed_file))
    if (const auto file = place->open(O_RDONLY))
      if (auto bytes = os::read_range(*file, path, 0, limits::reviewed_file))
        return {Kind::file, std::move(*bytes), status->st_mode & ACCESSPERMS};
  return {Kind::other, fmt::format("{} {}", status->st_ino, status->st_ctim.tv_nsec)};
}

bool is_agent_document(const Layout& layout, const std::string& path) {
  // This includes the backups and temporary files of editors and of `sed -i`.
  static const RE2 document(
      R"((?s).*(\.(mdc?([.~][\w.-]*)?|txt|png|jpe?g|gif|pdf|gitignore|gitkeep)|/sed\w{6}))",
      RE2::Latin1);
  static const RE2 script(R"((?s).*\.([cm]?[jt]s|json|ya?ml|toml|sh|py))", RE2::Latin1);
  if (layout.protection_of(path) != Protection::reviewed || !RE2::FullMatch(path, document) ||
      RE2::FullMatch(path, script))
    return false;
  // The nearest protection must be the folder's. Any other marks a hook's or an extension's code.
  std::string part = path;
  while (!layout.protections.contains(part)) part = os::parent_of(part);
  return layout.agent_folders.contains(part) && !is_within(path, part + "/hooks") &&
         !part.ends_with("/hooks");
}

std::string repository_of(const Layout& layout, const std::string& path) {
  std::string deepest;
  for (const std::string& folder : layout.repositories)
    if (is_within(path, folder)) deepest = folder;
  return deepest;
}

bool has_only_harmless_settings(const Layout& layout, const std::string& repository,
                                const std::string& file) {
  const FileState state = FileState::of(file);
  return state.kind <= FileKind::file && is_harmless_git_config(layout, repository, {}, state);
}

bool is_harmless(const Layout& layout, const std::string& path, const FileState& before,
                 const FileState& after) {
  if (before == after) return true;
  if (layout.protection_of(path) != Protection::reviewed) return false;
  const auto both_are = [&](FileKind kind) {
    return (before.kind == kind || before.kind == FileKind::absent) &&
           (after.kind == kind || after.kind == FileKind::absent);
  };
  if (both_are(FileKind::folder)) return true;
  if (!both_are(FileKind::file)) return false;
  if (const std::string repository = repository_of(layout, path); !repository.empty())
    return is_harmless_in_repository(layout, repository, path, before, after);
  if (path.ends_with("/.git")) return is_harmless_git_file(layout, path, before, after);
  return is_agent_document(layout, path) &&
         risky_markdown(before.bytes) == risky_markdown(after.bytes);
}

}  // namespace rein::sandbox
