#include "workspace/subagent_workspace.hpp"

#include "api/file_search.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::workspace {
namespace {

Result<std::string> git(Workspace& workspace, std::vector<std::string> arguments,
                        const std::stop_token& stop, std::string input = {}) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null"});
  std::string output;
  const auto keep = [&](std::string_view text) {
    return (output += text).size() < limits::saved_output;
  };
  const Exit exit = REIN_TRY(workspace.run(
      {.argv = std::move(arguments), .timeout = std::chrono::minutes(5), .input = std::move(input)},
      keep, stop));
  if (stop.stop_requested()) return cancelled();
  if (exit.ok()) return output;
  return fail("git cannot make a worktree: " + excerpt(output, 300),
              "It needs a repository with a commit.");
}

/// Removes the worktree's copies of hidden files, since the sandbox hides only the original paths.
Result<> leave_out_hidden(Workspace& worktree, Workspace& parent, const std::stop_token& stop) {
  const std::string listed = REIN_TRY(git(worktree, {"ls-files", "-z"}, stop));
  std::string hidden;
  for (const std::string_view name : split(listed, '\0'))
    if (!name.empty() && parent.reach(fmt::format("{}/{}", parent.root(), name)) == Reach::hidden)
      hidden.append(name).append(1, '\0');
  if (hidden.empty()) return {};
  REIN_TRY(git(worktree, {"update-index", "-z", "--skip-worktree", "--stdin"}, stop, hidden));
  const Exit removed = REIN_TRY(worktree.run(
      {.argv = {"xargs", "-0", "rm", "-f", "--"}, .input = hidden},
      [](std::string_view) { return true; }, stop));
  return removed.ok()
             ? Result<>()
             : fail("the worktree has files that the sandbox hides, and they cannot be removed");
}

class SubagentWorkspace final : public Workspace {
 public:
  SubagentWorkspace(Workspace& parent, std::string root)
      : parent_(parent), root_(std::move(root)) {}

  [[nodiscard]] const std::string& root() const override { return root_; }
  [[nodiscard]] const std::string& scratch() const override { return parent_.scratch(); }

  Result<std::string> resolve(std::string_view path) override {
    if (!is_worktree() || path.starts_with('/') || path == "~" || path.starts_with("~/"))
      return parent_.resolve(path);
    return parent_.resolve(fmt::format("{}/{}", root_, path));
  }

  Result<Exit> run(const Program& program, const OutputSink& sink,
                   const std::stop_token& stop) override {
    if (!is_worktree() || !program.cwd.empty()) return parent_.run(program, sink, stop);
    Program here = program;
    here.cwd = root_;
    return parent_.run(here, sink, stop);
  }

  Result<std::unique_ptr<RunningProgram>> spawn(Program program) override {
    if (program.cwd.empty()) program.cwd = root_;
    return parent_.spawn(std::move(program));
  }

  std::vector<std::string> changed_between(WallTime from, WallTime to,
                                           const std::stop_token& stop) override {
    if (!is_worktree()) return parent_.changed_between(from, to, stop);
    std::string listed;
    const auto list_changes = [&](const std::stop_token& either) {
      listed =
          git(*this, {"ls-files", "-z", "--modified", "--others", "--exclude-standard"}, either)
              .value_or("");
    };
    std::ignore = stop_if_stalled(*this, root_, list_changes, stop);
    std::vector<std::string> paths;
    for (const std::string_view name : split(listed, '\0'))
      if (!name.empty()) paths.push_back(fmt::format("{}/{}", root_, name));
    return paths;
  }

  Workspace* outside() override { return is_worktree() ? nullptr : parent_.outside(); }
  Workspace* read_only() override { return is_worktree() ? nullptr : parent_.read_only(); }

  Result<FileInfo> stat(const std::string& path) override { return parent_.stat(path); }
  Result<std::vector<std::string>> list(const std::string& folder) override {
    return parent_.list(folder);
  }
  Result<std::string> read(const std::string& path, std::uint64_t offset,
                           std::size_t size) override {
    return parent_.read(path, offset, size);
  }
  Result<> write(const std::string& path, std::string_view bytes) override {
    return parent_.write(path, bytes);
  }
  Result<> append(const std::string& path, std::string_view bytes) override {
    return parent_.append(path, bytes);
  }
  bool has_program(std::string_view name) override { return parent_.has_program(name); }
  WallTime now() override { return parent_.now(); }
  bool is_enforced() override { return parent_.is_enforced(); }
  bool is_remote() override { return parent_.is_remote(); }
  Reach reach(const std::string& path) override { return parent_.reach(path); }
  bool needs_review(const std::string& path) override { return parent_.needs_review(path); }
  Result<os::Fd> connect(int port) override { return parent_.connect(port); }
  bool serves(int port) override { return parent_.serves(port); }
  std::string take_notes(std::string_view command) override { return parent_.take_notes(command); }
  std::string explain(std::string_view command, std::string_view output) override {
    return parent_.explain(command, output);
  }
  Result<std::unique_ptr<Trial>> begin_trial() override {
    return fail("a subagent shares its workspace, so its changes cannot be discarded alone");
  }
  Recording recording() override { return parent_.recording(); }
  std::shared_ptr<void> lock(const std::string& path, const std::stop_token& stop) override {
    return parent_.lock(path, stop);
  }
  void refresh() override { parent_.refresh(); }
  Description describe() override { return parent_.describe(); }

 private:
  [[nodiscard]] bool is_worktree() const { return root_ != parent_.root(); }

  Workspace& parent_;
  std::string root_;
};

}  // namespace

std::unique_ptr<Workspace> borrow(Workspace& parent) {
  return std::make_unique<SubagentWorkspace>(parent, parent.root());
}

Result<std::unique_ptr<Workspace>> borrow_worktree(Workspace& parent, const std::string& name,
                                                   const std::stop_token& stop) {
  const std::string folder = fmt::format("{}/{}", parent.root(), worktrees_folder);
  const std::string path = fmt::format("{}/{}", folder, name);
  if (parent.resolve(path) != path)
    return fail(".worktrees leads through a link", "Remove the link.");
  const std::string below(trim(REIN_TRY(git(parent, {"rev-parse", "--show-prefix"}, stop))));
  const bool fresh = !parent.stat(path);
  if (fresh) {
    // A resumed subagent may still have its branch.
    if (!git(parent, {"show-ref", "--verify", "refs/heads/" + name}, stop))
      REIN_TRY(git(parent, {"branch", name, "HEAD"}, stop));
    REIN_TRY(git(parent, {"worktree", "add", "--quiet", "--force", path, name}, stop));
    if (!parent.stat(folder + "/.gitignore")) REIN_TRY(parent.write(folder + "/.gitignore", "*\n"));
  }
  std::string root = REIN_TRY(parent.resolve(fmt::format("{}/{}", path, below)));
  auto worktree = std::make_unique<SubagentWorkspace>(parent, std::move(root));
  if (fresh) REIN_TRY(leave_out_hidden(*worktree, parent, stop));
  return worktree;
}

}  // namespace rein::workspace
