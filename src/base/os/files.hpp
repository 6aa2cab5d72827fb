#pragma once

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/os/fd.hpp"
#include "base/result.hpp"

namespace rein::os {

constexpr mode_t private_file = 0600;
constexpr mode_t private_folder = 0700;

std::string parent_of(std::string_view path);

/// Returns an absolute path with every link followed, even one whose target does not exist yet.
Result<std::string> resolve(std::string_view path, const std::string& base);

bool exists(const std::string& path);
bool is_folder(const std::string& path);

/// Returns no value if `path` is not a symbolic link.
std::optional<std::string> link_target(const std::string& path);

/// Returns 0 if there is no such file.
std::uint64_t size_of(const std::string& path);

/// Returns the sorted names in a folder.
Result<std::vector<std::string>> list_folder(const std::string& path);

/// Like `list_folder`, but returns an empty list on failure.
inline std::vector<std::string> names_in(const std::string& path) {
  return list_folder(path).value_or(std::vector<std::string>());
}

/// Creates the missing folders of `path`.
Result<> make_folders(const std::string& path, mode_t mode);

/// Removes a file or a tree. A missing path is not an error.
Result<> remove_all(const std::string& path);

Result<Fd> open_file(const std::string& path, int flags, mode_t mode = private_file);

/// Reads up to `size` bytes of a regular file, starting at `offset`.
Result<std::string> read_range(const std::string& path, std::uint64_t offset, std::size_t size);
Result<std::string> read_range(const Fd& file, const std::string& path, std::uint64_t offset,
                               std::size_t size);

/// Reads a whole file. Fails if it is larger than `limit`, or is a pipe, which may never end.
Result<std::string> read_file(const std::string& path,
                              std::size_t limit = std::numeric_limits<std::size_t>::max());

/// Like `read_file`, but also accepts a pipe, as in `--flag <(command)`.
Result<std::string> read_file_or_pipe(const std::string& path, std::size_t limit);

Result<std::string> read_all(int fd, std::size_t limit, const std::string& name);

/// Like SafePath::replace, but follows symbolic links.
Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0666);

/// Saves one of rein's own JSON files, and makes its folder. Only the user can read either.
Result<> save_record(const std::string& path, const json::Value& record);

/// Takes the exclusive lock of an open file, if nobody holds it.
bool try_lock(const Fd& file);

/// Locks the file now at `path`, even if the previous holder replaced it. Returns null if there is
/// no such file, on a stop, or if another program holds the lock for longer than an edit takes.
std::shared_ptr<Fd> lock_file(const std::string& path, const std::stop_token& stop);

/// Reserves disk space for `size` bytes at `offset` without changing the file's length. Not every
/// file system supports this, so only a full disk is an error. `ftruncate` releases the space.
Result<> reserve_space(const Fd& file, const std::string& path, std::uint64_t offset,
                       std::size_t size);

}  // namespace rein::os
