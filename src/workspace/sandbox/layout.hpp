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

  /// Protected paths on which nothing can be mounted. The value is the target that a link must
  /// keep, or empty if the path must stay absent.
  std::map<std::string, std::string, std::less<>> tripwires;

  /// Paths that will have to be hidden once they exist.
  std::set<std::string> awaited;

  [[nodiscard]] Reach at(std::string_view path) const;

  /// Whether something below `folder` has an entry of its own; with `only`, one of that kind.
  [[nodiscard]] bool has_below(std::string_view folder, std::optional<Reach> only = {}) const;
};

/// The settings from which a Layout is built. Paths are absolute.
struct LayoutRequest {
  std::string root;
  std::vector<std::string> writable;  ///< The project, the added folders and `sandbox.write`.
  std::vector<std::string> readable;  ///< Visible even inside a hidden or private folder.
  std::vector<std::string> needed;    ///< Programs and scripts, visible inside a private folder.
  std::vector<std::string> own;       ///< rein's settings, hooks and modules.
  std::vector<std::string> secret;    ///< rein's state and cache.
  std::vector<std::string> protect;   ///< Patterns in the syntax of permission rules.
  std::vector<std::string> hide;
  std::string caches;     ///< The project's private folder for its builds' caches.
  bool sees_host = true;  ///< False for a container, which has its own files around the project.
};

/// Builds the layout. It reads the disk but changes nothing.
Result<Layout> survey(const LayoutRequest& request);

}  // namespace rein::sandbox
