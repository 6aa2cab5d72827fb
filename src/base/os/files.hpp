#pragma once

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/fd.hpp"
#include "base/result.hpp"

namespace rein::os {

constexpr mode_t private_file = 0600;
constexpr mode_t private_folder = 0700;

std::string parent_of(std::string_view path);

/// Absolute, with every link followed, also one whose target does not exist yet.
Result<std::string> resolve(std::string_view path, const std::string& base);

bool exists(const std::string& path);
bool is_folder(const std::string& path);

/// Nothing if `path` is no symbolic link.
std::optional<std::string> link_target(const std::string& path);

/// Zero if there is no such file.
std::uint64_t size_of(const std::string& path);

/// Names in order.
Result<std::vector<std::string>> list_folder(const std::string& path);

/// The same, but none for a folder that cannot be listed.
inline std::vector<std::string> names_in(const std::string& path) {
  return list_folder(path).value_or(std::vector<std::string>());
}

/// Creates the missing folders of `path`.
Result<> make_folders(const std::string& path, mode_t mode);

/// Removes a file or a tree. What is absent counts as removed.
Result<> remove_all(const std::string& path);

Result<Fd> open_file(const std::string& path, int flags, mode_t mode = private_file);

/// Up to `size` bytes of a regular file, from `offset`.
Result<std::string> read_range(const std::string& path, std::uint64_t offset, std::size_t size);
Result<std::string> read_range(const Fd& file, const std::string& path, std::uint64_t offset,
                               std::size_t size);

/// A whole file. It refuses one that is larger than `limit`, and a pipe, which may never end.
Result<std::string> read_file(const std::string& path,
                              std::size_t limit = std::numeric_limits<std::size_t>::max());

/// The same for a path that a flag names, which may be a pipe, as `<(…)` is.
Result<std::string> read_file_or_pipe(const std::string& path, std::size_t limit);

Result<std::string> read_all(int fd, std::size_t limit, const std::string& name);

/// As Place::replace, but through links.
Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);

/// Takes the exclusive lock of an open file, if nobody holds it.
bool try_lock(const Fd& file);

/// Locks the file that is at `path`, which its last holder may have replaced. Null if there is
/// none, after a stop, or if another program holds it for longer than any edit takes.
std::shared_ptr<Fd> lock_file(const std::string& path, const std::stop_token& stop);

/// Claims disk space for `size` bytes from `offset` on, and leaves the file's length as it is.
/// Fails only on a full disk: not every file system can do this. `ftruncate` gives the space back.
Result<> reserve_space(const Fd& file, const std::string& path, std::uint64_t offset,
                       std::size_t size);

}  // namespace rein::os
