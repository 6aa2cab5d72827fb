#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "api/tool.hpp"

/// Helpers shared by the `read`, `write` and `edit` tools.
namespace rein::tools {

/// The call's target file, with its bytes unless it is larger than the limit for editing.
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

/// Loads the target, including an editor's unsaved changes. Fails for anything but a regular file.
/// For a missing file, the error suggests the most similar name in its folder.
Result<LoadedFile> load_target(const ToolContext& context);

/// Converts `content` to the encoding and line endings of `old_bytes`. The model never sees a byte
/// order mark or a CR, so leaving them out is not intentional.
Result<std::string> in_style_of(std::string_view old_bytes, std::string content);

/// Returns an editor's `buffer` as it would be saved, or nullopt if `saved` has that text already.
Result<std::optional<std::string>> unsaved_bytes(std::string_view saved, std::string buffer);

/// Whether the file has changed since the model last saw it.
bool changed_since_seen(const LoadedFile& file, const ToolContext& context);

struct SavedFile {
  FileVersion version;
  std::string bytes;  ///< What is on disk. An editor may have formatted it.
  std::string note;   ///< If so, this tells the model how.
};
Result<SavedFile> save_target(std::string_view bytes, const ToolContext& context);

/// A diff to show the user. Empty if the old bytes are not text.
std::string change_between(std::string_view old_bytes, std::string_view new_bytes);

}  // namespace rein::tools
