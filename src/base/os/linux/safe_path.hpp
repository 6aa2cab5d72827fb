#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/fd.hpp"

namespace rein::os {

/// A name in an open folder that was reached without following any link. This ensures that the path
/// which was checked is the one that is used, even if another process has since added a link.
class SafePath {
 public:
  /// `path` is absolute and resolved. With `folder_mode`, missing folders are made.
  static Result<SafePath> of(const std::string& path, std::optional<mode_t> folder_mode = {});

  [[nodiscard]] Result<struct stat> status() const;
  [[nodiscard]] Result<Fd> open(int flags, mode_t mode = 0600) const;

  /// Returns the sorted names in the folder.
  [[nodiscard]] Result<std::vector<std::string>> list() const;

  /// Replaces the file atomically, keeping its mode, owner and extended attributes. `mode` applies
  /// to a new file.
  [[nodiscard]] Result<> replace(std::string_view bytes, mode_t mode) const;

  /// Writes into the existing file, which keeps its inode and thus any mount on it.
  [[nodiscard]] Result<> overwrite(std::string_view bytes, off_t old_size) const;

  [[nodiscard]] Result<> make_folder(mode_t mode) const;
  [[nodiscard]] Result<> make_link(const std::string& target) const;

  /// Renames the file by appending `suffix`.
  [[nodiscard]] Result<> set_aside(std::string_view suffix) const;

  /// Renames the file to `other`, replacing any file there.
  [[nodiscard]] Result<> move_to(const SafePath& other) const;

  /// Removes a file or a link, but not a folder.
  [[nodiscard]] Result<> remove() const;

  /// Removes an empty folder.
  [[nodiscard]] Result<> remove_folder() const;

 private:
  SafePath(Fd folder, std::string name, std::string path)
      : folder_(std::move(folder)), name_(std::move(name)), path_(std::move(path)) {}

  Fd folder_;
  std::string name_;
  std::string path_;
};

}  // namespace rein::os
