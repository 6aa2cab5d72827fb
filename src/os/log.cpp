#include "os/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <ranges>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "os/files.hpp"

namespace rein::os {
namespace {

constexpr std::size_t rotate_at = 4 * limits::mib;
constexpr std::size_t most_notes = 1000;
constexpr std::string_view own_mark = "[rein ";

}  // namespace

Log::Log(const std::string& path) {
  if (!path.empty() && make_folders(parent_of(path), private_folder)) {
    if (size_of(path) > rotate_at) std::ignore = std::rename(path.c_str(), (path + ".1").c_str());
    start_ = size_of(path);
    if (auto opened = open_file(path, O_RDWR | O_CREAT | O_APPEND)) file_ = std::move(*opened);
  }
  if (!file_) file_ = memory_file();
}

void Log::note(std::string_view text) {
  const std::size_t count = ++notes_;
  if (count > most_notes) return;
  std::ignore =
      write_all(file_.get(),
                fmt::format("{}{}] {}\n", own_mark, format_time(std::chrono::system_clock::now()),
                            count < most_notes ? text : "that is enough; rein notes no more here"),
                "the log");
}

void Log::append(std::string_view text) {
  const std::size_t before = appended_.fetch_add(text.size());
  if (before >= rotate_at) return;
  std::ignore = write_all(file_.get(), text, "the log");
  if (before + text.size() >= rotate_at) note("that is 4 MiB, and rein keeps no more");
}

std::string Log::last_words() const {
  constexpr off_t most = 2000;
  const off_t from = std::max(lseek(file_.get(), 0, SEEK_END) - most, static_cast<off_t>(start_));
  const std::string tail = utf8::repair(
      read_range(file_, "the log", static_cast<std::uint64_t>(from), most).value_or(""));
  const auto lines = split_lines(tail);
  for (const std::string_view line : std::views::reverse(lines))
    if (!trim(line).empty() && !line.starts_with(own_mark))
      return excerpt(line, limits::hook_errors_shown);
  return {};
}

}  // namespace rein::os
