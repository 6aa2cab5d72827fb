#pragma once

#include <sys/types.h>

#include <string>

#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// What a protected path holds.
struct FileState {
  enum class Kind { absent, file, link, folder, other };
  Kind kind = Kind::absent;
  std::string bytes;  ///< A file's content, or a link's target.
  mode_t mode = 0;
  bool operator==(const FileState&) const = default;

  /// Reads it from the host, following no link. A very large file counts as `other`.
  static FileState of(const std::string& path);
};

/// Whether a change to a protected path can neither run code on the host nor loosen a rule, and so
/// needs no review. That holds for git's sample hooks, for a list of git's settings, and for the
/// plain instructions in agents' folders. Anything else needs a review.
bool is_harmless(const Layout& layout, const std::string& path, const FileState& before,
                 const FileState& after);

/// Whether `path` holds instructions or data in an agent's folder, so that most changes to it are
/// harmless.
bool is_agent_document(const Layout& layout, const std::string& path);

/// Returns the repository folder that holds `path`, or an empty string.
std::string repository_of(const Layout& layout, const std::string& path);

/// Whether a config file of `repository` holds nothing that a command could not have set unasked.
bool has_only_harmless_settings(const Layout& layout, const std::string& repository,
                                const std::string& file);

}  // namespace rein::sandbox
