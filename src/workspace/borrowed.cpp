#include "workspace/borrowed.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::workspace {
namespace {

Result<std::string> git(Workspace& workspace, std::vector<std::string> arguments,
                        const std::stop_token& stop) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null"});
  std::string said;
  const auto keep = [&](std::string_view text) { return (said += text).size() < limits::mib; };
  const Exit exit = REIN_TRY(workspace.run(
      {.argv = std::move(arguments), .timeout = std::chrono::minutes(5)}, keep, stop));
  if (stop.stop_requested()) return cancelled();
  if (exit.ok()) return said;
  return fail("git cannot make a worktree: " + excerpt(said, 300),
              "It needs a repository with a commit.");
}

class Borrowed final : public Workspace {
 public:
  Borrowed(Workspace& whole, std::string root) : whole_(whole), root_(std::move(root)) {}

  [[nodiscard]] const std::string& root() const override { return root_; }
  [[nodiscard]] const std::string& scratch() const override { return whole_.scratch(); }

  Result<std::string> resolve(std::string_view path) override {
    if (!is_worktree() || path.starts_with('/') || path == "~" || path.starts_with("~/"))
      return whole_.resolve(path);
    return whole_.resolve(fmt::format("{}/{}", root_, path));
  }

  Result<Exit> run(const Program& program, const OutputSink& sink,
                   const std::stop_token& stop) override {
    if (!is_worktree() || !program.cwd.empty()) return whole_.run(program, sink, stop);
    Program here = program;
    here.cwd = root_;
    return whole_.run(here, sink, stop);
  }

  std::vector<std::string> changed_between(WallTime from, WallTime to,
                                           const std::stop_token& stop) override {
    if (!is_worktree()) return whole_.changed_between(from, to, stop);
    const std::string listed =
        git(*this, {"ls-files", "-z", "--modified", "--others", "--exclude-standard"}, stop)
            .value_or("");
    std::vector<std::string> paths;
    for (const std::string_view name : split(listed, '\0'))
      if (!name.empty()) paths.push_back(fmt::format("{}/{}", root_, name));
    return paths;
  }

  Workspace* outside() override { return is_worktree() ? nullptr : whole_.outside(); }

  Result<FileInfo> stat(const std::string& path) override { return whole_.stat(path); }
  Result<std::vector<std::string>> list(const std::string& folder) override {
    return whole_.list(folder);
  }
  Result<std::string> read(const std::string& path, std::uint64_t offset,
                           std::size_t size) override {
    return whole_.read(path, offset, size);
  }
  Result<> write(const std::string& path, std::string_view bytes) override {
    return whole_.write(path, bytes);
  }
  Result<> append(const std::string& path, std::string_view bytes) override {
    return whole_.append(path, bytes);
  }
  bool has_program(std::string_view name) override { return whole_.has_program(name); }
  WallTime now() override { return whole_.now(); }
  bool is_sealed() override { return whole_.is_sealed(); }
  Reach reach(const std::string& path) override { return whole_.reach(path); }
  std::string explain(std::string_view command, std::string_view output) override {
    return whole_.explain(command, output);
  }
  Description describe() override { return whole_.describe(); }

 private:
  [[nodiscard]] bool is_worktree() const { return root_ != whole_.root(); }

  Workspace& whole_;
  std::string root_;
};

}  // namespace

std::unique_ptr<Workspace> borrow(Workspace& whole) {
  return std::make_unique<Borrowed>(whole, whole.root());
}

Result<std::unique_ptr<Workspace>> borrow_worktree(Workspace& whole, const std::string& name,
                                                   const std::stop_token& stop) {
  const std::string folder = whole.root() + "/.worktrees";
  const std::string path = fmt::format("{}/{}", folder, name);
  if (whole.resolve(path) != path)
    return fail(".worktrees leads through a link", "Remove the link.");
  const std::string below(trim(REIN_TRY(git(whole, {"rev-parse", "--show-prefix"}, stop))));
  if (!whole.stat(path)) {
    REIN_TRY(git(whole, {"worktree", "add", "--quiet", "-b", name, path, "HEAD"}, stop));
    if (!whole.stat(folder + "/.gitignore")) REIN_TRY(whole.write(folder + "/.gitignore", "*\n"));
  }
  std::string root = REIN_TRY(whole.resolve(fmt::format("{}/{}", path, below)));
  return std::make_unique<Borrowed>(whole, std::move(root));
}

}  // namespace rein::workspace
