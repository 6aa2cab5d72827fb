#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "api/workspace.hpp"

namespace rein::sandbox {

/// Why a path is read-only although commands could otherwise write there. Ordered by strictness.
enum class Protection {
  reviewed,  ///< It can run code or loosen rules, so a change needs the user's review.
  fixed,     ///< A rule forbids changing it.
};

/// A boundary as a table of resolved paths, which each backend enforces in its own way.
struct Layout {
  /// The deepest entry above a path decides. A folder sorts before what is in it.
  std::map<std::string, Reach, std::less<>> areas;

  /// Each protected path, with all that is below it.
  std::map<std::string, Protection, std::less<>> protections;

  /// The protected paths on which nothing can be mounted, because they are absent or are links.
  std::set<std::string, std::less<>> tripwires;

  /// The folders in which git keeps a repository, or would after `git init`.
  std::set<std::string> repositories;
  std::set<std::string> agent_folders;  ///< Such as `.claude`, and what the links in it lead to.
  bool signs_commits = false;           ///< git's settings mention signing.

  std::vector<std::string> projects;  ///< The folders that the user has made writable.

  /// The home folder, if writes to its dot folders go to the project's private layer.
  std::string layered_home;

  /// Paths that will have to be hidden once they exist.
  std::set<std::string> awaited;

  [[nodiscard]] Reach at(std::string_view path) const;

  [[nodiscard]] std::optional<Protection> protection_of(std::string_view path) const;

  /// Whether an agent could be started in `folder`: it lies in a project, and not among the
  /// packages that are installed there.
  [[nodiscard]] bool is_working_folder(std::string_view folder) const;

  /// Returns the agents' settings that hold `path`, such as `web/.claude`, if this layout does not
  /// protect them yet. Otherwise it returns an empty string.
  [[nodiscard]] std::string unprotected_settings_at(const std::string& path) const;

  /// Returns the same layout, in which the agents' settings at `path` are protected too.
  [[nodiscard]] Layout with_settings(const std::string& path) const;

  /// Returns the layout after a folder has been renamed. The old paths stay protected.
  [[nodiscard]] Layout after_rename(const std::string& from, const std::string& to) const;

  /// Whether a protected path lies below `folder`.
  [[nodiscard]] bool protects_below(const std::string& folder) const;

  /// Whether `path` is writable, and has an entry only so that it cannot be renamed.
  [[nodiscard]] bool is_pin(const std::string& path) const;

  /// Whether `path` is seen through the private layer, and not from the host directly.
  [[nodiscard]] bool is_layered(std::string_view path) const;

  /// Whether it also lies where tools keep their caches and settings, so that they may write it.
  [[nodiscard]] bool is_private(std::string_view path) const;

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
  std::string caches;           ///< The project's private folder for its builds' caches.
  std::string settings_folder;  ///< Where the user's own settings for rein are.
  bool sees_host = true;    ///< False for a container, which has its own files around the project.
  bool home_layer = false;  ///< Whether to put a private layer over the home folder.
  bool read_only = false;   ///< Whether to make all of `writable` read-only instead.
  bool operator==(const LayoutRequest&) const = default;
};

/// Builds the layout. It reads the disk but changes nothing.
Result<Layout> survey(const LayoutRequest& request);

}  // namespace rein::sandbox
