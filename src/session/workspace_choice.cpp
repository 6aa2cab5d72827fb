#include "session/workspace_choice.hpp"

#include <filesystem>

#include "base/hash.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/helper_process.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "config/trust.hpp"
#include "models/providers/credentials.hpp"
#include "policy/grants.hpp"
#include "session/guard_setup.hpp"
#include "storage/session_file.hpp"
#include "workspace/changes/change_recorder.hpp"
#include "workspace/remote/remote_workspace.hpp"
#include "workspace/sandbox/git_paths.hpp"

namespace rein::session {
namespace {

using config::Backend;
using Paths = std::vector<std::string>;

std::string scratch_for(const std::string& session_path) {
  if (!session_path.empty()) return resolved(storage::output_folder(session_path));
  const std::string temporary = os::env("TMPDIR");
  return resolved(fmt::format("{}/rein-{}", temporary.empty() ? "/tmp" : temporary, random_id(16)));
}

/// Resolves the granted paths. The agent or the project's author may have replaced a folder with a
/// link.
Result<Paths> granted(const config::SandboxSettings::List& list, const char* key,
                      const std::string& cwd) {
  Paths paths;
  for (const std::string& spelled : list.value_or(Paths())) {
    const std::string plain =
        (std::filesystem::path(cwd) / os::expand_home(spelled)).lexically_normal();
    paths.push_back(REIN_TRY(os::resolve(plain, "/")));
    if (is_within(plain, cwd) && !is_within(paths.back(), cwd))
      return misuse(fmt::format("sandbox.{}: {} is a link out of the project", key, spelled),
                    fmt::format("If you mean {}, name that.", paths.back()));
  }
  return paths;
}

void add_rules(const config::Rules& rules, sandbox::LayoutRequest& paths) {
  paths.protect = rules.protect;
  for (const config::Rule& rule : rules.deny) {
    if (rule.pattern && rule.tool == "read") paths.hide.push_back(*rule.pattern);
    if (rule.pattern && is_among(rule.tool, "write edit")) paths.protect.push_back(*rule.pattern);
  }
}

/// The recorder covers the project, the added folders and the repository, which may lie above them.
std::shared_ptr<workspace::ChangeRecorder> make_recorder(const sandbox::SandboxOptions& options,
                                                         Paths folders,
                                                         std::shared_ptr<policy::Grants> grants) {
  const std::string& root = options.host.root;
  folders.push_back(root);
  const auto with_repository = [folders, root, grants = std::move(grants)] {
    const std::string top = config::repository_root(root);
    Paths all = sandbox::git_paths(top).writable;
    all.push_back(top);
    all.insert(all.end(), folders.begin(), folders.end());
    std::ranges::move(grants->folders(), std::back_inserter(all));
    return all;
  };
  return std::make_shared<workspace::ChangeRecorder>(workspace::ChangeRecorder::RecorderOptions{
      root, with_repository, options.host.own, options.cache});
}

class Nobody final : public UserPrompter {
  void tell(Level /*level*/, std::string /*message*/) override {}
  void progress(std::string /*label*/, std::uint64_t /*done*/, std::uint64_t /*total*/) override {}
  std::optional<bool> confirm(std::string /*question*/, const std::stop_token& /*stop*/) override {
    return std::nullopt;
  }
};

}  // namespace

Result<Paths> added_folders(const ProjectOptions& options) {
  Paths added;
  added.reserve(options.added_folders.size());
  for (const std::string& folder : options.added_folders)
    added.push_back(REIN_TRY(existing_folder(folder, "--add-dir")));
  return added;
}

Result<std::shared_ptr<policy::Grants>> load_grants(const ProjectContext& context) {
  return std::make_shared<policy::Grants>(
      REIN_TRY(config::saved_approvals(context.folders, context.cwd)),
      policy::Grants::Storage{
          std::bind_front(config::save_approvals, context.folders, context.cwd),
          std::bind_front(config::revoke_approval, context.folders, context.cwd),
          std::bind_front(config::saved_approvals, context.folders, context.cwd)});
}

Result<sandbox::SandboxOptions> sandbox_options(const ProjectContext& context, const Paths& added,
                                                const std::string& session_path,
                                                const std::shared_ptr<policy::Grants>& grants) {
  const std::string scratch = scratch_for(session_path);
  sandbox::SandboxOptions options{.state = resolved(context.folders.state),
                                  .cache = resolved(context.folders.cache)};
  options.host = {.root = context.cwd,
                  .scratch = scratch,
                  .remove_scratch = session_path.empty(),
                  .own = {options.state, options.cache, scratch}};
  options.host.recorder = make_recorder(options, added, grants);
  if (std::ranges::count(context.loaded.claude_hooks, "SessionStart", &config::ClaudeHook::event) >
      0)
    options.host.env.push_back("BASH_ENV=" + claude_env_file(scratch));
  REIN_TRY(apply_settings(options, context, added, grants));
  return options;
}

Result<> apply_settings(sandbox::SandboxOptions& options, const ProjectContext& context,
                        const Paths& added, const std::shared_ptr<policy::Grants>& grants) {
  const config::LoadedSettings& loaded = context.loaded;
  const std::string& scratch = options.host.scratch;
  options.settings = loaded.settings.sandbox;
  options.imposed = loaded.sandbox_imposed;
  if (options.imposed && !options.settings.network) options.settings.network.emplace();
  options.hosts = {.listed = options.settings.network.value_or(config::Network()).hosts,
                   .grants = options.imposed ? nullptr : grants};
  options.denied_commands.clear();
  for (const config::Rule& rule : loaded.settings.rules.deny) {
    if (rule.tool == "fetch" && rule.pattern) options.hosts.denied.push_back(*rule.pattern);
    if (rule.tool == "bash" && rule.pattern) options.denied_commands.push_back(*rule.pattern);
  }
  for (const std::string& folder : added) providers::ignore_programs_in(folder);
  providers::ignore_programs_in_each([weak = std::weak_ptr(grants)] {
    const auto alive = weak.lock();
    return alive ? alive->folders() : std::vector<std::string>();
  });
  if (options.settings.chosen() == Backend::off) return {};

  if (options.imposed && !added.empty())
    return misuse("this machine's policy sets the sandbox, so --add-dir cannot widen it",
                  "Leave it out.");
  sandbox::LayoutRequest& paths = options.paths = {
      .root = context.cwd,
      .writable = added,
      .own = own_files(context),
      .secret = {options.state, options.cache, resolved(context.folders.runtime)},
      .caches = fmt::format("{}/sandbox/{}", options.cache, sha256(context.cwd).substr(0, 16)),
      .settings_folder = resolved(context.folders.config),
      .sees_host = !config::is_remote(options.settings.chosen())};
  paths.writable.push_back(context.cwd);
  for (std::string& path : REIN_TRY(granted(options.settings.write, "write", context.cwd))) {
    if (const auto made = os::exists(path) ? Result<>() : os::make_folders(path, 0777); !made)
      return misuse("sandbox.write: " + made.error().message, "Name a folder that you can write.");
    paths.writable.push_back(std::move(path));
  }
  for (const std::string& folder : paths.writable) providers::ignore_programs_in(folder);
  paths.readable = REIN_TRY(granted(options.settings.read, "read", context.cwd));
  if (paths.sees_host) paths.readable.push_back(scratch);
  paths.needed = loaded.code_files;
  paths.needed.push_back(os::home_folder());
  for (const config::ToolDeclaration& tool : loaded.settings.tools)
    paths.needed.push_back(tool.folder);
  const std::string path = os::env("PATH");
  for (const std::string_view folder : split(path, ':'))
    if (folder.starts_with('/')) paths.needed.emplace_back(folder);
  add_rules(loaded.settings.rules, paths);
  return {};
}

Result<std::unique_ptr<Workspace>> open_workspace(sandbox::SandboxOptions options,
                                                  const std::stop_token& stop) {
  const Backend backend = options.settings.chosen();
  if (backend == Backend::off) return workspace::make_host(std::move(options.host));
  if (config::is_remote(backend)) return remote::open_workspace(std::move(options), stop);
  return sandbox::make_local(std::move(options));
}

Result<std::string> try_backend(Backend backend, const ProjectContext& context) {
  if (config::is_remote(backend)) {
    REIN_TRY(remote::probe(backend, context.loaded.settings.sandbox));
    return "";
  }
  const auto folder = REIN_TRY(os::TemporaryFolder::make());
  ProjectContext trial{.folders = context.folders, .cwd = folder.path};
  trial.folders.cache = folder.path + "/cache";
  trial.loaded.settings.sandbox.backend = backend;
  Nobody nobody;
  const auto workspace = sandbox::make_local(
      REIN_TRY(sandbox_options(trial, {}, {}, std::make_shared<policy::Grants>())));
  REIN_TRY(workspace->begin(nobody, {}));
  return workspace->describe().gaps;
}

}  // namespace rein::session
