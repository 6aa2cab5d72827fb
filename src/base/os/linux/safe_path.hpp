#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/fd.hpp"

namespace rein::os {

/// A name in an open folder, reached without following any link. A resolved path that was judged is
/// thus the one that is used, whatever another process has put in its way since.
class SafePath {
 public:
  /// `path` is absolute and resolved. With `folder_mode`, missing folders are made.
  static Result<SafePath> of(const std::string& path, std::optional<mode_t> folder_mode = {});

  [[nodiscard]] Result<struct stat> status() const;
  [[nodiscard]] Result<Fd> open(int flags, mode_t mode = 0600) const;

  /// A folder's names, in order.
  [[nodiscard]] Result<std::vector<std::string>> list() const;

  /// Readers see the old content or the new, never a part. Keeps mode, owner and extended
  /// attributes. `mode` is for a new file.
  [[nodiscard]] Result<> replace(std::string_view bytes, mode_t mode) const;

  [[nodiscard]] Result<> make_folder(mode_t mode) const;
  [[nodiscard]] Result<> make_link(const std::string& target) const;

  /// Gives it the name that ends in `suffix`.
  [[nodiscard]] Result<> set_aside(std::string_view suffix) const;

  /// Replaces whatever file is there.
  [[nodiscard]] Result<> move_to(const SafePath& other) const;

  /// Not for a folder.
  [[nodiscard]] Result<> remove() const;

  /// Only an empty one.
  [[nodiscard]] Result<> remove_folder() const;

 private:
  SafePath(Fd folder, std::string name, std::string path)
      : folder_(std::move(folder)), name_(std::move(name)), path_(std::move(path)) {}

  [[nodiscard]] Result<> overwrite(std::string_view bytes, off_t old_size) const;

  Fd folder_;
  std::string name_;
  std::string path_;
};

}  // namespace rein::os
