#include "base/os/child_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::os {
namespace {

constexpr std::size_t rotate_at = 4 * limits::mib;
constexpr std::size_t most_notes = 1000;

}  // namespace

ChildLog::ChildLog(const std::string& path) {
  if (!path.empty() && make_folders(parent_of(path), private_folder)) {
    if (size_of(path) > rotate_at) std::ignore = std::rename(path.c_str(), (path + ".1").c_str());
    if (auto opened = open_file(path, O_RDWR | O_CREAT | O_APPEND)) file_ = std::move(*opened);
  }
  if (!file_) file_ = memory_file();
}

void ChildLog::note(std::string_view text) {
  const std::size_t count = ++notes_;
  if (count > most_notes) return;
  std::ignore =
      write_all(file_.get(),
                fmt::format("[rein {}] {}\n", format_time(std::chrono::system_clock::now()),
                            count < most_notes ? text : "too many notes; further ones are dropped"),
                "the log");
}

void ChildLog::append(std::string_view text) {
  const std::size_t before = appended_.fetch_add(text.size());
  if (before >= rotate_at) return;
  std::ignore = write_all(file_.get(), text, "the log");
  if (before + text.size() < rotate_at) return;
  std::ignore = write_all(file_.get(), "\n", "the log");
  note("that is 4 MiB, and rein keeps no more");
}

void StderrTail::add(std::string_view text) { tail_ = cut_start(tail_.append(text), 2000); }

std::string StderrTail::describe_exit(int code) const {
  const std::string_view all = trim(tail_);
  const std::string line =
      excerpt(utf8::repair(all.substr(all.rfind('\n') + 1)), limits::hook_errors_shown);
  return fmt::format("exited with code {}{}", code, line.empty() ? "" : " (" + line + ")");
}

}  // namespace rein::os
