#include "session/agent_setup.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/claude_agents.hpp"
#include "policy/env_files.hpp"
#include "policy/rule_set.hpp"
#include "policy/secret_values.hpp"
#include "session/provider_names.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/sandbox/credentials.hpp"

namespace rein::session {
namespace {

/// The sandbox hides these for their keys and histories, but they also hold instructions.
constexpr std::string_view agents_homes = "~/.claude ~/.codex ~/.gemini ~/.pi";

/// Returns the folder of another agent that holds `path`, or an empty string.
std::string agents_home_of(const std::string& path) {
  for (const std::string_view spelled : split(agents_homes, ' '))
    if (std::string home = resolved(os::expand_home(spelled));
        path != home && is_within(path, home))
      return home;
  return {};
}

/// Tells what the sandbox and the rules hide, without starting the sandbox.
class HiddenFiles {
 public:
  explicit HiddenFiles(const ProjectContext& context)
      : host_(workspace::make_host({.root = context.cwd})),
        denied_(context.loaded.settings.rules.deny, *host_),
        asked_(context.loaded.settings.rules.ask, *host_),
        stores_{"/proc", "/sys", "/dev", resolved(context.folders.state),
                resolved(context.folders.cache)} {
    for (const std::string_view store : split(sandbox::credential_stores, ' '))
      stores_.insert({resolved(os::expand_home(store)), resolved(os::expand_xdg(store))});
    for (const std::string_view name : split(sandbox::credential_locations, ' ')) {
      const std::string value = os::env(name);
      for (const std::string_view path : split(value, ':'))
        if (path.starts_with('/')) stores_.insert(resolved(std::string(path)));
    }
    std::erase_if(stores_, [&](const std::string& store) { return is_within(context.cwd, store); });
  }

  [[nodiscard]] bool has(const std::string& path) const {
    const std::string name = lower(path.substr(path.rfind('/') + 1));
    const bool is_prose = name.ends_with(".md") || name.ends_with("rules");
    if (denied_.covers_reading(path) || asked_.covers_reading(path) || path.contains("/.git/") ||
        (!is_prose && (name.starts_with('.') || policy::is_env_file(path))))
      return true;
    const std::string open = is_prose ? agents_home_of(path) : "";
    return std::ranges::any_of(
        stores_, [&](const std::string& store) { return store != open && is_within(path, store); });
  }

 private:
  std::unique_ptr<Workspace> host_;
  policy::Restrictions denied_;
  policy::Restrictions asked_;
  std::set<std::string> stores_;
};

/// Returns the paths that a call has worked on, as the workspace names them.
std::vector<std::string> paths_of_call(const ToolCall& call, const Effect& effect,
                                       Workspace& workspace) {
  constexpr std::size_t most_paths = 24;
  if (effect.kind == Effect::Kind::read || effect.kind == Effect::Kind::write)
    return {effect.subject};
  if (effect.kind != Effect::Kind::execute) return {};
  const bool has_moved = effect.shell && !effect.shell->folder.empty();
  const std::string& folder = has_moved ? effect.shell->folder : workspace.root();
  std::vector<std::string> paths;
  if (!workspace.is_remote()) {
    const json::Value arguments;
    const std::string prompt;
    const policy::Footprint print =
        policy::footprint_of({call, arguments, effect, Mode::auto_, prompt, {}}, workspace);
    paths = print.reads;
    paths.insert(paths.end(), print.writes.begin(), print.writes.end());
    std::ranges::sort(paths);
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    // A command such as `wc -l */*` passes over folders, and works in none.
    if (paths.size() > most_paths) paths.clear();
    for (const shell::Command& command : print.unwrapped.commands)
      if (command.words.size() == 2 && is_among(command.words[0].text, "cd pushd"))
        paths.push_back(os::resolve(command.words[1].text, folder).value_or(""));
  }
  paths.push_back(folder);
  return paths;
}

}  // namespace

config::SetupReader setup_reader(const ProjectContext& context) {
  // Most sessions have no import and no link, and so never need the list.
  return {context.cwd, [&context, hidden = std::make_shared<std::optional<HiddenFiles>>()](
                           const std::string& path) {
            if (!*hidden) hidden->emplace(context);
            return (*hidden)->has(path);
          }};
}

config::FileReport load_named_agents(const ProjectContext& context,
                                     std::vector<config::NamedAgent>& into) {
  into = config::find_named_agents(context.folders, context.cwd, provider_names());
  return config::add_claude_agents(into, setup_reader(context), context.loaded.settings);
}

decltype(agent::Knowledge::instructions_for) folder_instructions(const SharedServices& services) {
  struct Warned {
    std::mutex mutex;
    std::set<std::string> warnings;
  };
  return [&services, warned = std::make_shared<Warned>()](
             const ToolCall& call, const Effect& effect, Workspace& workspace) {
    const ProjectContext& context = services.context;
    std::vector<std::string> paths = paths_of_call(call, effect, workspace);
    // A worktree or a remote copy has the project's instructions.
    for (std::string& path : paths)
      if (is_within(path, workspace.root())) path.replace(0, workspace.root().size(), context.cwd);
    config::Instructions found =
        config::instructions_for(paths, services.instructions, setup_reader(context));
    agent::FolderInstructions result;
    for (config::Instructions::File& file : found.files)
      result.files.push_back({.key = std::move(file.path), .detail = std::move(file.text)});
    const std::scoped_lock lock(warned->mutex);
    for (const std::string& warning : found.warnings)
      if (warned->warnings.insert(warning).second) result.warnings.push_back(warning);
    return result;
  };
}

void show_skill_folders(sandbox::LayoutRequest& paths, std::span<const Skill> skills) {
  constexpr std::size_t most_mounts = 100;
  if (!paths.sees_host) return;
  std::set<std::string> folders;
  for (const Skill& skill : skills) {
    paths.needed.push_back(skill.folder);
    const std::string home = agents_home_of(skill.folder);
    const auto opens_it = [&](const std::string& folder) {
      return is_within(folder, home) && is_within(skill.folder, folder);
    };
    if (home.empty() || std::ranges::any_of(paths.writable, opens_it)) continue;
    const bool shares_mount =
        skills.size() > most_mounts && is_within(skill.folder, home + "/skills");
    folders.insert(shares_mount ? home + "/skills" : skill.folder);
  }
  for (const std::string& folder : folders) {
    paths.readable.push_back(folder);
    std::ranges::move(policy::find_env_files(folder, {.most_folders = 20 * skills.size()}),
                      std::back_inserter(paths.secret));
  }
}

std::vector<config::Rule> skill_folder_rules(std::span<const Skill> skills,
                                             const std::string& cwd) {
  const std::string home = resolved(os::home_folder());
  std::vector<config::Rule> rules;
  for (const Skill& skill : skills)
    if (!is_within(skill.folder, cwd) && !is_within(cwd, skill.folder) &&
        !is_within(home, skill.folder) && !is_among(os::shorten_home(skill.folder), agents_homes))
      rules.push_back({.text = fmt::format("read({})", skill.folder),
                       .tool = "read",
                       .pattern = policy::PathPattern::escape(skill.folder)});
  return rules;
}

}  // namespace rein::session
