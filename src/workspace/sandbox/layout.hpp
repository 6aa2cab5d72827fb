#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "api/workspace.hpp"

namespace rein::sandbox {

/// A boundary as a table of resolved paths, which each backend enforces in its own way.
struct Layout {
  /// The deepest entry above a path decides. A folder sorts before what is in it.
  std::map<std::string, Reach, std::less<>> areas;

  /// Protected names on which nothing can be mounted, with the target that each must keep if it is
  /// a link, or nothing if it must stay absent.
  std::map<std::string, std::string, std::less<>> tripwires;

  /// Paths that will have to be hidden once they exist.
  std::set<std::string> awaited;

  [[nodiscard]] Reach at(std::string_view path) const;

  /// Whether something below `folder` has an entry of its own; with `only`, one of that kind.
  [[nodiscard]] bool has_below(std::string_view folder, std::optional<Reach> only = {}) const;
};

/// What the settings ask of a boundary. Paths are absolute.
struct LayoutRequest {
  std::string root;
  std::vector<std::string> writable;  ///< The project, the added folders and `sandbox.write`.
  std::vector<std::string> readable;  ///< Shown although they lie in a hidden or private folder.
  std::vector<std::string> needed;    ///< Programs and scripts, shown if they lie in a private one.
  std::vector<std::string> own;       ///< rein's settings, hooks and modules.
  std::vector<std::string> secret;    ///< rein's state and cache.
  std::vector<std::string> protect;   ///< Patterns, as rules have them.
  std::vector<std::string> hide;
  std::string caches;     ///< The project's private folder for its builds' caches.
  bool sees_host = true;  ///< Else it is a container, with files of its own around the project.
};

/// Looks at the disk, and changes nothing on it.
Result<Layout> survey(const LayoutRequest& wishes);

}  // namespace rein::sandbox
