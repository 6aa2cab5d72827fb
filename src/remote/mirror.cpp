#include "remote/mirror.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/place.hpp"
#include "os/process.hpp"
#include "policy/patterns.hpp"

namespace rein::remote {
namespace {

namespace fs = std::filesystem;

/// Empty for what is neither a file nor a link. `path` is resolved but for its last part.
std::string version_of(const std::string& path) {
  const auto place = os::Place::of(path);
  const auto status = place ? place->status() : fail("absent");
  if (status && S_ISLNK(status->st_mode)) return "l" + os::link_target(path).value_or("");
  if (!status || !S_ISREG(status->st_mode)) return {};
  return ((status->st_mode & S_IXUSR) != 0 ? "x" : "-") +
         sha256(os::read_range(path, 0, SIZE_MAX).value_or(""));
}

/// Adds `name`, or all that is below it if it is a folder.
void collect(const std::string& root, const std::string& name, std::vector<std::string>& names) {
  const fs::path path = fs::path(root) / name;
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (fs::exists(status) && !name.empty()) names.push_back(name);
  if (!fs::is_directory(status)) return;
  for (const std::string& child : os::list_folder(path).value_or(std::vector<std::string>()))
    collect(root, fs::path(name) / child, names);
}

Result<> copy_to(const std::string& target, const std::string& from, const std::string& version) {
  const os::Place place = REIN_TRY(os::Place::of(target, 0777));
  const auto old = place.status();
  // git keeps its objects read-only.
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

}  // namespace

Reach Mirror::reach(const std::string& name) const { return layout_.at(home(name)); }

/// A new file may match a rule too, or lie in a repository that the far side made.
bool Mirror::is_writable(const std::string& name) const {
  const auto host = workspace::make_host({.root = options_.wishes.root});
  const auto matches = [&](const std::string& rule) {
    return policy::PathPattern(rule, *host, true).matches(home(name));
  };
  const std::string path = "/" + lower(name);
  const bool steers_git =
      path.contains("/.git/") &&
      (path.contains("/hooks/") || path.ends_with("/config") || path.ends_with("/commondir"));
  return reach(name) == Reach::write && !(steers_git && !path.contains("/refs/")) &&
         std::ranges::none_of(options_.wishes.protect, matches) &&
         std::ranges::none_of(options_.wishes.hide, matches);
}

Result<> Mirror::push(Connection& far, const std::stop_token& stop) {
  layout_ = REIN_TRY(sandbox::survey(options_.wishes));
  const std::string& root = options_.wishes.root;
  const auto listing = os::output_of(
      {.argv = {"git", "-c", "core.fsmonitor=false", "ls-files", "-coz", "--exclude-standard"},
       .cwd = root},
      stop);
  std::vector<std::string> names;
  if (listing) {
    for (const std::string_view name : split(*listing, '\0'))
      if (!name.empty())
        collect(root, std::string(name.substr(0, name.find_last_not_of('/') + 1)), names);
    if (os::is_folder(home(".git"))) collect(root, ".git", names);
  } else {
    collect(root, "", names);
  }
  std::erase_if(names, [&](const std::string& name) { return reach(name) == Reach::hidden; });

  agreed_.clear();
  std::string list;
  for (const std::string& name : names) {
    list += fmt::format("./{}{}", name, '\0');
    if (std::string version = version_of(home(name)); !version.empty())
      agreed_[name] = std::move(version);
  }
  std::string archive =
      REIN_TRY(os::output_of({.argv = {"tar", "-cf", "-", "--no-recursion", "--null", "-T", "-"},
                              .cwd = root,
                              .input = list},
                             stop));
  REIN_TRY(far.call({"unpack", far.root(), std::to_string(names.size())}, std::move(archive)));
  return {};
}

/// Gives a remark, if the file could not simply be put in its place.
Result<std::string> Mirror::bring(const std::string& name, const std::string& from,
                                  const std::string& version) {
  const std::string ours = version_of(home(name));
  if (ours == version) return "";
  if (!is_writable(name))
    return fmt::format("{} is protected, so its change was not brought back", name);
  const auto agreed = agreed_.find(name);
  if (ours == (agreed == agreed_.end() ? "" : agreed->second)) {
    if (version.empty()) REIN_TRY(REIN_TRY(os::Place::of(home(name))).remove());
    if (version.empty() || copy_to(home(name), from, version)) return "";
  }
  if (name.ends_with(".git/index")) return "";  // Any `git status` here rewrites it.
  if (version.empty())
    return fmt::format("{} was deleted there but has changed here, so it stays", name);
  REIN_TRY(copy_to(home(name) + ".remote", from, version));
  return fmt::format("{0} has changed here too, so the agent's version is in {0}.remote", name);
}

Result<std::vector<std::string>> Mirror::pull(Connection& far) {
  const auto staging = REIN_TRY(os::TemporaryFolder::make());
  std::string archive = REIN_TRY(far.call({"pack", far.root(), far.temporary()}));
  REIN_TRY(os::output_of({.argv = {"tar", "-xf", "-", "--no-same-owner", "--no-same-permissions"},
                          .cwd = staging.path,
                          .input = std::move(archive)},
                         {}));
  std::vector<std::string> names;
  collect(staging.path, "", names);

  // Deletions come first, so that a folder can take the place of a file.
  std::vector<std::pair<std::string, std::string>> changes;
  for (const auto& [name, version] : agreed_) {
    if (!version_of(fmt::format("{}/{}", staging.path, name)).empty()) continue;
    // It may only have become ignored.
    const auto there = far.ask("status", fmt::format("{}/{}", far.root(), name));
    if (there ? there->starts_with("folder") : there.error().cause == Cause::missing)
      changes.emplace_back(name, "");
  }
  for (const std::string& name : names)
    if (std::string version = version_of(fmt::format("{}/{}", staging.path, name));
        !version.empty() && (!agreed_.contains(name) || agreed_.at(name) != version))
      changes.emplace_back(name, std::move(version));

  std::vector<std::string> remarks;
  for (const auto& [name, version] : changes) {
    if (std::string remark =
            REIN_TRY(bring(name, fmt::format("{}/{}", staging.path, name), version));
        !remark.empty())
      remarks.push_back(std::move(remark));
    if (version.empty())
      agreed_.erase(name);
    else
      agreed_[name] = version;
  }
  return remarks;
}

}  // namespace rein::remote
