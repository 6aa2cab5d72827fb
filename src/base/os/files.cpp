#include "base/os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "base/limits.hpp"
#include "base/os/linux/safe_path.hpp"

namespace rein::os {
namespace {

namespace fs = std::filesystem;

/// Reads until it has `size` bytes or the file ends.
Result<std::string> read_up_to(int file, std::size_t size, const std::string& path) {
  std::string bytes;
  std::array<char, 64 * limits::kib> block;  // NOLINT(*-member-init): filled by read
  while (bytes.size() < size) {
    const ssize_t got = ::read(file, block.data(), std::min(block.size(), size - bytes.size()));
    if (got == 0) break;
    if (got > 0)
      bytes.append(block.data(), static_cast<std::size_t>(got));
    else if (errno != EINTR)
      return system_error("read", path);
  }
  return bytes;
}

}  // namespace

std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  const std::size_t last = path.find_last_not_of('/', slash);
  return last == std::string_view::npos ? "/" : std::string(path.substr(0, last + 1));
}

Result<std::string> resolve(std::string_view path, const std::string& base) {
  if (path.contains('\0')) return fail("a path cannot hold a NUL byte");
  // weakly_canonical would stop at a dangling link, which a write would still follow.
  // The paths are strings, since std::filesystem::path would take half of a sandbox's start.
  std::string done;
  std::string todo = path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", base, path);
  for (int links = 0; !todo.empty();) {
    const std::string part = todo.substr(0, todo.find('/'));
    todo.erase(0, part.size() + 1);
    if (part.empty() || part == ".") continue;
    if (part == "..") {
      if (!done.empty()) done.resize(done.rfind('/'));
      continue;
    }
    const std::size_t parent_size = done.size();
    const auto target = link_target(done.append("/").append(part));
    if (!target) continue;
    if (++links > 40) return system_error("follow", path, ELOOP);
    done.resize(target->starts_with('/') ? 0 : parent_size);
    todo.insert(0, *target + "/");
  }
  return done.empty() ? "/" : done;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::optional<std::string> link_target(const std::string& path) {
  std::array<char, PATH_MAX> target;  // NOLINT(*-member-init): filled by readlink
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

std::uint64_t size_of(const std::string& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  return error ? 0 : size;
}

Result<std::vector<std::string>> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error))
    names.push_back(it->path().filename());
  if (error) return system_error("list", path, error.value());
  std::ranges::sort(names);
  return names;
}

Result<> make_folders(const std::string& path, mode_t mode) {
  if (path.empty() || is_folder(path)) return {};
  REIN_TRY(make_folders(parent_of(path), mode));
  if (mkdir(path.c_str(), mode) == 0) return {};
  const int code = errno;
  if (is_folder(path)) return {};
  return system_error("create the folder", path, code);
}

Result<> remove_all(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) return system_error("remove", path, error.value());
  return {};
}

Result<Fd> open_file(const std::string& path, int flags, mode_t mode) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode));
  if (!file) return system_error("open", path);
  return file;
}

Result<std::string> read_range(const std::string& path, std::uint64_t offset, std::size_t size) {
  return read_range(REIN_TRY(open_file(path, O_RDONLY | O_NONBLOCK)), path, offset, size);
}

Result<std::string> read_range(const Fd& file, const std::string& path, std::uint64_t offset,
                               std::size_t size) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return system_error("read", path);
  if (!S_ISREG(status.st_mode)) return fail(fmt::format("{} is not a regular file", path));
  if (lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0)
    return system_error("read", path);
  return read_up_to(file.get(), size, path);
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const Fd file = REIN_TRY(open_file(path, O_RDONLY | O_NONBLOCK));
  if (struct stat status{}; fstat(file.get(), &status) == 0 && S_ISFIFO(status.st_mode))
    return fail(fmt::format("{} is a pipe, and not a file", path),
                "Remove it, or put a file there.");
  return read_all(file.get(), limit, path);
}

Result<std::string> read_file_or_pipe(const std::string& path, std::size_t limit) {
  return read_all(REIN_TRY(open_file(path, O_RDONLY)).get(), limit, path);
}

Result<std::string> read_all(int fd, std::size_t limit, const std::string& name) {
  std::string bytes = REIN_TRY(read_up_to(fd, limit, name));
  if (bytes.size() == limit && !REIN_TRY(read_up_to(fd, 1, name)).empty())
    return fail(fmt::format("{} is larger than the limit of {} KiB", name, limit / limits::kib));
  return bytes;
}

Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  std::error_code ignored;
  const std::string target = REIN_TRY(resolve(path, fs::current_path(ignored)));
  return REIN_TRY(SafePath::of(target)).replace(bytes, mode);
}

Result<> save_record(const std::string& path, const json::Value& record) {
  REIN_TRY(make_folders(parent_of(path), private_folder));
  return replace_file(path, json::dump(record) + '\n', private_file);
}

bool try_lock(const Fd& file) { return flock(file.get(), LOCK_EX | LOCK_NB) == 0; }

std::shared_ptr<Fd> lock_file(const std::string& path, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  for (const Deadline deadline = after(10s); Clock::now() < deadline;) {
    const auto place = SafePath::of(path);
    const auto seen = place ? place->status() : fail("");
    auto file = seen && S_ISREG(seen->st_mode) ? place->open(O_RDONLY) : fail("");
    if (!file) break;
    struct stat held{};
    if (try_lock(*file) && fstat(file->get(), &held) == 0) {
      if (const auto now = place->status(); now && now->st_ino == held.st_ino)
        return std::make_shared<Fd>(std::move(*file));
    } else if (errno != EWOULDBLOCK || !sleep_for(1ms, stop)) {
      break;
    }
  }
  return nullptr;
}

Result<> reserve_space(const Fd& file, const std::string& path, std::uint64_t offset,
                       std::size_t size) {
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                static_cast<off_t>(size)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    return system_error("write", path);
  return {};
}

}  // namespace rein::os
