#include "workspace/remote/project_sync.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "policy/patterns.hpp"
#include "workspace/changes/change_recorder.hpp"

namespace rein::remote {
namespace {

/// What follows the first `.git/` in a name; empty if there is none.
std::string inside_git(const std::string& name) {
  const auto at = ("/" + lower(name)).find("/.git/");
  return at == std::string::npos ? "" : name.substr(at + 5);
}

bool in_git(const std::string& name) { return !inside_git(name).empty(); }

bool is_object(const std::string& name) {
  static const RE2 object("^(modules/.*/)?(lfs/|annex/)?objects/");
  return RE2::PartialMatch(inside_git(name), object);
}

/// The git folder that holds `name`: `.git`, or a submodule's within that.
std::string repository_of(const std::string& name, const std::string& root) {
  std::string top = name.substr(0, name.size() - inside_git(name).size() - 1);
  for (std::string up = os::parent_of(name); up.starts_with(top + "/modules/");
       up = os::parent_of(up))
    if (os::exists(fmt::format("{}/{}/HEAD", root, up)) &&
        os::is_folder(fmt::format("{}/{}/objects", root, up)))
      return up;
  return top;
}

/// Whether the file could make git run a program, or belongs to worktrees that the remote lacks.
bool controls_git(const std::string& name) {
  static const RE2 steering(R"((?is)(modules/.*/)?(hooks/.*|config.*|commondir|worktrees/.*))",
                            RE2::Latin1);
  return ("/" + lower(name)).ends_with("/.git") || RE2::FullMatch(inside_git(name), steering);
}

std::string short_name(const std::string& ref) {
  return ref.substr(ref.starts_with("refs/heads/") ? 11 : ref.starts_with("refs/") ? 5 : 0);
}

}  // namespace

Reach ProjectSync::reach(const std::string& name) const { return layout_.at(home(name)); }

std::string ProjectSync::agreed(const std::string& name) const {
  return agreed_.contains(name) ? agreed_.at(name) : "";
}

std::string ProjectSync::staged() const {
  return sha256(git_in(options_.paths.root, {"ls-files", "-sz"}).value_or(""));
}

/// A new file may also match a rule, or be in a repository that was created on the remote machine.
bool ProjectSync::is_writable(const std::string& name) const {
  const auto host = workspace::make_host({.root = options_.paths.root});
  const auto matches = [&](const std::string& rule) {
    return policy::PathPattern(rule, *host, true).matches(home(name));
  };
  return reach(name) == Reach::write && !controls_git(name) &&
         std::ranges::none_of(options_.paths.protect, matches) &&
         std::ranges::none_of(options_.paths.hide, matches);
}

Result<> ProjectSync::push(RemoteConnection& connection, const std::stop_token& stop) {
  layout_ = REIN_TRY(sandbox::survey(options_.paths));
  const std::string& root = options_.paths.root;
  auto names = REIN_TRY(names_to_send(root, stop));
  // A `.git` file would point to a path that the remote machine does not have.
  std::erase_if(names, [&](const std::string& name) {
    return reach(name) == Reach::hidden || (name == ".git" && !os::is_folder(home(name)));
  });
  std::string stale;
  for (const auto& [name, version] : std::exchange(agreed_, {}))
    if (version != version_of(home(name))) stale += fmt::format("./{}{}", name, '\0');
  if (!stale.empty())
    REIN_TRY(connection.run(
        {.argv = {"xargs", "-0", "rm", "-f"}, .input = stale},
        [](std::string_view) { return true; }, stop));
  staged_ = staged();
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
  REIN_TRY(connection.call({"unpack", connection.root(), std::to_string(names.size())}, stop,
                           std::move(archive)));
  return {};
}

void ProjectSync::find_changes(RemoteConnection& connection, Delivery& delivery) const {
  const Versions theirs = versions_in(delivery.folder);
  std::string fresh;
  for (const auto& [name, version] : theirs) {
    if (version != agreed(name)) delivery.changes[name] = version;
    if (!agreed_.contains(name) && !in_git(name)) fresh += fmt::format("./{}{}", name, '\0');
  }
  // The remote machine may have no git to tell which files are ignored.
  const std::string ignored =
      git_in(options_.paths.root, {"check-ignore", "-z", "--stdin"}, fresh).value_or("");
  for (const std::string_view name : split(ignored, '\0'))
    if (name.size() > 2) delivery.changes.erase(std::string(name.substr(2)));

  std::vector<std::string> gone;
  for (const std::string& name : std::views::keys(agreed_))
    if (!theirs.contains(name) && !is_object(name)) gone.push_back(name);
  // An agent is unlikely to intend this, and a wiped or never-filled folder looks the same.
  if (std::ranges::count(gone, ".git/HEAD") > 0 ||
      (gone.size() == agreed_.size() && gone.size() > 3)) {
    delivery.remarks.emplace_back(
        "the copy over there has lost its repository or all its files, so nothing was deleted "
        "here");
    return;
  }
  fetch_renamed(connection, gone, delivery);
  for (const std::string& name : gone)
    // The file may only have become ignored or unreadable.
    if (const auto there = connection.ask("status", fmt::format("{}/{}", connection.root(), name));
        there ? there->starts_with("folder") : there.error().cause == Cause::missing)
      delivery.changes[name] = "";
}

/// A missing file may have been renamed to an ignored name, and must then still be copied back.
void ProjectSync::fetch_renamed(RemoteConnection& connection, const std::vector<std::string>& gone,
                                Delivery& delivery) const {
  std::set<std::string> missing;
  std::set<std::uint64_t> sizes;
  const auto arrived = std::views::values(delivery.changes);
  const std::set<std::string> found(arrived.begin(), arrived.end());
  for (const std::string& name : gone)
    if (!in_git(name) && !found.contains(agreed(name)) && os::size_of(home(name)) > 0) {
      missing.insert(agreed(name).substr(1));
      sizes.insert(os::size_of(home(name)));
    }
  if (missing.empty()) return;
  std::vector<std::string> argv{"find", ".", "-name", ".git", "-prune", "-o", "-type", "f", "("};
  for (const std::uint64_t size : sizes)
    argv.insert(argv.end(), {"-size", fmt::format("{}c", size), "-o"});
  argv.back() = ")";
  argv.emplace_back("-print0");
  std::string listed;
  std::ignore =
      connection.run({.argv = argv, .timeout = std::chrono::minutes(1)},
                     [&](std::string_view bytes) { return !listed.append(bytes).empty(); }, {});
  for (const std::string_view path : split(listed, '\0')) {
    if (!path.starts_with("./") || path.contains("/../") || missing.empty()) continue;
    const std::string name(path.substr(2));
    if (agreed_.contains(name) || delivery.changes.contains(name)) continue;
    const auto bytes = connection.call({"get", fmt::format("{}/{}", connection.root(), name), "0",
                                        std::to_string(*sizes.rbegin())},
                                       {});
    if (!bytes || missing.erase(sha256(*bytes)) == 0) continue;
    const auto place =
        os::SafePath::of(fmt::format("{}/{}", delivery.folder, name), os::private_folder);
    if (place && place->replace(*bytes, DEFFILEMODE)) delivery.changes[name] = "-" + sha256(*bytes);
  }
}

Result<> ProjectSync::recorded(const std::string& name,
                               const std::function<Result<>()>& change) const {
  return options_.host.recorder->write(home(name), change);
}

Result<> ProjectSync::apply(const std::string& name, const Delivery& delivery) const {
  const std::string& version = delivery.changes.at(name);
  if (!version.empty())
    return recorded(name, [&] {
      return copy_to(home(name), fmt::format("{}/{}", delivery.folder, name), version);
    });
  if (version_of(home(name)).empty()) return {};
  REIN_TRY(recorded(name,
                    [&]() -> Result<> { return REIN_TRY(os::SafePath::of(home(name))).remove(); }));
  for (std::string up = os::parent_of(name);
       !up.empty() && !in_git(name) && rmdir(home(up).c_str()) == 0;)
    up = os::parent_of(up);
  return {};
}

Result<> ProjectSync::pull_file(const std::string& name, Delivery& delivery) const {
  const std::string& version = delivery.changes.at(name);
  const std::string ours = version_of(home(name));
  const auto remark = [&](std::string_view text) {
    delivery.remarks.push_back(fmt::format("{} {}", name, text));
    return Result<>();
  };
  if (ours == version) return {};
  if (!is_writable(name)) {
    if (agreed_.contains(name)) delivery.tampered = name;
    return remark("is protected, so its change was not brought back");
  }
  if (ours == agreed(name) && (!os::is_folder(home(name)) || !ours.empty()))
    return apply(name, delivery);
  if (version.empty()) return remark("was deleted there but has changed here, so it stays");
  std::string other = name + ".remote";
  for (int number = 2; !version_of(home(other)).empty() || os::exists(home(other)); ++number)
    other = fmt::format("{}.remote{}", name, number);
  REIN_TRY(recorded(other, [&] {
    return copy_to(home(other), fmt::format("{}/{}", delivery.folder, name), version);
  }));
  return remark("has changed here too, so the agent's version is in " + other);
}

/// Git objects are only ever added to the local repository.
Result<> ProjectSync::pull_objects(Delivery& delivery) {
  std::map<std::string, std::vector<std::string>> by_repository;
  for (const auto& [name, version] : delivery.changes) {
    if (!in_git(name) || !is_writable(name)) continue;
    if (!is_object(name))
      by_repository[repository_of(name, delivery.folder)].push_back(name);
    else if (!name.contains("/info/") && !os::exists(home(name)))
      REIN_TRY(apply(name, delivery));
  }
  for (const auto& [git, names] : by_repository) REIN_TRY(pull_refs(git, names, delivery));
  return {};
}

bool ProjectSync::is_unmoved(const std::string& git, const std::vector<std::string>& names) const {
  Versions watched = versions_in(options_.paths.root, git + "/refs");
  for (const char* name : {"/HEAD", "/packed-refs"}) watched[git + name];
  for (const std::string& name : names) watched[name];
  for (const std::string& name : std::views::keys(agreed_))
    if (name.starts_with(git + "/refs/")) watched[name];
  // Any `git status` rewrites the bytes of the index.
  std::erase_if(watched, [](const auto& one) {
    return one.first == ".git/index" || one.first.contains("/refs/rein/");
  });
  return (git != ".git" || staged() == staged_) &&
         std::ranges::all_of(std::views::keys(watched), [&](const std::string& name) {
           return version_of(home(name)) == agreed(name);
         });
}

/// Refs and the index are copied together or not at all, since a mixture would lose commits. The
/// commits of the side that is overwritten are kept under `refs/rein`.
Result<> ProjectSync::pull_refs(const std::string& git, const std::vector<std::string>& names,
                                Delivery& delivery) {
  const bool takes_theirs = is_unmoved(git, names);
  const auto ours = refs_in(home(git));
  const auto theirs = refs_in(fmt::format("{}/{}", delivery.folder, git));
  const auto& staying = takes_theirs ? theirs : ours;
  for (const std::string& name : takes_theirs ? names : std::vector<std::string>())
    REIN_TRY(apply(name, delivery));
  if (takes_theirs && git == ".git") staged_ = staged();
  for (const auto& [ref, commit] : takes_theirs ? ours : theirs) {
    if (std::ranges::count(std::views::values(staying), commit) > 0) continue;
    if (!git_in(options_.paths.root,
                {"--git-dir=" + git, "for-each-ref", "--count=1", "--contains", commit})
             .value_or("")
             .empty())
      continue;
    const std::string kept =
        REIN_TRY(keep_commit(home(git), (takes_theirs ? "before/" : "") + short_name(ref), commit));
    delivery.remarks.push_back(
        takes_theirs ? fmt::format("the agent has rewritten or removed `{}`; what it was is `{}`",
                                   short_name(ref), kept)
                     : fmt::format("{} has changed here too, so the agent's `{}` is `{}`", git,
                                   short_name(ref), kept));
  }
  return {};
}

Result<ProjectSync::SyncReport> ProjectSync::pull(RemoteConnection& connection) {
  const auto staging = REIN_TRY(os::TemporaryFolder::make());
  std::string archives =
      REIN_TRY(connection.call({"pack", connection.root(), connection.temporary()}, {}));
  if (!archives.empty())
    REIN_TRY(os::output_of(
        {.argv = {"tar", "-xf", "-", "--ignore-zeros", "--no-same-owner", "--no-same-permissions"},
         .cwd = staging.path,
         .input = std::move(archives)},
        {}));
  Delivery delivery{{}, staging.path};
  if (const std::string left = REIN_TRY(connection.ask("left_out", "")); !trim(left).empty())
    delivery.remarks.push_back("some files could not be fetched: " + excerpt(trim(left), 300));
  find_changes(connection, delivery);
  // Deletions come first, so that a file can take the place of a folder.
  for (const bool deletions : {true, false})
    for (const auto& [name, version] : delivery.changes)
      if (!in_git(name) && version.empty() == deletions) REIN_TRY(pull_file(name, delivery));
  REIN_TRY(pull_objects(delivery));
  for (const auto& [name, version] : delivery.changes) agreed_[name] = version;
  std::erase_if(agreed_, [](const auto& entry) { return entry.second.empty(); });
  return SyncReport{std::move(delivery.remarks), std::move(delivery.tampered)};
}

}  // namespace rein::remote
