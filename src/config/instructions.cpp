#include "config/instructions.hpp"

#include <algorithm>

#include "api/workspace.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::config {
namespace {

/// Finds `stem`.md in `folder`, trying the usual capitalisations. Returns an empty path if missing.
std::string find(const std::string& folder, std::string_view stem) {
  const std::string small = lower(stem);
  for (const std::string& name : {fmt::format("{}.md", stem), fmt::format("{}.MD", stem),
                                  small + ".md", fmt::format("{}{}.md", stem[0], small.substr(1))})
    if (std::string path = fmt::format("{}/{}", folder, name); os::exists(path)) return path;
  return {};
}

Result<std::string> read_text(const std::string& path, std::vector<std::string>& warnings) {
  // UTF-16 takes up to twice the bytes.
  const std::string bytes = REIN_TRY(os::read_range(path, 0, (2 * limits::instructions_file) + 4));
  std::string text = REIN_TRY(clean_text(bytes));
  if (text.size() <= limits::instructions_file) return text;
  warnings.push_back(fmt::format("{} is cut at the limit of 64 KiB", path));
  return cut_end(text, limits::instructions_file, "\n[cut at 64 KiB]");
}

void add(Instructions& found, const std::string& path) {
  const auto text = read_text(path, found.warnings);
  if (!text)
    found.warnings.push_back(fmt::format("{} is skipped: {}", path, text.error().text()));
  else if (!trim(*text).empty())
    found.files.push_back({path, std::string(trim(*text))});
}

}  // namespace

Instructions load_instructions(const Folders& folders, const std::string& cwd) {
  Instructions found;
  const std::string own = find(folders.config, "AGENTS");
  if (!own.empty()) add(found, own);

  const std::string root = repository_root(cwd);
  std::vector<std::string> chain{cwd};
  while (chain.back() != root) chain.push_back(os::parent_of(chain.back()));
  std::ranges::reverse(chain);
  for (const std::string& folder : chain) {
    std::string path = find(folder, "AGENTS");
    if (path.empty()) path = find(folder, "CLAUDE");
    if (path.empty() || path == own) continue;
    // A symlink in a cloned repository must not leak a private file to the model's server.
    if (is_within(os::resolve(path, "/").value_or(""), root))
      add(found, path);
    else
      found.warnings.push_back(fmt::format("{} is skipped: it links out of the project", path));
  }
  return found;
}

}  // namespace rein::config
