#include "policy/env_files.hpp"

#include <dirent.h>

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "policy/secret_values.hpp"

namespace rein::policy {

std::vector<std::string> find_env_files(const std::string& top, const EnvSearch& search) {
  constexpr std::size_t most_files = 200;
  std::vector<std::string> folders{top};
  std::vector<std::string> found;
  // Use readdir: std::filesystem would take four times as long, and a command waits for this
  // search.
  for (std::size_t next = 0;
       next < folders.size() && found.size() < most_files && !search.stop.stop_requested();
       ++next) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folders[next].c_str()), closedir);
    while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
      const std::string_view name = entry->d_name;
      const auto path = [&] { return folders[next] + "/" + entry->d_name; };
      if (entry->d_type != DT_DIR) {
        if (is_env_file(name)) found.push_back(path());
      } else if (folders.size() < search.most_folders &&
                 !is_among(name, ". .. .git node_modules .venv __pycache__") &&
                 (search.with_hidden_folders || !name.starts_with('.')) &&
                 std::ranges::count(search.skipped, path()) == 0) {
        folders.push_back(path());
      }
    }
  }
  return found;
}

}  // namespace rein::policy
