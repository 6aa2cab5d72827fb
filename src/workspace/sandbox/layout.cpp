#include "workspace/sandbox/layout.hpp"

#include <algorithm>

namespace rein::sandbox {

Reach Layout::at(std::string_view path) const {
  while (true) {
    if (tripwires.contains(path)) return Reach::read;
    if (const auto found = areas.find(path); found != areas.end()) return found->second;
    if (path.size() <= 1 || !path.starts_with('/')) return Reach::hidden;
    path = path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
  }
}

bool Layout::has_below(std::string_view folder, std::optional<Reach> only) const {
  const std::string prefix = folder == "/" ? "/" : std::string(folder) + "/";
  for (auto it = areas.upper_bound(prefix); it != areas.end() && it->first.starts_with(prefix);
       ++it)
    if (!only || it->second == only) return true;
  return false;
}

}  // namespace rein::sandbox
