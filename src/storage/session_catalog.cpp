#include "storage/session_catalog.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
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
  const std::string start = os::read_range(path, 0, 16 * limits::kib).value_or("");
  SessionPreview found;
  if (const auto header = parse_transcript(start.substr(0, start.find('\n') + 1), path))
    found.cwd = header->header.cwd;
  // The first prompt's line may be megabytes long, so only the start of its text is taken.
  static const RE2 prompt(
      R"re("type":"user","origin":"person","text":"((?:[^"\\]|\\[^u]|\\u....){0,200}))re");
  if (std::string text; RE2::PartialMatch(start, prompt, &text))
    found.first_prompt = json::View(json::parse('"' + text + '"').value_or(nullptr)).string();
  static const RE2 typed(R"re("origin":"person","text":"(?:[^"\\]|\\.)*"(?:,"typed":(\d+))?)re");
  if (std::size_t size = 0;
      RE2::PartialMatch(start, typed, &size) && size < found.first_prompt.size())
    found.first_prompt.resize(size);
  return found;
}

}  // namespace rein::storage
