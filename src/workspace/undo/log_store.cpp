#include "workspace/undo/log_store.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::undo {
namespace {

using workspace::ChangeLog;
using workspace::CopyPriority;
using workspace::PackFiles;

constexpr std::string_view header = "rein changes 2\n";

struct Stored {
  std::string id;
  std::string name;
  CopyPriority priority =
      CopyPriority::original;  ///< A log file is deleted together with its originals.
  workspace::PathVersion stamp;
};

/// Lists the store's files in eviction order.
std::vector<Stored> files_in(const std::string& folder) {
  std::vector<Stored> files;
  for (const std::string& name : os::names_in(folder))
    files.push_back({name.substr(0, name.find('.')), name,
                     name.ends_with(PackFiles::build_suffix)     ? CopyPriority::build
                     : name.ends_with(PackFiles::derived_suffix) ? CopyPriority::derived
                                                                 : CopyPriority::original,
                     workspace::stamp_of(fmt::format("{}/{}", folder, name))});
  std::ranges::sort(files, {}, [](const Stored& file) {
    return std::pair(-static_cast<int>(file.priority), file.stamp.modified);
  });
  return files;
}

}  // namespace

std::string LogStore::path_of(const std::string& id) const {
  return fmt::format("{}/{}.log", folder_, replace_all(id, "/", "_"));
}

bool LogStore::has(const std::string& id) const { return os::exists(path_of(id)); }

std::unique_ptr<ChangeLog> LogStore::make(const std::string& id, std::string_view stored,
                                          IsDerived is_derived) {
  used_.reset();
  no_room_for_builds_ = false;
  const auto file = std::make_shared<os::Fd>();
  const auto append = [this, file, path = path_of(id)](std::string_view lines) -> Result<> {
    if (!*file) {
      REIN_TRY(os::make_folders(folder_, os::private_folder));
      os::Fd opened = REIN_TRY(os::open_file(path, O_WRONLY | O_CREAT | O_APPEND));
      if (os::size_of(path) == 0) REIN_TRY(os::write_all(opened.get(), header, path));
      *file = std::move(opened);
    }
    if (used_) *used_ += lines.size();
    return os::write_all(file->get(), lines, path);
  };
  if (stored.empty()) std::ignore = append("");
  return std::make_unique<ChangeLog>(
      PackFiles(folder_, id, std::bind_front(&LogStore::make_room, this, id)),
      ChangeLog::LogOptions{root_, append, std::move(is_derived)}, stored);
}

std::unique_ptr<ChangeLog> LogStore::create(const std::string& id, IsDerived is_derived) {
  return make(id, {}, std::move(is_derived));
}

Result<std::unique_ptr<ChangeLog>> LogStore::load(const std::string& id) {
  if (!has(id))
    return fail("that checkpoint is no longer in the store",
                "Old ones make room for new ones: see `checkpoints.megabytes`.");
  const std::string stored = REIN_TRY(os::read_file(path_of(id)));
  if (!stored.empty() && !stored.starts_with(header))
    return fail(fmt::format("{} is damaged, or from a newer rein", path_of(id)));
  return make(id, stored, {});
}

void LogStore::remove(const std::string& id) const {
  std::ignore = os::remove_all(path_of(id));
  for (const std::string& name : os::names_in(folder_))
    if (name.starts_with(id + ".")) std::ignore = os::remove_all(folder_ + "/" + name);
}

Result<> LogStore::make_room(const std::string& id, std::uint64_t bytes, CopyPriority priority) {
  const auto too_large = [&] {
    return fail(fmt::format("the copies would take more than {}", format_size(most_bytes_)),
                "`checkpoints.megabytes` sets that limit.");
  };
  if (used_ && *used_ + bytes <= most_bytes_) {
    *used_ += bytes;
    return {};
  }
  if (priority == CopyPriority::build && no_room_for_builds_) return too_large();

  // Build output may evict only older build output.
  const auto may_go = [&](const Stored& file) {
    const bool in_use = file.id == id || std::ranges::count(pinned_, file.id) > 0;
    return priority == CopyPriority::build ? file.priority == CopyPriority::build && !in_use
                                           : file.priority == CopyPriority::build || !in_use;
  };
  const std::vector<Stored> files = files_in(folder_);
  std::uint64_t staying = 0;
  used_ = 0;
  for (const Stored& file : files) {
    *used_ += file.stamp.size;
    staying += may_go(file) ? 0 : file.stamp.size;
  }
  if (staying + bytes > most_bytes_) {
    no_room_for_builds_ = no_room_for_builds_ || priority == CopyPriority::build;
    return too_large();
  }
  for (const Stored& file : files) {
    if (*used_ + bytes <= most_bytes_) break;
    if (!may_go(file)) continue;
    *used_ -= file.stamp.size;
    if (file.priority == CopyPriority::original)
      remove(file.id);
    else
      std::ignore = os::remove_all(folder_ + "/" + file.name);
  }
  *used_ += bytes;
  return {};
}

void LogStore::remove_idle_neighbours() const {
  const std::string parent = os::parent_of(folder_);
  for (const std::string& name : os::names_in(parent)) {
    const std::string store = fmt::format("{}/{}", parent, name);
    // Skip this project's stores.
    if (name.ends_with(folder_.substr(folder_.rfind('-')))) continue;
    std::error_code error;
    const auto used = std::filesystem::last_write_time(store, error);
    if (!error && std::chrono::file_clock::now() - used > std::chrono::days(30))
      std::ignore = os::remove_all(store);
  }
}

}  // namespace rein::undo
