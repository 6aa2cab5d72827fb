#include "config/setup_files.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>

#include "api/workspace.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"

namespace rein::config {

Names names(FileUse /*use*/) {
  static constexpr std::array<std::string_view, 3> words{"used", "partly used", "skipped"};
  return words;
}

void FileReport::use(const std::string& path, std::string as,
                     const std::vector<std::string>& gaps) {
  if (!gaps.empty()) as += "; " + join(gaps, "; ");
  found.push_back({path, gaps.empty() ? FileUse::used : FileUse::partly_used, std::move(as)});
}

void FileReport::skip(const std::string& path, std::string why) {
  found.push_back({path, FileUse::skipped, std::move(why)});
}

void FileReport::refuse(const std::string& path, const std::string& why) {
  skip(path, why);
  warnings.push_back(fmt::format("{} is skipped: {}", path, why));
}

SetupReader::SetupReader(std::string cwd, Hides hides)
    : cwd_(std::move(cwd)), root_(repository_root(cwd_)), hides_(std::move(hides)) {}

std::vector<std::string> SetupReader::chain() const {
  std::vector<std::string> folders{cwd_};
  while (folders.back() != root_) folders.push_back(os::parent_of(folders.back()));
  std::ranges::reverse(folders);
  return folders;
}

std::vector<SetupFolder> SetupReader::in_project(
    std::initializer_list<std::string_view> names) const {
  const std::string home = os::resolve(os::home_folder(), "/").value_or("");
  std::vector<std::string> bases = chain();
  std::ranges::reverse(bases);
  std::vector<SetupFolder> folders;
  for (const std::string& base : bases)
    for (const std::string_view name : names)
      if (base != home || name.starts_with(".rein"))
        folders.push_back({fmt::format("{}/{}", base, name), base != home});
  return folders;
}

Result<std::string> SetupReader::locate(const std::string& path, bool of_project,
                                        bool is_extra) const {
  std::string real = REIN_TRY(os::resolve(path, "/"));
  if (of_project && !is_within(real, root_))
    return fail(is_within(path, root_) ? "it links out of the project"
                                       : "it is outside the project");
  if ((is_extra || real != path) && hides_(real)) return fail("it is hidden from the model");
  return real;
}

Result<std::string> SetupReader::read(const std::string& path, bool of_project) const {
  const std::string real = REIN_TRY(locate(path, of_project));
  if (os::size_of(real) > limits::agent_file) return fail("it is larger than the limit of 1 MiB");
  return read_text_start(real, limits::agent_file);
}

std::vector<std::string> SetupReader::markdown_in(const SetupFolder& folder,
                                                  FileReport& report) const {
  constexpr std::size_t most_entries = 5000;
  std::vector<std::string> files;
  if (!os::is_folder(folder.path)) return files;
  std::vector<std::string> waiting{""};
  std::set<std::string> visited;
  std::size_t entries = 0;
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const std::string below = waiting[next];
    const std::string path = folder.path + below;
    const std::string real = os::resolve(path, "/").value_or("");
    if (folder.of_project && !is_within(real, root_)) {
      report.refuse(path, "it links out of the project");
      continue;
    }
    if (!visited.insert(real).second) continue;
    for (const std::string& name : os::names_in(path)) {
      if (++entries > most_entries) {
        report.refuse(path,
                      fmt::format("{} is over the limit of {} files", folder.path, most_entries));
        return files;
      }
      if (name.starts_with('.') || name == "node_modules") continue;
      const std::string inner = fmt::format("{}/{}", below, name);
      if (os::is_folder(folder.path + inner))
        waiting.push_back(inner);
      else if (lower(name).ends_with(".md"))
        files.push_back(inner.substr(1));
      else
        report.skip(folder.path + inner, "only files whose names end in .md are read here");
    }
  }
  return files;
}

Result<std::string> read_text_start(const std::string& path, std::size_t size) {
  const os::SafePath place = REIN_TRY(os::SafePath::of(path));
  const os::Fd file = REIN_TRY(place.open(O_RDONLY | O_NONBLOCK));
  std::string text = REIN_TRY(clean_text(REIN_TRY(os::read_range(file, path, 0, size))));
  if (text.contains('\0')) return fail("it is not text", "Save it as UTF-8.");
  return text;
}

bool is_usable_name(const std::string& name) {
  static const RE2 usable(R"([\pL\pN][\pL\pN_.:-]*)");
  return name.size() <= 128 && RE2::FullMatch(name, usable);
}

Result<std::string> name_from(std::string text) {
  if (is_usable_name(text)) return text;
  const std::string given = excerpt(text, 70);
  RE2::GlobalReplace(&text, R"(^[^\pL\pN]+|[^\pL\pN]+$)", "");
  RE2::GlobalReplace(&text, R"([^\pL\pN_.:-]+)", "-");
  if (is_usable_name(text)) return text;
  return fail(fmt::format("`{}` is no name", given), "Use up to 128 letters, digits and hyphens.");
}

}  // namespace rein::config
