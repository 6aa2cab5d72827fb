#include "workspace/sandbox/layout.hpp"

#include <algorithm>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "policy/policy.hpp"

namespace rein::sandbox {
namespace {

/// Returns the part of `path` below the deepest project that holds it, if one does.
std::optional<std::string_view> below_project(const Layout& layout, std::string_view path) {
  std::optional<std::string_view> shortest;
  for (const std::string& project : layout.projects)
    if (is_within(path, project) && (!shortest || path.size() - project.size() < shortest->size()))
      shortest = path.substr(project.size());
  return shortest;
}

}  // namespace

Reach Layout::at(std::string_view path) const {
  while (true) {
    if (tripwires.contains(path)) return Reach::read;
    if (const auto found = areas.find(path); found != areas.end()) return found->second;
    if (path.size() <= 1 || !path.starts_with('/')) return Reach::hidden;
    path = path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
  }
}

std::optional<Protection> Layout::protection_of(std::string_view path) const {
  std::optional<Protection> strictest;
  if (at(path) != Reach::read) return strictest;
  for (; !path.empty(); path = path.substr(0, path.rfind('/')))
    if (const auto found = protections.find(path); found != protections.end())
      strictest = std::max(strictest.value_or(found->second), found->second);
  return strictest;
}

bool Layout::is_working_folder(std::string_view folder) const {
  const auto rest = below_project(*this, folder);
  return rest && std::ranges::none_of(split(*rest, '/'), [](std::string_view name) {
           return name == worktrees_folder || is_among(name, "node_modules site-packages .git");
         });
}

std::string Layout::unprotected_settings_at(const std::string& path) const {
  const auto rest = below_project(*this, path);
  if (!rest || at(path) != Reach::write) return {};
  for (const std::string_view name : split(*rest, '/')) {
    if (name.empty() || !is_among(name, policy::agent_settings)) continue;
    const std::string top(path.data(), name.data() + name.size());
    return is_working_folder(top) ? top : "";
  }
  return {};
}

Layout Layout::with_settings(const std::string& path) const {
  Layout next = *this;
  next.tripwires.insert(path);
  next.protections[path] = Protection::reviewed;
  next.agent_folders.insert(path);
  return next;
}

Layout Layout::after_rename(const std::string& from, const std::string& to) const {
  Layout next = *this;
  const auto moved = [&](const std::string& path) { return to + path.substr(from.size()); };
  for (const auto& [path, reach] : areas) {
    if (!is_within(path, from)) continue;
    next.areas.erase(path);
    next.areas[moved(path)] = reach;
    if (reach == Reach::read) next.tripwires.insert(path);
  }
  for (const auto& [path, protection] : protections)
    if (is_within(path, from)) next.protections[moved(path)] = protection;
  const auto add_moved = [&](const auto& old, auto& paths) {
    for (const std::string& path : old)
      if (is_within(path, from)) paths.insert(moved(path));
  };
  add_moved(tripwires, next.tripwires);
  add_moved(repositories, next.repositories);
  add_moved(agent_folders, next.agent_folders);
  return next;
}

bool Layout::protects_below(const std::string& folder) const {
  const auto next = protections.upper_bound(folder + "/");
  return next != protections.end() && is_within(next->first, folder);
}

bool Layout::is_pin(const std::string& path) const {
  return path != "/" && areas.contains(path) && at(path) == Reach::write &&
         at(os::parent_of(path)) == Reach::write;
}

bool Layout::is_layered(std::string_view path) const {
  if (layered_home.empty() || path == layered_home || !is_within(path, layered_home)) return false;
  for (; path != layered_home; path = path.substr(0, path.rfind('/')))
    if (areas.contains(path)) return false;
  return true;
}

bool Layout::is_private(std::string_view path) const {
  if (!is_layered(path)) return false;
  path.remove_prefix(layered_home.size() + 1);
  return path.starts_with('.') || path == "go" || path.starts_with("go/");
}

bool Layout::has_below(std::string_view folder, std::optional<Reach> only) const {
  const std::string prefix = folder == "/" ? "/" : std::string(folder) + "/";
  for (auto it = areas.upper_bound(prefix); it != areas.end() && it->first.starts_with(prefix);
       ++it)
    if (!only || it->second == only) return true;
  return false;
}

}  // namespace rein::sandbox
