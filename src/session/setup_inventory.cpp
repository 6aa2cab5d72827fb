#include "session/setup_inventory.hpp"

#include <algorithm>
#include <array>

#include "agent/builtin_commands.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "session/agent_setup.hpp"
#include "session/knowledge_sources.hpp"

namespace rein::session {
namespace {

using config::FileUse;

struct UnreadFiles {
  std::string_view paths;
  std::string_view why;
};

constexpr auto unread_files = std::to_array<UnreadFiles>({
    {"GEMINI.md AGENT.md AGENTS.override.md .cursorrules .cursor/rules .windsurfrules "
     ".windsurf/rules .clinerules .github/copilot-instructions.md .github/instructions "
     "~/.codex/AGENTS.md ~/.gemini/GEMINI.md",
     "rein does not look for these instructions. Import a file in AGENTS.md with @PATH"},
    {".codex/skills .cursor/skills .gemini/skills .github/skills .opencode/skills .pi/skills "
     "~/.codex/skills",
     "rein does not look for skills here. Name the folder in `skillsDir`"},
    {".cursor/commands .gemini/commands .github/prompts .opencode/command .opencode/commands "
     "~/.codex/prompts",
     "rein does not look for commands here. Put them in .rein/prompts, as Markdown"},
    {".github/agents .opencode/agent .opencode/agents",
     "rein does not look for subagents here. Put them in .rein/agents, as agent files"},
    {".cursor/mcp.json .vscode/mcp.json ~/.claude.json",
     "rein does not read MCP servers here. Add them with `rein mcp add`"},
    {".codex/config.toml .gemini/settings.json opencode.json opencode.jsonc .aider.conf.yml "
     "~/.codex/config.toml ~/.gemini/settings.json",
     "rein does not read these settings"},
    {".claude/output-styles ~/.claude/output-styles", "rein has no output styles. Set `system`"},
    {".claude-plugin ~/.claude/plugins", "rein does not load Claude Code's plug-ins"},
});

class Inventory {
 public:
  explicit Inventory(const ProjectContext& context)
      : context_(context), settings_(context.loaded.settings), reader_(setup_reader(context)) {}

  std::vector<config::FoundFile> take() {
    add_instructions();
    add_skills_and_commands();
    std::vector<config::NamedAgent> agents;
    const bool has_agents = settings_.agents ? settings_.agents->most > 0 : settings_.is_general();
    add(load_named_agents(context_, agents), has_agents ? "" : "the settings turn subagents off");
    add_settings();
    add_unread();
    std::ranges::stable_sort(all_.found, {}, &config::FoundFile::path);
    const auto repeated = std::ranges::unique(all_.found, {}, &config::FoundFile::path);
    all_.found.erase(repeated.begin(), repeated.end());
    return std::move(all_.found);
  }

 private:
  /// If `off` is not empty, it says why none of the files is used.
  void add(const config::FileReport& report, std::string_view off = {}) {
    for (const config::FoundFile& file : report.found)
      if (off.empty())
        all_.found.push_back(file);
      else
        all_.skip(file.path, std::string(off));
  }

  /// Lists the folders below the working folder, breadth first.
  [[nodiscard]] std::vector<std::string> subfolders() const {
    constexpr std::size_t most_folders = 5000;
    std::vector<std::string> folders{context_.cwd};
    for (std::size_t next = 0; next < folders.size() && folders.size() < most_folders; ++next)
      for (const std::string& name : os::names_in(folders[next]))
        if (std::string path = fmt::format("{}/{}", folders[next], name);
            !config::is_foreign_folder(name) && os::is_folder(path) && !os::link_target(path))
          folders.push_back(std::move(path));
    folders.erase(folders.begin());
    return folders;
  }

  void add_instructions() {
    const std::string_view off =
        settings_.agents_md == false ? "`agentsMd.enabled` is false" : std::string_view();
    const config::Instructions at_start = config::load_instructions(context_.folders, reader_);
    add(at_start, off);
    const std::vector<std::string> folders = subfolders();
    add(config::instructions_for(folders, at_start, reader_), off);
    for (const std::string& folder : folders)
      for (const std::string_view name :
           split("skills commands agents settings.json settings.local.json", ' '))
        if (const std::string path = fmt::format("{}/.claude/{}", folder, name); os::exists(path))
          all_.skip(path, "it applies only if rein starts in its folder");
  }

  void add_skills_and_commands() {
    const bool has_skills =
        settings_.skills_dir ? !settings_.skills_dir->empty() : settings_.is_general();
    const config::Skills skills =
        has_skills ? skills_of(context_) : config::load_skills(context_.folders, reader_, {}, {});
    const config::Skills commands = config::load_templates(context_.folders, reader_);
    const auto is_taken = [](const Skill& custom) {
      return agent::is_reserved_command(lower(custom.name));
    };
    // The first entry for a path is the one that is kept.
    for (const Skill& command : commands.all)
      if (is_taken(command))
        all_.skip(command.path, fmt::format("rein has its own /{}. Rename the file", command.name));
    for (const Skill& skill : skills.all)
      if (has_skills && skill.for_user &&
          (is_taken(skill) || std::ranges::count(commands.all, skill.name, &Skill::name) > 0))
        all_.use(skill.path, "the skill " + skill.name,
                 {fmt::format("/{} runs another command", skill.name)});
    add(skills, has_skills ? "" : "the settings turn skills off");
    add(commands);
  }

