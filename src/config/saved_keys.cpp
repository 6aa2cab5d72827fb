#include "config/saved_keys.hpp"

#include <sys/stat.h>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"

namespace rein::config {
namespace {

constexpr std::size_t keys_version = 1;

}  // namespace

std::string keys_file(const Folders& folders) { return folders.state + "/keys.json"; }

Result<SavedKeys> read_saved_keys(const Folders& folders) {
  const std::string path = keys_file(folders);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return SavedKeys();
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    return fail(fmt::format("{} is open to other users, so its keys are not used", path),
                "Run `chmod 600` on it.");
  const std::string text = REIN_TRY(os::read_file(path, limits::mib));
  const json::Value parsed = json::parse(text).value_or(nullptr);
  const json::View file(parsed);
  if (file["version"].count() > keys_version)
    return fail(fmt::format("{} was written by a newer rein", path), "Upgrade rein.");
  if (file["version"].count() != keys_version || !file["keys"].value().is_object())
    return fail(fmt::format("{} is damaged", path), "Remove it, and give the key again.");
  SavedKeys keys;
  for (const auto& [variable, key] : file["keys"].members())
    keys.emplace(variable, json::View(key).text());
  return keys;
}

Result<> save_key(const Folders& folders, const std::string& variable, const std::string& key) {
  const std::string path = keys_file(folders);
  REIN_TRY(os::make_folders(folders.state, os::private_folder));
  const auto lock = os::lock_file(path, {});
  json::Object keys;
  for (const auto& [name, value] : REIN_TRY(read_saved_keys(folders))) keys[name] = value;
  keys[variable] = key;
  return os::save_record(path, json::Object{{"version", keys_version}, {"keys", keys}});
}

}  // namespace rein::config
