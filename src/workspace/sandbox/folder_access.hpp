#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "base/os/fd.hpp"

namespace rein::sandbox {

/// Gives the user access to their own folders until it is destroyed. A command could otherwise keep
/// a file from its review, or from being set aside, by changing the mode of a folder above it.
class FolderAccess {
 public:
  FolderAccess() = default;
  FolderAccess(const FolderAccess&) = delete;
  FolderAccess& operator=(const FolderAccess&) = delete;
  ~FolderAccess() { restore(); }

  /// Adds `rights` to the mode of `folder`, following no link. Returns whether the mode changed.
  bool add(const std::string& folder, mode_t rights = S_IRUSR | S_IXUSR);

  /// Adds the right to enter each folder above `path`.
  void add_way_to(const std::string& path);

  /// Gives each folder its old mode, unless someone else has changed that meanwhile.
  void restore();

 private:
  struct ModeChange {
    os::Fd folder;
    mode_t before;
    mode_t after;
  };
  std::vector<ModeChange> changes_;
};

}  // namespace rein::sandbox