  /// Returns the loader's warnings about a file, without the file's name.
  [[nodiscard]] std::vector<std::string> warnings_about(const std::string& path) const {
    std::vector<std::string> found;
    for (const std::string& warning : context_.loaded.warnings)
      if (warning.starts_with(path + ": ")) found.push_back(warning.substr(path.size() + 2));
    return found;
  }

  [[nodiscard]] bool is_applied(const std::string& path) const {
    return std::ranges::any_of(context_.loaded.files,
                               [&](const auto& file) { return file.path == path && file.trusted; });
  }

  void add_settings() {
    for (const config::ClaudeGrants& grants : context_.loaded.claude_grants)
      add_claude_settings(grants.path, &grants);
    if (const std::string path = os::expand_home("~/.claude/settings.json"); os::exists(path))
      add_claude_settings(path, nullptr);
    const std::string servers = config::project_mcp_file(context_.cwd);
    if (is_applied(servers))
      all_.use(servers, "MCP servers", warnings_about(servers));
    else if (!servers.empty())
      all_.skip(servers, "it is not trusted. Read it, then run `rein trust`");
  }

  /// Says why the hooks of a settings file do not run, or returns an empty string if they do.
  [[nodiscard]] std::string_view why_no_hooks(const std::string& path, bool is_users) const {
    if (is_users && !is_applied(path)) return "its hooks need `claudeHooks: {user: true}`";
    if (!is_users && settings_.claude_project_hooks == false) return "`claudeHooks.project` is off";
    if (!is_users && os::parent_of(path) != context_.loaded.claude_root + "/.claude")
      return "nearer hooks take the place of its own";
    if (!is_users && !is_applied(os::parent_of(path))) return "its hooks need `rein trust`";
    return context_.loaded.claude_hooks.empty() ? "none of its hooks runs" : "";
  }

  /// `grants` is null for the user's own file.
  void add_claude_settings(const std::string& path, const config::ClaudeGrants* grants) {
    const std::string text =
        clean_text(os::read_file(path, limits::agent_file).value_or("")).value_or("");
    const auto parsed = json::parse(trim(text).empty() ? "{}" : text);
    if (!parsed) return all_.skip(path, parsed.error().text());
    const json::View settings(*parsed);
    const json::View permissions = settings["permissions"];
    std::vector<std::string> used;
    std::vector<std::string> gaps = warnings_about(path);
    for (const char* key : {"deny", "ask"})
      if (permissions[key]) used.push_back(fmt::format("`{}` rules", key));
    if (!settings["hooks"].members().empty()) {
      const std::string_view why = why_no_hooks(path, grants == nullptr);
      (why.empty() ? used : gaps).emplace_back(why.empty() ? "hooks" : why);
    }
    if (grants == nullptr) {
      if (permissions["allow"] || settings["env"])
        gaps.emplace_back("`allow` and `env` apply only from a project's settings");
    } else {
      if (grants->trusted && !grants->allow.empty()) used.emplace_back("`allow` rules");
      if (grants->trusted && !grants->variables.empty()) used.emplace_back("`env`");
      if (!grants->trusted && grants->needs_trust())
        gaps.emplace_back("`allow` and `env` need `rein trust`");
      gaps.insert(gaps.end(), grants->gaps.begin(), grants->gaps.end());
    }
    std::vector<std::string> ignored;
    for (const auto& [key, value] : settings.members())
      if (!is_among(key, "$schema permissions hooks env disableAllHooks"))
        ignored.emplace_back(key);
    for (const auto& [key, value] : permissions.members())
      if (!is_among(key, "allow ask deny")) ignored.push_back("permissions." + std::string(key));
    if (!ignored.empty()) gaps.push_back("these keys have no effect: " + some_of(ignored, 8, 40));
    if (used.empty())
      all_.skip(path, gaps.empty() ? "it sets nothing" : join(gaps, "; "));
    else
      all_.use(path, join(used, ", "), gaps);
  }

  void add_unread() {
    for (const UnreadFiles& files : unread_files)
      for (const std::string_view name : split(files.paths, ' '))
        for (const std::string& folder : reader_.chain()) {
          const std::string path =
              name.starts_with('~') ? os::expand_home(name) : fmt::format("{}/{}", folder, name);
          const bool has_used_file = std::ranges::any_of(all_.found, [&](const auto& file) {
            return file.use != FileUse::skipped && is_within(file.path, path);
          });
          if (os::exists(path) && !has_used_file) all_.skip(path, std::string(files.why));
        }
  }

  const ProjectContext& context_;
  const config::Settings& settings_;
  config::SetupReader reader_;
  config::FileReport all_;
};

}  // namespace

std::vector<config::FoundFile> setup_inventory(const ProjectContext& context) {
  return Inventory(context).take();
}

}  // namespace rein::session
