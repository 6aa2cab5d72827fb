#include "config/subagent_files.hpp"

#include <re2/re2.h>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/project_config.hpp"

namespace rein::config {

std::vector<NamedAgent> find_named_agents(const Folders& folders, const std::string& cwd,
                                          const ProviderNames& provider_names) {
  std::vector<NamedAgent> all;
  // The user's agents come first. Project agents need no trust, so they must not be able to replace
  // a user's agent and lift its limits.
  for (const std::string& folder :
       {folders.config + "/agents", cwd + "/.rein/agents", repository_root(cwd) + "/.rein/agents"})
    for (const std::string& file : os::names_in(folder)) {
      std::string name;
      if (!RE2::FullMatch(file, R"(([\pL\pN][\pL\pN_.-]*)\.(?i:ya?ml))", &name) ||
          std::ranges::count(all, name, &NamedAgent::name) > 0)
        continue;
      const std::string path = fmt::format("{}/{}", folder, file);
      all.push_back({name, path, read_agent_file(path, provider_names)});
    }
  return all;
}

Result<NarrowedSettings> narrow(const Settings& parent, const NamedAgent& agent) {
  const AgentFile file = REIN_TRY(agent.file);
  const Settings& wanted = file.settings;
  Settings kept = parent.tightening(wanted);
  if (!wanted.hooks.empty() || !kept.sandbox.to_json().empty())
    return misuse(
        agent.path + ": a subagent shares its parent's hooks and sandbox, and cannot have its own",
        "Move them to the agent file of the session.");
  // Ignore a model name with a space, because it could also select another provider.
  NarrowedSettings narrowed{
      parent, kept.rules, wanted.model.model.contains(' ') ? "" : wanted.model.model, wanted.mode};
  if (wanted.not_yolo && !wanted.mode) narrowed.mode = Mode::auto_;
  for (const std::string& key : file.keys)
    if (!is_honoured(key, kept) && !is_among(key, "description system") &&
        (key != "model" || narrowed.model.empty()))
      narrowed.ignored.push_back(key);
  kept.system = wanted.system;
  narrowed.settings.overlay(kept);
  return narrowed;
}

}  // namespace rein::config
