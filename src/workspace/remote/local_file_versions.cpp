#include "workspace/remote/local_file_versions.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <filesystem>

#include "api/file_search.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"
#include "workspace/host_workspace.hpp"

namespace rein::remote {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

bool is_real_folder(const fs::path& path) { return os::is_folder(path) && !os::link_target(path); }

void add_everything(const fs::path& root, const std::string& name, Names& names) {
  if (!name.empty()) names.push_back(name);
  if (!is_real_folder(root / name) && !name.empty()) return;
  for (const std::string& child : os::names_in(root / name))
    add_everything(root, fs::path(name) / child, names);
}

Result<> add_unignored(const fs::path& root, const fs::path& folder, bool in_repository,
                       Names& names) {
  const bool top = config::has_repository(root / folder);
  if (top) add_everything(root, folder / ".git", names);
  const std::string listing =
      top || in_repository
          ? REIN_TRY(git_in(root / folder, {"ls-files", "-coz", "--exclude-standard"}))
          : join(REIN_TRY(os::list_folder(root / folder)), std::string(1, '\0'));
  for (const std::string_view listed : split(listing, '\0')) {
    const fs::path name = folder / listed.substr(0, listed.find_last_not_of('/') + 1);
    std::error_code ignored;
    if (listed.empty() || !fs::exists(fs::symlink_status(root / name, ignored))) continue;
    names.push_back(name);
    if (is_real_folder(root / name)) REIN_TRY(add_unignored(root, name, false, names));
  }
  return {};
}

}  // namespace

std::string version_of(const std::string& path) {
  const auto place = os::SafePath::of(path);
  const auto status = place ? place->status() : fail("absent");
  if (status && S_ISLNK(status->st_mode)) return "l" + os::link_target(path).value_or("");
  if (!status || !S_ISREG(status->st_mode)) return {};
  return ((status->st_mode & S_IXUSR) != 0 ? "x" : "-") +
         sha256(os::read_range(path, 0, SIZE_MAX).value_or(""));
}

Versions versions_in(const std::string& root, const std::string& folder) {
  Names names;
  add_everything(root, folder, names);
  Versions versions;
  for (const std::string& name : names)
    if (std::string version = version_of(fs::path(root) / name); !version.empty())
      versions[name] = std::move(version);
  return versions;
}

Result<Names> names_to_send(const std::string& root, const std::stop_token& stop) {
  Names names;
  REIN_TRY(add_unignored(root, "", config::repository_root(root) != root, names));
  if (stop.stop_requested()) return cancelled();
  return names;
}

Result<> copy_to(const std::string& target, const std::string& from, const std::string& version) {
  const os::SafePath place = REIN_TRY(os::SafePath::of(target, 0777));
  const auto old = place.status();
  if (old && (version[0] == 'l' || S_ISLNK(old->st_mode) || (old->st_mode & S_IWUSR) == 0))
    REIN_TRY(place.remove());
  if (version[0] == 'l') return place.make_link(version.substr(1));
  REIN_TRY(place.replace(REIN_TRY(os::read_range(from, 0, SIZE_MAX)), 0666));
  const mode_t mode = REIN_TRY(place.status()).st_mode;
  if (const bool runs = version[0] == 'x'; runs != ((mode & S_IXUSR) != 0))
    fchmod(REIN_TRY(place.open(O_RDONLY)).get(),
           (mode & 0666U) | (runs ? (mode & 0444U) >> 2U : 0));
  return {};
}

Result<std::string> git_in(const std::string& folder, std::vector<std::string> arguments,
                           std::string input) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.fsmonitor=false"});
  const Program git{.argv = std::move(arguments),
                    .cwd = folder,
                    .timeout = std::chrono::minutes(5),
                    .input = std::move(input)};
  Result<std::string> output;
  const Result<> unstalled =
      stop_if_stalled(*workspace::make_host({.root = folder}), folder,
                      [&](const std::stop_token& stop) { output = os::output_of(git, stop); }, {});
  if (!output) REIN_TRY(unstalled);
  return output;
}

std::map<std::string, std::string> refs_in(const std::string& git_folder) {
  static const RE2 entry(R"(([0-9a-f]{40,64}) (HEAD|refs(?:/[^./\x00-\x20][^/\x00-\x20]*)+))",
                         RE2::Latin1);
  const auto content = [&](const std::string& name) {
    const std::string path = fmt::format("{}/{}", git_folder, name);
    return version_of(path).starts_with('l')
               ? ""
               : os::read_range(path, 0, limits::edited_file).value_or("");
  };
  std::string table = fmt::format("{}\n{} HEAD", content("packed-refs"), trim(content("HEAD")));
  for (const auto& loose : versions_in(git_folder, "refs"))
    table += fmt::format("\n{} {}", trim(content(loose.first)), loose.first);
  // All stashes but the newest exist only in this log.
  const std::string stashes = content("logs/refs/stash");
  for (const std::string_view line : split_lines(stashes))
    if (const auto words = split(line, ' ');
        words.size() > 1 && !table.contains(fmt::format("{} refs/stash", words[1])))
      table += fmt::format("\n{} refs/stash-{}", words[1], words[1].substr(0, 8));
  std::map<std::string, std::string> refs;
  for (const std::string_view line : split_lines(table))
    if (std::string commit, name; RE2::FullMatch(line, entry, &commit, &name)) refs[name] = commit;
  return refs;
}

Result<std::string> keep_commit(const std::string& git_folder, const std::string& name,
                                const std::string& commit) {
  const auto refs = refs_in(git_folder);
  // A ref cannot lie within another, or hold one.
  const auto is_taken = [&](const std::string& ref) {
    return std::ranges::any_of(refs, [&](const auto& one) {
      return one.first == ref
                 ? one.second != commit
                 : one.first.starts_with(ref + "/") || ref.starts_with(one.first + "/");
    });
  };
  std::string free = "rein/" + name;
  const std::string stem = refs.contains("refs/" + free) ? free : replace_all(free, "/", "-");
  for (int number = 2; is_taken("refs/" + free); ++number)
    free = fmt::format("{}-{}", stem, number);
  REIN_TRY(REIN_TRY(os::SafePath::of(fmt::format("{}/refs/{}", git_folder, free), 0777))
               .replace(commit + "\n", 0666));
  return free;
}

}  // namespace rein::remote
