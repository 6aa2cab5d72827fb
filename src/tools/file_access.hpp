#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "api/tool.hpp"

/// What `read`, `write` and `edit` share.
namespace rein::tools {

/// The call's target, with its bytes unless it is larger than the limit for editing.
struct LoadedFile {
  FileInfo info;
  std::string bytes;
  FileVersion version;

  [[nodiscard]] bool whole() const;
};

/// Held from loading a file until saving it, so that no other agent's change is lost in between.
struct TargetLock {
  std::unique_lock<std::mutex> among_threads;
  std::shared_ptr<void> among_processes;
};
TargetLock lock_target(const ToolContext& context);

/// With an editor's unsaved changes. Refuses what is not a regular file. For a missing one the
/// error names its nearest neighbour.
Result<LoadedFile> load_target(const ToolContext& context);

/// `content` with the encoding and the line ends of `old_bytes`. The model is never shown a byte
/// order mark or a CR, so it cannot be meaning to remove them.
Result<std::string> in_style_of(std::string_view old_bytes, std::string content);

/// Whether the model saw this file when it had other content.
bool changed_since_seen(const LoadedFile& file, const ToolContext& context);

/// Writes the target, and returns its new version.
Result<FileVersion> save_target(std::string_view bytes, const ToolContext& context);

/// A diff for a person. Empty if the old bytes are no text.
std::string change_between(std::string_view old_bytes, std::string_view new_bytes);

}  // namespace rein::tools
