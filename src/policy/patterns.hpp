#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/workspace.hpp"

namespace re2 {
class RE2;
}

namespace rein::policy {

/// A text pattern in which `*` matches anything. A final ` *` or `:*` may also match nothing, so
/// `ls *` matches `ls`.
class TextPattern {
 public:
  explicit TextPattern(std::string_view pattern);

  [[nodiscard]] bool matches(std::string_view text) const;
  [[nodiscard]] bool is_exact() const { return exact_; }

  /// The pattern that matches only `text`.
  static std::string escape(std::string_view text);

 private:
  std::shared_ptr<const re2::RE2> regex_;
  bool exact_ = true;
};

/// A glob that matches a file, or a folder and everything in it. It is relative to the project
/// unless it starts with `/` or `~`. Without a slash, it matches a name at any depth.
class PathPattern {
 public:
  /// With `anywhere`, a pattern without a slash also matches outside the project, and every pattern
  /// also matches in the project's worktrees.
  PathPattern(std::string_view pattern, Workspace& workspace, bool anywhere);

  /// `path` is absolute.
  [[nodiscard]] bool matches(std::string_view path) const;

  /// The path up to its first wildcard, resolved.
  [[nodiscard]] const std::string& anchor() const { return anchor_; }

  static std::string escape(std::string_view path);

 private:
  std::shared_ptr<const re2::RE2> regex_;
  std::string anchor_;
  std::string root_;  ///< The project root. Set only with `anywhere`.
};

}  // namespace rein::policy
