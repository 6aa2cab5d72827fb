#include "config/project_config.hpp"

#include <re2/re2.h>

#include <filesystem>
#include <set>

#include "api/workspace.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "config/model_access.hpp"

namespace rein::config {
namespace {

class CodeFinder {
 public:
  explicit CodeFinder(const std::vector<std::string>& folders) : folders_(folders) {}

  /// Adds the files that a shell line runs. `home` is the value of the variables that name the
  /// hook's own folder.
  void add_line(std::string_view line, const std::string& home) {
    // Strip a leading variable or command substitution: the usual ones expand to a searched folder.
    static const RE2 some_folder(R"(^(\$\w+|\$\{[^}]*\}|\$\(.*\)|`.*`)/)");
    for (std::string name : shell::code_named_in(shell::unwrap(shell::parse(line)))) {
      RE2::Replace(&name, R"(^\$\{?HOME\}?/)", "~/");
      RE2::Replace(&name, some_folder, "");
      add_file(name, home);
      for (const std::string& folder : folders_) add_file(name, folder);
    }
  }

  void add_words(const std::vector<std::string>& words, const std::string& home) {
    std::string line;
    for (const std::string& word : words) line += shell::quote(word) + " ";
    add_line(line, home);
  }

  void add_file(const std::string& name, const std::string& folder) {
    std::error_code ignored;
    const std::string path = os::resolve(os::expand_home(name), folder).value_or("");
    // Skip system programs: an update of /usr/bin/python3 is not a change to the project.
    if (std::filesystem::is_regular_file(path, ignored) &&
        !(is_within(path, "/usr") && !is_within(path, folder)))
      found_.insert(path);
  }

  [[nodiscard]] std::vector<std::string> found() const { return {found_.begin(), found_.end()}; }

 private:
  const std::vector<std::string>& folders_;
  std::set<std::string> found_;
};

std::vector<std::string> claude_files_in(const std::string& folder) {
  std::vector<std::string> files{folder + "/.claude/settings.json",
                                 folder + "/.claude/settings.local.json"};
  std::erase_if(files, [](const std::string& file) { return !os::exists(file); });
  return files;
}

ProjectConfig read_claude_in(const std::string& folder) {
  ProjectConfig project{.claude_root = folder};
  if (os::resolve(os::home_folder(), "/") == folder)
    return project;  // Hooks in the home folder are the user's, and are opt-in.
  for (const std::string& file : claude_files_in(folder))
    if (const auto read = read_claude_settings(file, *project.claude); !read) {
      project.claude = std::unexpected(read.error());
      break;
    }
  return project;
}

/// Reads the nearest settings that have hooks, so that settings without any displace none.
void read_claude(ProjectConfig& project, const std::string& cwd) {
  const std::vector<std::string> folders = claude_folders(cwd);
  project.claude_root = folders.front();
  for (const std::string& folder : folders) {
    ProjectConfig found = read_claude_in(folder);
    if (!found.has_claude_hooks()) continue;
    project.claude_root = folder;
    project.claude = std::move(found.claude);
    std::ranges::move(claude_files_in(folder), std::back_inserter(project.files));
    return;
  }
}

}  // namespace

std::vector<std::string> claude_folders(const std::string& cwd) {
  const std::string root = repository_root(cwd);
  std::vector<std::string> folders;
  for (std::string folder = cwd; folder != root; folder = os::parent_of(folder))
    if (!claude_files_in(folder).empty()) folders.push_back(folder);
  folders.push_back(root);
  return folders;
}

bool has_claude_hooks_in(const std::string& folder) {
  return read_claude_in(folder).has_claude_hooks();
}

std::vector<std::string> code_files(const Settings& settings,
                                    const std::vector<std::string>& folders) {
  CodeFinder finder(folders);
  for (const ToolDeclaration& tool : settings.tools) {
    if (tool.wasm) finder.add_file(tool.wasm->path, tool.folder);
    std::vector<std::string> words;
    for (const ArgumentGroup& group : tool.command)
      words.insert(words.end(), group.begin(), group.end());
    finder.add_words(words, tool.folder);
  }
  for (const HookDeclaration& hook : settings.hooks) {
    if (hook.wasm) finder.add_file(hook.wasm->path, hook.folder);
    finder.add_line(hook.command, hook.folder);
  }
  for (const ModelSettings* model : all_models(settings))
    if (const auto& command = model->key_command) finder.add_line(command->line, command->folder);
  for (const auto& [name, server] : settings.mcp_servers.value_or(McpServers())) {
    std::vector<std::string> words = server.args;
    words.insert(words.begin(), server.command);
    if (!server.command.empty())
      finder.add_words(words, server.cwd.empty() ? folders.front() : server.cwd);
  }
  return finder.found();
}

std::vector<std::string> code_files(const std::vector<ClaudeHook>& hooks,
                                    const std::vector<std::string>& folders) {
  CodeFinder finder(folders);
  for (const ClaudeHook& hook : hooks) {
    std::vector<std::string> words = hook.arguments.value_or(std::vector<std::string>());
    words.insert(words.begin(), hook.command);
    if (hook.arguments)
      finder.add_words(words, folders.front());
    else
      finder.add_line(hook.command, folders.front());
  }
  return finder.found();
}

std::vector<std::string> project_mcp_files(const std::string& cwd) {
  const std::string path = project_mcp_file(cwd);
  if (path.empty()) return {};
  std::vector<std::string> files =
      code_files(Settings{.mcp_servers = read_mcp_file(path).value_or(McpFile()).servers},
                 {os::parent_of(path), cwd});
  files.insert(files.begin(), path);
  return files;
}

Result<AgentFile> read_agent_file(const std::string& path, const ProviderNames& provider_names,
                                  bool named) {
  auto bytes = (named ? os::read_file_or_pipe : os::read_file)(path, limits::agent_file);
  if (!bytes) return misuse(bytes.error().message, bytes.error().hint);
  std::error_code ignored;
  const std::string folder =
      REIN_TRY(os::resolve(os::parent_of(path), std::filesystem::current_path(ignored)));
  return parse_agent_file(*bytes, path, folder, provider_names);
}

Result<ProjectConfig> read_project(const std::string& cwd, const ProviderNames& provider_names) {
  ProjectConfig project{.agent_file = project_file(cwd)};
  std::vector<std::string> code;
  if (!project.agent_file.empty()) {
    project.agent = REIN_TRY(read_agent_file(project.agent_file, provider_names));
    project.files.push_back(project.agent_file);
    code =
        code_files(project.agent.settings, {os::parent_of(os::parent_of(project.agent_file)), cwd});
  }
  read_claude(project, cwd);
  if (project.claude)
    std::ranges::move(code_files(project.claude->hooks, {project.claude_root, cwd}),
                      std::back_inserter(code));
  std::ranges::move(code, std::back_inserter(project.files));
  return project;
}

}  // namespace rein::config
