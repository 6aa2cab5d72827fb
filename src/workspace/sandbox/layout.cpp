#include "workspace/sandbox/layout.hpp"

#include <algorithm>

#include "base/os/files.hpp"

namespace rein::sandbox {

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
