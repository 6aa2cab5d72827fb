#include "base/os/environment.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "base/fetched_keys.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::os {
namespace {

/// An editor may open a session, which removes its keys from the environment, while others run.
std::recursive_mutex guard;

std::string_view name_in(std::string_view entry) { return entry.substr(0, entry.find('=')); }

std::vector<char*> entries() {
  std::vector<char*> all;
  for (char** entry = environ; *entry != nullptr; ++entry) all.push_back(*entry);
  return all;
}

}  // namespace

std::string env(std::string_view name) {
  const std::scoped_lock lock(guard);
  const char* value = std::getenv(std::string(name).c_str());
  return value != nullptr ? value : "";
}

std::vector<std::string> environment_with(std::span<const std::string> changes) {
  const std::scoped_lock lock(guard);
  std::vector<std::string> all(changes.begin(), changes.end());
  std::erase_if(all, [](const std::string& change) { return !change.contains('='); });
  for (const char* entry : entries())
    if (std::ranges::find(changes, name_in(entry), name_in) == changes.end())
      all.emplace_back(entry);
  return all;
}

Secrets take_secrets(std::span<const std::string> names) {
  const std::scoped_lock lock(guard);
  static Secrets secrets;
  for (const std::string& name : names) {
    // A key pasted from a Windows file ends in CR.
    const std::string value(trim(env(name)));
    if (!value.empty()) secrets.add(name, value);
  }
  for (char* entry : entries()) {
    const std::string name(name_in(entry));
    const bool named = std::ranges::find(names, name) != names.end();
    const std::string_view value = std::string_view(entry).substr(name.size());
    // A variable such as AZURE_CLIENT_SECRET is read again for each new token, so it must stay.
    const bool copy =
        !is_among(name, "PATH HOME") && secrets.appear_in(value) && !holds_fetched_key(value);
    if (!named && !copy) continue;
    unsetenv(name.c_str());
    explicit_bzero(entry, std::strlen(entry));
  }
  return secrets;
}

std::optional<std::string> find_program(std::string_view name) {
  const std::string path = env("PATH");
  for (const std::string_view folder :
       split(path.empty() ? "/usr/bin:/bin" : std::string_view(path), ':')) {
    // A relative entry would let the project supply the program.
    if (!folder.starts_with('/')) continue;
    std::string candidate = fmt::format("{}/{}", folder, name);
    if (access(candidate.c_str(), X_OK) == 0 && !is_folder(candidate)) return candidate;
  }
  return std::nullopt;
}

std::string home_folder() {
  if (std::string home = env("HOME"); !home.empty()) return home;
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_dir : "/";
}

std::string expand_home(std::string_view path) {
  if (path == "~" || path.starts_with("~/")) return home_folder().append(path.substr(1));
  return std::string(path);
}

std::string shorten_home(std::string_view path) {
  const std::string home = home_folder();
  const bool below = home.size() > 1 && (path == home || path.starts_with(home + "/"));
  return below ? fmt::format("~{}", path.substr(home.size())) : std::string(path);
}

std::string expand_xdg(std::string_view path) {
  for (const auto& [usual, name] :
       {std::pair<std::string_view, const char*>("~/.config/", "XDG_CONFIG_HOME"),
        {"~/.cache/", "XDG_CACHE_HOME"},
        {"~/.local/share/", "XDG_DATA_HOME"}})
    if (std::string base = env(name); path.starts_with(usual) && base.starts_with('/'))
      return base.append(path.substr(usual.size() - 1));
  return expand_home(path);
}

}  // namespace rein::os
