#pragma once

#include <functional>
#include <map>

#include "base/os/fd.hpp"
#include "workspace/changes/path_version.hpp"

namespace rein::workspace {

/// How important a copy is when space is short.
enum class CopyPriority {
  original,  ///< It may be the only copy of a user's file.
  derived,   ///< The agent wrote the file.
  build,     ///< A command can rebuild the file, so a change may go ahead without a copy.
};

/// Stores copies of files back to back in a few large pack files, since creating a file for each
/// would take longer than the copying. Not thread-safe.
class PackFiles {
 public:
  /// Each pack's name ends in one of these suffixes.
  static constexpr std::string_view original_suffix = ".original";
  static constexpr std::string_view derived_suffix = ".derived";
  static constexpr std::string_view build_suffix = ".build";

  /// Called before `bytes` bytes are added. It may delete packs, or return an error to refuse.
  using MakeRoom = std::function<Result<>(std::uint64_t bytes, CopyPriority priority)>;

  /// The packs' names start with `prefix`. If it is empty, the packs are unlinked temporary files
  /// that disappear with this object.
  explicit PackFiles(std::string folder, std::string prefix = {}, MakeRoom make_room = {})
      : folder_(std::move(folder)), prefix_(std::move(prefix)), make_room_(std::move(make_room)) {}

  /// Each of these stores a copy, and records its location in `version`.
  Result<> add(PathVersion& version, std::string_view bytes, CopyPriority priority);
  Result<> add_file(PathVersion& version, const std::string& path, CopyPriority priority);
  Result<> add_from(PathVersion& version, PackFiles& other, CopyPriority priority);

  bool has(const PathVersion& version);

  /// Up to `size` bytes of the copy.
  Result<std::string> read(const PathVersion& version, std::size_t size);
  Result<> write_to(const os::Fd& file, const std::string& path, const PathVersion& version);

  /// How many bytes this object has added.
  [[nodiscard]] std::uint64_t added() const { return added_; }

 private:
  struct Pack {
    os::Fd file;
    std::uint64_t size = 0;
  };
  using Writer = std::function<Result<>(const os::Fd& pack)>;

  Result<> append(PathVersion& version, CopyPriority priority, const Writer& write);
  Result<Pack*> open(const std::string& name);

  std::string folder_;
  std::string prefix_;
  MakeRoom make_room_;
  std::map<std::string, Pack> open_;
  std::map<CopyPriority, std::string> growing_;
  std::uint64_t added_ = 0;
};

}  // namespace rein::workspace
