#include "storage/session_catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "storage/session_format.hpp"

namespace rein::storage {
namespace {

constexpr std::string_view extension = ".jsonl";

void collect(const std::string& folder, std::vector<ListedSession>& found) {
  for (const std::string& name : os::names_in(folder)) {
    const std::string path = fmt::format("{}/{}", folder, name);
    std::error_code error;
    const auto written = std::filesystem::last_write_time(path, error);
    if (error || !name.ends_with(extension) || os::size_of(path) == 0) continue;
    found.push_back({name.substr(0, name.size() - extension.size()), path,
                     std::chrono::file_clock::to_sys(written)});
  }
}

std::vector<ListedSession> newest_first(std::vector<ListedSession> sessions) {
  std::ranges::sort(sessions, std::greater{}, &ListedSession::updated);
  return sessions;
}

}  // namespace

std::string SessionCatalog::folder_of(std::string_view cwd) const {
  return folder_ + "/" + fingerprint(cwd);
}

std::string SessionCatalog::path_for(std::string_view cwd, std::string_view id) const {
  return fmt::format("{}/{}{}", folder_of(cwd), id, extension);
}

std::vector<ListedSession> SessionCatalog::of_project(std::string_view cwd) const {
  std::vector<ListedSession> found;
  collect(folder_of(cwd), found);
  return newest_first(std::move(found));
}

std::vector<ListedSession> SessionCatalog::all() const {
  std::vector<ListedSession> found;
  for (const std::string& project : os::names_in(folder_)) collect(folder_ + "/" + project, found);
  return newest_first(std::move(found));
}

Result<ListedSession> SessionCatalog::find(std::string_view id) const {
  const std::string start = lower(trim(id));
  auto found = all();
  std::erase_if(
      found, [&](const ListedSession& one) { return start.empty() || !one.id.starts_with(start); });
  if (found.size() == 1) return found.front();
  return misuse(found.empty()
                    ? fmt::format("no session has the id `{}`", id)
                    : fmt::format("{} sessions have an id that starts with `{}`", found.size(), id),
                "`rein sessions --all` lists them.");
}

Result<ListedSession> SessionCatalog::latest(std::string_view cwd) const {
  // Skip files in which a crash left an incomplete header.
  for (ListedSession& session : of_project(cwd))
    if (os::read_range(session.path, 0, 16 * limits::kib).value_or("\n").contains('\n'))
      return session;
  return misuse(fmt::format("there is no session in {}", cwd),
                "`rein sessions --all` lists those of other folders.");
}

SessionPreview preview_session(const std::string& path) {
  SessionPreview found;
  // The first prompt's line is usually short, but with an image it may be megabytes long.
  for (std::size_t size = 16 * limits::kib; size <= 64 * limits::mib; size *= 16) {
    const std::string start = os::read_range(path, 0, size).value_or("");
    if (const auto header = parse_transcript(start.substr(0, start.find('\n') + 1), path))
      found.cwd = header->header.cwd;
    for (const std::string_view line : split_lines(start)) {
      const json::Value value = json::parse(line).value_or(nullptr);
      const json::View entry(value);
      if (entry["type"].text() != "user" || entry["origin"].text() != "person") continue;
      found.first_prompt =
          utf8::head(entry["text"].text(), std::min<std::size_t>(entry["typed"].count(200), 200));
      return found;
    }
    if (start.size() < size) break;
  }
  return found;
}

}  // namespace rein::storage
