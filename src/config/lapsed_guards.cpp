#include "config/lapsed_guards.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/os/files.hpp"
#include "config/folders.hpp"

namespace rein::config {
namespace {

json::Value trusted_json(const std::string& text) {
  return json::parse(clean_text(text).value_or("")).value_or(nullptr);
}

/// Whether `old` has hooks, or a restriction that `now` lacks.
bool loses_guard(const AgentFile& old, const AgentFile& now) {
  const Settings restrictions = Settings().tightening(old.settings);
  const Settings remaining = Settings().tightening(now.settings);
  const auto is_dropped = [&](const std::string& key) {
    return is_honoured(key, restrictions) &&
           (!is_honoured(key, remaining) || std::ranges::count(now.keys, key) == 0);
  };
  const auto lacks_any = [&](auto list, auto text) {
    return std::ranges::any_of(restrictions.rules.*list, [&](const auto& rule) {
      return std::ranges::count(remaining.rules.*list, std::invoke(text, rule), text) == 0;
    });
  };
  return !old.settings.hooks.empty() || std::ranges::any_of(old.keys, is_dropped) ||
         lacks_any(&Rules::deny, &Rule::text) || lacks_any(&Rules::ask, &Rule::text) ||
         lacks_any(&Rules::protect, std::identity());
}

/// Claude Code's settings are trusted only if they have hooks, or once their hooks have gone.
bool had_claude_hooks(const OutdatedTrust& old) {
  return std::ranges::any_of(old.texts, [](const auto& item) {
    const auto& [file, text] = item;
    if (!file.ends_with("/.claude/settings.json") &&
        !file.ends_with("/.claude/settings.local.json"))
      return false;
    if (!text) return true;
    const json::Value settings = trusted_json(*text);
    return std::ranges::any_of(json::View(settings)["hooks"].members(), [](const auto& event) {
      return !json::View(event.value()).items().empty();
    });
  });
}

/// Whether an enabled extension has been removed, disabled, broken or replaced.
bool is_lost_extension(const OutdatedTrust& old, const FoundExtensions& extensions) {
  const json::Value manifest = trusted_json(old.texts.at(old.file).value_or(""));
  return json::View(manifest)["enabled"].boolean() != false &&
         std::ranges::none_of(extensions.all, [&](const Manifest& one) {
           return one.entry == old.entry && (one.trusted || (one.lapsed && one.enabled));
         });
}

/// Only the nearest agent file and the nearest hooks in `.claude` apply. If they take the place of
/// trusted guards in a folder further up, this says so; otherwise it returns an empty string.
std::string displaced_guards(const ProjectConfig& project, const ExtensionSearch& search,
                             const ProviderNames& provider_names) {
  const std::string root = repository_root(search.cwd);
  std::string nearer;
  std::string message;
  for (std::string folder = search.cwd; folder != root;) {
    if (project.agent_file == agent_file_in(folder + "/.rein"))
      nearer = project.agent_file;
    else if (project.has_claude_hooks() && project.claude_root == folder)
      nearer = folder + "/.claude";
    folder = os::parent_of(folder);
    if (nearer.empty() ||
        !(os::exists(agent_file_in(folder + "/.rein")) || has_claude_hooks_in(folder)))
      continue;
    const Result<ProjectConfig> outer = read_project(folder, provider_names);
    if (!outer) continue;
    // The outermost folder is named, since a nearer one may only share its trust.
    const Trust trust = check_trust(search.folders, outer->files);
    if ((trust.holds || !trust.changed.empty()) &&
        (outer->has_claude_hooks() || loses_guard(outer->agent, project.agent)))
      message = fmt::format(
          "{0} takes the place of settings whose guards you trusted in {1}.\n"
          "To end that trust, run `rein trust --revoke` in {1}.\n",
          nearer, folder);
  }
  return message;
}

}  // namespace

LapsedGuards find_lapsed_guards(const ProjectConfig& project, const ExtensionSearch& search,
                                const FoundExtensions& extensions,
                                const ProviderNames& provider_names) {
  LapsedGuards lapsed{.all = extensions.lapsed};
  if (search.trust_project) return lapsed;
  const Trust trust = check_trust(search.folders, project.files);
  LapsedTrust settings{.files = project.files};
  if (!project.agent.settings.hooks.empty() || project.has_claude_hooks())
    settings.changes = trust.changes;
  for (const OutdatedTrust& old : outdated_trust(search.folders, search.cwd, project.files)) {
    if (!old.entry.empty()) {
      if (search.discover && is_lost_extension(old, extensions))
        lapsed.all.push_back({.changes = old.changes, .former = {old.file}});
      continue;
    }
    // A later record has taken the place of this one.
    if (trust.holds && std::ranges::count(project.files, old.file) > 0) continue;
    bool is_lost = had_claude_hooks(old);
    if (!old.file.ends_with(".json")) {
      const std::optional<std::string>& text = old.texts.at(old.file);
      const Result<AgentFile> file =
          text ? parse_agent_file(*text, old.file, os::parent_of(old.file), provider_names)
               : fail("the trusted text is not known");
      is_lost = is_lost || !file || loses_guard(*file, project.agent);
      if (file) lapsed.trusted = *file;
    }
    if (!is_lost) continue;
    if (settings.changes.empty()) settings.changes = old.changes;
    if (project.files.empty() || project.files.front() != old.file)
      settings.former.push_back(old.file);
  }
  if (!trust.holds) settings.changes += displaced_guards(project, search, provider_names);
  if (settings.changes.empty())
    lapsed.trusted.reset();
  else
    lapsed.all.insert(lapsed.all.begin(), std::move(settings));
  return lapsed;
}

}  // namespace rein::config
