#include "config/trust.hpp"

#include <algorithm>

#include "api/workspace.hpp"
#include "base/diff.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/utf8.hpp"
#include "config/extension_manifest.hpp"
#include "config/project_config.hpp"

namespace rein::config {
namespace {

/// Each project has its own record file, so rein processes in two projects never write the same
/// one.
std::string record_path(const Folders& folders, const char* kind, const std::string& key) {
  return fmt::format("{}/{}/{}.json", folders.state, kind, sha256(key));
}

/// Returns JSON null if the record does not exist.
Result<json::Value> read_record(const std::string& path) {
  if (!os::exists(path)) return nullptr;
  json::Value record = json::parse(REIN_TRY(os::read_file(path))).value_or(nullptr);
  if (json::View(record)["version"].count() == 1) return record;
  return fail(fmt::format("{} is damaged, or from a newer rein", path), "Repair or remove it.");
}

Result<> write_record(const std::string& path, json::Object record) {
  record["version"] = 1;
  return os::save_record(path, record);
}

/// A sandbox may hold the place of a missing file with a folder.
bool is_absent(const std::string& file) { return !os::exists(file) || os::is_folder(file); }

Result<std::string> hash_of(const std::string& file) {
  if (is_absent(file)) return "absent";
  return sha256(REIN_TRY(os::read_range(file, 0, SIZE_MAX)));
}

/// Returns the text to store for showing a diff later, or nullopt for a binary or large file.
std::optional<std::string> text_of(const std::string& file) {
  if (is_absent(file)) return "";
  auto bytes = os::read_file(file, 64 * limits::kib);
  return bytes && !bytes->contains('\0') ? std::optional(utf8::repair(*bytes)) : std::nullopt;
}

/// Lists the paths of the settings, MCP servers and extensions that apply in `cwd`, or would if
/// they existed. Files shadowed by a nearer one belong to an outer project and are left out.
std::vector<std::string> places_of_settings(const std::string& cwd) {
  std::vector<std::string> places;
  const std::string root = repository_root(cwd);
  bool has_agent = false;
  bool has_claude = false;
  bool has_servers = false;
  for (std::string folder = cwd;; folder = os::parent_of(folder)) {
    const auto add = [&](std::initializer_list<const char*> names) {
      bool found = false;
      for (const char* name : names) {
        const std::string& path = places.emplace_back(folder + name);
        found = found || (os::exists(path) && !os::is_folder(path));
      }
      return found;
    };
    has_claude = has_agent || has_claude ||
                 (add({"/.claude/settings.json", "/.claude/settings.local.json"}) &&
                  has_claude_hooks_in(folder));
    has_agent = has_agent || add({"/.rein/agent.yaml", "/.rein/agent.yml"});
    has_servers = has_servers || add({"/.mcp.json"});
    if (folder == root) break;
  }
  for (const std::string& folder : project_extension_folders(cwd)) {
    places.push_back(folder);
    for (const std::string& name : os::names_in(folder))
      if (auto linked = os::resolve(name, folder)) places.push_back(std::move(*linked));
  }
  return places;
}

struct StoredTrust {
  std::string path;
  std::string file;  ///< The file that the record is named after.
  json::Value record;
};

/// Returns the records of the settings, MCP servers and extensions that apply in `cwd`.
std::vector<StoredTrust> records_for(const Folders& folders, const std::string& cwd) {
  std::vector<StoredTrust> found;
  const std::vector<std::string> names = os::names_in(folders.state + "/trust");
  if (names.empty()) return found;
  const std::vector<std::string> places = places_of_settings(cwd);
  const auto applies = [&](std::string_view file) {
    return std::ranges::any_of(places, [&](const auto& place) { return is_within(file, place); });
  };
  for (const std::string& name : names) {
    const std::string path = fmt::format("{}/trust/{}", folders.state, name);
    const json::Value record = read_record(path).value_or(nullptr);
    // Match only the file that the record is named after. Another project may share the others.
    for (const auto& [file, hash] : json::View(record)["files"].members())
      if ((applies(file) || applies(json::View(record)["entry"].text())) &&
          path == record_path(folders, "trust", file))
        found.push_back({path, file, record});
  }
  return found;
}

/// Compares a record with `files`, and with the files that only the record names.
Trust compare(json::View record, std::vector<std::string> files) {
  const json::View known = record["files"];
  for (const auto& [file, hash] : known.members())
    if (std::ranges::count(files, std::string_view(file)) == 0) files.emplace_back(file);
  Trust trust{.holds = true};
  for (const std::string& file : files) {
    if (hash_of(file) == known[file].string()) continue;
    if (std::exchange(trust.holds, false)) trust.changed = file;
    const json::View old = record["texts"][file];
    const auto now = text_of(file);
    const char* what = is_absent(file) ? "has been removed" : "has changed";
    trust.changes +=
        fmt::format("{} {} since you trusted this project", file, known[file] ? what : "is new");
    trust.changes += now && (old || !known[file]) ? ":\n" + unified_diff(old.text(), *now) : ".\n";
  }
  return trust;
}

}  // namespace

Trust check_trust(const Folders& folders, const std::vector<std::string>& files) {
  // Look under every file: a newly added agent file comes first in `files`, but the record is still
  // named after another file.
  json::Value record;
  for (const std::string& file : files)
    if (record.is_null())
      record = read_record(record_path(folders, "trust", file)).value_or(nullptr);
  return json::View(record)["files"] ? compare(record, files) : Trust();
}

std::vector<OutdatedTrust> outdated_trust(const Folders& folders, const std::string& cwd,
                                          const std::vector<std::string>& settings) {
  std::vector<OutdatedTrust> all;
  for (const StoredTrust& stored : records_for(folders, cwd)) {
    const json::View record(stored.record);
    OutdatedTrust one{stored.file, record["entry"].string()};
    if (!one.entry.empty()) {
      one.changes = compare(record, {}).changes;
      if (one.changes.empty() && os::resolve(one.entry, "/") != os::parent_of(one.file))
        one.changes = fmt::format("{} no longer leads to {}, which you trusted.\n", one.entry,
                                  os::parent_of(one.file));
    } else if (!one.file.ends_with("/.mcp.json") && !one.file.ends_with(manifest_name)) {
      one.changes = compare(record, settings).changes;
    }
    if (one.changes.empty()) continue;
    for (const auto& [file, hash] : record["files"].members()) {
      const json::View text = record["texts"][file];
      one.texts[file] = text ? std::optional(text.string()) : std::nullopt;
    }
    all.push_back(std::move(one));
  }
  return all;
}

Result<> renew(const Folders& folders, const LapsedTrust& lapsed) {
  // A record is kept for each, so that rein asks again if its guards come back.
  for (const std::string& file : lapsed.former) REIN_TRY(trust(folders, {file}));
  return lapsed.files.empty() ? Result<>() : trust(folders, lapsed.files, lapsed.entry);
}

Result<> extend_trust(const Folders& folders, const std::string& from, const std::string& to) {
  for (const std::string& name : os::names_in(folders.state + "/grants")) {
    const json::Value record =
        read_record(fmt::format("{}/grants/{}", folders.state, name)).value_or(nullptr);
    if (const std::string file = json::View(record)["file"].string(); is_within(file, from))
      if (const std::string copy = to + file.substr(from.size()); os::exists(copy))
        REIN_TRY(trust_grants(folders, copy, json::View(record)["digest"].string()));
  }
  for (const std::string& name : os::names_in(folders.state + "/trust")) {
    const std::string path = fmt::format("{}/trust/{}", folders.state, name);
    const json::Value record = read_record(path).value_or(nullptr);
    const auto moved = [&](std::string_view file) {
      return is_within(file, from) ? to + std::string(file.substr(from.size())) : std::string(file);
    };
    json::Object copy;
    for (const char* key : {"files", "texts"}) {
      json::Object& part = copy[key].emplace_object();
      for (const auto& [file, value] : json::View(record)[key].members()) part[moved(file)] = value;
    }
    json::set_if(copy, "entry", moved(json::View(record)["entry"].text()));
    for (const auto& [file, hash] : json::View(record)["files"].members())
      if (is_within(file, from) && path == record_path(folders, "trust", file) &&
          os::exists(moved(file)))
        REIN_TRY(write_record(record_path(folders, "trust", moved(file)), copy));
  }
  return {};
}

Result<> trust(const Folders& folders, const std::vector<std::string>& files,
               const std::string& entry) {
  json::Object hashes;
  json::Object texts;
  for (const std::string& file : files) {
    hashes[file] = REIN_TRY(hash_of(file));
    if (const auto text = text_of(file)) texts[file] = *text;
  }
  json::Object record{{"files", std::move(hashes)}, {"texts", std::move(texts)}};
  json::set_if(record, "entry", entry);
  return write_record(record_path(folders, "trust", files.front()), std::move(record));
}

Result<> trust_grants(const Folders& folders, const std::string& file, const std::string& digest) {
  return write_record(record_path(folders, "grants", file), {{"file", file}, {"digest", digest}});
}

bool trusts_grants(const Folders& folders, const std::string& file, const std::string& digest) {
  const json::Value record = read_record(record_path(folders, "grants", file)).value_or(nullptr);
  return json::View(record)["digest"].text() == digest;
}

Result<> distrust(const Folders& folders, const std::string& cwd) {
  const std::string root = repository_root(cwd);
  for (std::string folder = cwd;; folder = os::parent_of(folder)) {
    for (const char* name : {"/.claude/settings.json", "/.claude/settings.local.json"})
      REIN_TRY(os::remove_all(record_path(folders, "grants", folder + name)));
    if (folder == root) break;
  }
  for (const StoredTrust& stored : records_for(folders, cwd)) REIN_TRY(os::remove_all(stored.path));
  return {};
}

Result<std::vector<std::string>> saved_approvals(const Folders& folders, const std::string& cwd) {
  const json::Value record = REIN_TRY(read_record(record_path(folders, "approvals", cwd)));
  std::vector<std::string> rules;
  for (const json::View rule : json::View(record)["allow"].items()) rules.push_back(rule.string());
  return rules;
}

Result<> save_approvals(const Folders& folders, const std::string& cwd,
                        const std::vector<std::string>& rules) {
  std::vector<std::string> all = REIN_TRY(saved_approvals(folders, cwd));
  for (const std::string& rule : rules)
    if (std::ranges::count(all, rule) == 0) all.push_back(rule);
  return write_record(record_path(folders, "approvals", cwd),
                      {{"cwd", cwd}, {"allow", json::strings(all)}});
}

Result<> revoke_approval(const Folders& folders, const std::string& cwd, const std::string& rule) {
  std::vector<std::string> all = REIN_TRY(saved_approvals(folders, cwd));
  if (std::erase(all, rule) == 0) return {};
  return write_record(record_path(folders, "approvals", cwd),
                      {{"cwd", cwd}, {"allow", json::strings(all)}});
}

Result<> forget_approvals(const Folders& folders, const std::string& cwd) {
  return os::remove_all(record_path(folders, "approvals", cwd));
}

}  // namespace rein::config
