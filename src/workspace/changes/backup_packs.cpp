#include "workspace/changes/backup_packs.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <array>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/os/linux/system_resources.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::workspace {
namespace {

/// Writes at the current file position of `to`.
Result<> copy(const os::Fd& from, std::uint64_t offset, std::uint64_t size, const os::Fd& to,
              const std::string& path) {
  for (auto at = static_cast<off_t>(offset); size > 0;) {
    const ssize_t sent = sendfile(to.get(), from.get(), &at, size);
    if (sent == 0) return fail(fmt::format("{} became shorter while it was copied", path));
    if (sent < 0 && errno != EINTR) return os::system_error("copy", path);
    size -= static_cast<std::uint64_t>(std::max<ssize_t>(sent, 0));
  }
  return {};
}

bool is_deleted(const os::Fd& file) {
  struct stat status{};
  return fstat(file.get(), &status) != 0 || status.st_nlink == 0;
}

}  // namespace

Result<> PackFiles::append(PathVersion& version, CopyPriority priority, const Writer& write) {
  if (make_room_) REIN_TRY(make_room_(version.size, priority));
  std::string& name = growing_[priority];
  if (!name.empty() && !prefix_.empty() && is_deleted(open_.at(name).file))
    open_.erase(std::exchange(name, {}));
  if (name.empty()) {
    constexpr std::array suffixes{original_suffix, derived_suffix, build_suffix};
    const std::string fresh = fmt::format("{}.{}{}", prefix_, random_id(6),
                                          suffixes.at(static_cast<std::size_t>(priority)));
    const std::string path = fmt::format("{}/{}", folder_, fresh);
    REIN_TRY(os::make_folders(folder_, os::private_folder));
    os::Fd file = REIN_TRY(os::open_file(path, O_RDWR | O_CREAT | O_EXCL));
    if (prefix_.empty()) unlink(path.c_str());
    open_[name = fresh].file = std::move(file);
  }
  // Leave enough free space to restore the file later.
  if (version.size > limits::mib && REIN_TRY(os::free_space(folder_)) < 2 * version.size)
    return fail(
        fmt::format("the disk of {} is too full for {}", folder_, format_size(version.size)),
        "Free some disk space.", Cause::disk_full);
  Pack& pack = open_.at(name);
  lseek(pack.file.get(), static_cast<off_t>(pack.size), SEEK_SET);
  if (auto written = write(pack.file); !written) {
    std::ignore = ftruncate(pack.file.get(), static_cast<off_t>(pack.size));
    return written;
  }
  version.pack = name;
  version.offset = std::exchange(pack.size, pack.size + version.size);
  added_ += version.size;
  return {};
}

Result<> PackFiles::add(PathVersion& version, std::string_view bytes, CopyPriority priority) {
  version.size = bytes.size();
  return append(version, priority,
                [&](const os::Fd& pack) { return os::write_all(pack.get(), bytes, folder_); });
}

Result<> PackFiles::add_file(PathVersion& version, const std::string& path, CopyPriority priority) {
  const os::Fd file = REIN_TRY(REIN_TRY(os::SafePath::of(path)).open(O_RDONLY));
  return append(version, priority,
                [&](const os::Fd& pack) { return copy(file, 0, version.size, pack, path); });
}

Result<> PackFiles::add_from(PathVersion& version, PackFiles& other, CopyPriority priority) {
  const PathVersion source = version;
  version.pack.clear();
  return append(version, priority,
                [&](const os::Fd& pack) { return other.write_to(pack, folder_, source); });
}

Result<PackFiles::Pack*> PackFiles::open(const std::string& name) {
  if (const auto known = open_.find(name); known != open_.end()) return &known->second;
  if (name.empty() || name.contains('/')) return fail("there is no copy");
  const std::string path = fmt::format("{}/{}", folder_, name);
  Pack pack{REIN_TRY(os::open_file(path, O_RDONLY)), os::size_of(path)};
  return &open_.emplace(name, std::move(pack)).first->second;
}

bool PackFiles::has(const PathVersion& version) {
  const auto pack = open(version.pack);
  return pack && version.offset + version.size <= (*pack)->size;
}

Result<std::string> PackFiles::read(const PathVersion& version, std::size_t size) {
  return os::read_range(REIN_TRY(open(version.pack))->file, version.pack, version.offset,
                        std::min<std::uint64_t>(size, version.size));
}

Result<> PackFiles::write_to(const os::Fd& file, const std::string& path,
                             const PathVersion& version) {
  return copy(REIN_TRY(open(version.pack))->file, version.offset, version.size, file, path);
}

}  // namespace rein::workspace
