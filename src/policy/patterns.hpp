#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/workspace.hpp"

namespace re2 {
class RE2;
}

namespace rein::policy {

/// Text in which `*` stands for anything. A final ` *`, or `:*`, also stands for nothing at all.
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

/// A glob for a file, or for a folder and all in it. It starts from the project, from `/` or from
/// `~`. Without a slash it names a file or folder at any depth.
class PathPattern {
 public:
  /// With `anywhere`, a pattern without a slash holds outside the project too, and any holds in its
  /// worktrees.
  PathPattern(std::string_view pattern, Workspace& workspace, bool anywhere);

  /// `path` is absolute.
  [[nodiscard]] bool matches(std::string_view path) const;

  /// The path up to its first wildcard, resolved.
  [[nodiscard]] const std::string& anchor() const { return anchor_; }

  static std::string escape(std::string_view path);

 private:
  std::shared_ptr<const re2::RE2> regex_;
  std::string anchor_;
  std::string root_;  ///< Set with `anywhere`.
};

}  // namespace rein::policy
