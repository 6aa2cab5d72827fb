#include "workspace/remote/remote_workspace.hpp"

#include <algorithm>
#include <set>

#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/os/spawned_programs.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"
#include "workspace/changed_files.hpp"
#include "workspace/remote/project_sync.hpp"
#include "workspace/sandbox/current_user.hpp"
#include "workspace/sandbox/denial_hints.hpp"
#include "workspace/sandbox/protected_files.hpp"

namespace rein::remote {
namespace {

using config::Backend;
using Project = RemoteMachine::Project;

std::unique_ptr<RemoteMachine> machine_for(const sandbox::SandboxOptions& options) {
  const Backend backend = options.settings.chosen();
  if (backend == Backend::ssh) return make_ssh(options);
  if (backend == Backend::kubernetes) return make_pod(options);
  return backend == Backend::multipass ? make_multipass(options) : make_container(options);
}

std::string stamp_of(WallTime time) { return std::to_string(time.time_since_epoch().count()); }

/// The Workspace for every remote backend.
class RemoteWorkspace final : public Workspace {
 public:
  explicit RemoteWorkspace(sandbox::SandboxOptions options)
      : options_(std::move(options)),
        machine_(machine_for(options_)),
        traits_(machine_->traits()),
        project_sync_(options_) {}
  RemoteWorkspace(const RemoteWorkspace&) = delete;
  RemoteWorkspace& operator=(const RemoteWorkspace&) = delete;
  ~RemoteWorkspace() override {
    std::ignore = catching([this] {
      close();
      return Result<>();
    });
  }

  Result<> open(const std::stop_token& stop) {
    const auto connection = REIN_TRY(connected(stop));
    root_ = connection->root();
    temporary_ = connection->temporary();
    scratch_ = temporary_ + "/output";
    if (const auto found = stat(root_); !found || found->kind != FileInfo::Kind::folder)
      return misuse(fmt::format("there is no folder {} on the remote machine", root_),
                    "Make it, or correct `sandbox.dir`.");
    return {};
  }

  [[nodiscard]] const std::string& root() const override { return root_; }
  [[nodiscard]] const std::string& scratch() const override { return scratch_; }

  Result<std::string> resolve(std::string_view path) override {
    return about("follow", path, REIN_TRY(connected())->ask("resolve", path));
  }

  Result<FileInfo> stat(const std::string& path) override {
    const std::string text =
        REIN_TRY(about("find", path, REIN_TRY(flushed())->ask("status", path)));
    const auto words = split(trim(text), ' ');
    const auto number = [&](std::size_t at) {
      return at < words.size() ? parse_integer(words[at]).value_or(0) : 0;
    };
    if (words[0] != "file")
      return FileInfo{words[0] == "folder" ? FileInfo::Kind::folder : FileInfo::Kind::other};
    return FileInfo{FileInfo::Kind::file, static_cast<std::uint64_t>(number(1)),
                    WallTime(std::chrono::seconds(number(2)))};
  }

  Result<std::vector<std::string>> list(const std::string& folder) override {
    const std::string text =
        REIN_TRY(about("list", folder, REIN_TRY(flushed())->ask("list", folder)));
    const auto parts = split(text, '/');
    std::vector<std::string> names(parts.begin(), parts.end() - 1);
    std::ranges::sort(names);
    return names;
  }

  Result<std::string> read(const std::string& path, std::uint64_t offset,
                           std::size_t size) override {
    return about("read", path,
                 REIN_TRY(flushed())->call(
                     {"get", path, std::to_string(offset), std::to_string(size)}, token()));
  }

  Result<> write(const std::string& path, std::string_view bytes) override {
    REIN_TRY(about("write", path,
                   REIN_TRY(flushed())->call({"put", path, std::to_string(bytes.size())}, token(),
                                             std::string(bytes))));
    note_work();
    return {};
  }

  /// Buffers the bytes, since an exec for each small piece of output would be slower than the
  /// command.
  Result<> append(const std::string& path, std::string_view bytes) override {
    {
      const std::scoped_lock lock(unsent_mutex_);
      if (unsent_[path].append(bytes).size() < 8 * limits::mib) return {};
    }
    REIN_TRY(flushed());
    return {};
  }

  bool has_program(std::string_view name) override {
    const auto connection = connected();
    return connection && (*connection)->ask("has", name);
  }

  Result<Exit> run(const Program& program, const OutputSink& sink,
                   const std::stop_token& stop) override {
    REIN_TRY(connected(stop));
    const auto connection = REIN_TRY(flushed());
    Program placed = program;
    for (const std::string& name : options_.settings.env.value_or(Argv()))
      if (const std::string value = os::env(name); !value.empty())
        placed.env.push_back(fmt::format("{}={}", name, value));
    note_work();
    auto exit = connection->run(placed, sink, stop);
    note_work();
    const std::scoped_lock lock(mutex_);
    files_.check(true);
    return sandbox::report_refusals(std::move(exit), files_.end_command(), sink);
  }

  Result<std::unique_ptr<RunningProgram>> spawn(Program program) override {
    return spawned_.start(std::move(program));
  }

  WallTime now() override {
    const WallTime time = os::file_clock_now();
    if (traits_.project == Project::mounted) return time;
    if (const auto connection = connected())
      std::ignore = (*connection)->ask("stamp", stamp_of(time));
    return time;
  }

  std::vector<std::string> changed_between(WallTime from, WallTime to,
                                           const std::stop_token& stop) override {
    if (traits_.project == Project::mounted)
      return workspace::changed_here(*this, options_.host.own, from, to, stop);
    const auto connection = connected(stop);
    const std::string text =
        connection ? (*connection)
                         ->call({"newer", root_, (*connection)->stamp_file(stamp_of(from))}, stop)
                         .value_or("")
                   : "";
    std::set<std::string> newer;
    for (const std::string_view name : split(text, '\0'))
      if (!name.empty()) newer.insert(root_ + std::string(name.substr(1)));
    return workspace::changed_files(
        *this, [&](const std::string& path) { return newer.contains(path); }, stop);
  }

  Result<> begin(UserPrompter& user, const std::stop_token& stop) override {
    const std::scoped_lock lock(mutex_);
    stop_ = stop;
    user_.set(&user);
    rescan_ = std::exchange(begun_, true);
    if (rescan_) return {};
    if (!traits_.sealed)
      tell(fmt::format("the sandbox `{}` cannot {}, so in auto mode commands still ask", backend(),
                       traits_.gaps));
    const std::string& home = options_.paths.root;
    if (traits_.project == Project::copied && os::exists(config::repository_root(home) + "/.git") &&
        !os::is_folder(home + "/.git"))
      tell(
          "a linked worktree or a subfolder is copied without its repository, so git will not work "
          "there");
    return {};
  }

  Result<> settle() override {
    if (traits_.project != Project::copied || !unsettled_) return {};
    auto fetched = fetch();
    if (work_lost_.exchange(false)) return std::unexpected(loss_of_work());
    if (!fetched) return fail("the changes could not be brought home: " + fetched.error().message);
    if (fetched->tampered.empty()) return {};
    return fail(
        fmt::format(
            "the protected {} was changed over there, so what ran there proves nothing here",
            fetched->tampered),
        "The other changes are home; check them.");
  }

  Recording recording() override {
    return traits_.project == Project::mounted ? Recording::untraced : Recording::copied;
  }

  Result<> follow_project() override {
    if (traits_.project != Project::copied) return {};
    const auto connection = REIN_TRY(connected());
    const std::scoped_lock held(mutex_);
    return project_sync_.push(*connection, stop_);
  }

  std::shared_ptr<void> lock(const std::string& path, const std::stop_token& stop) override {
    return traits_.project == Project::mounted ? os::lock_file(path, stop) : nullptr;
  }

  void rest() override {
    const std::scoped_lock lock(mutex_);
    stop_ = {};
  }

  void close() override {
    spawned_.end_all();
    if (!machine_) return;
    // Fetch again even after the last prompt's fetch, since a background command may have written
    // more.
    const auto fetched =
        traits_.project == Project::copied && worked_ ? fetch() : ProjectSync::SyncReport();
    const std::scoped_lock lock(mutex_);
    if (!fetched && unsettled_)
      tell(fmt::format("the changes could not be brought home. They are still in {}",
                       machine_->spare()));
    else if (traits_.project == Project::copied && options_.settings.chosen() == Backend::ssh &&
             connection_ && connection_->alive())
      std::ignore = connection_->run({.argv = {"rm", "-rf", connection_->root()},
                                      .cwd = "/",
                                      .timeout = std::chrono::minutes(1)},
                                     [](std::string_view) { return true; }, {});
    if (connection_) connection_->end();
    files_.close();
    files_.check(true);
    connection_.reset();
    machine_.reset();
    user_.set(nullptr);
  }

  bool is_enforced() override { return traits_.sealed; }
  bool is_remote() override { return true; }

  Reach reach(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    if (is_within(path, temporary_)) return Reach::own;
    if (mount_points() != nullptr) return mount_points()->layout().at(path);
    if (!is_within(path, root_)) return traits_.sealed ? Reach::own : Reach::write;
    return traits_.project == Project::copied && path != root_ ? project_sync_.reach(shown(path))
                                                               : Reach::write;
  }

  std::string explain(std::string_view command, std::string_view output) override {
    if (!traits_.sealed) return {};
    const std::scoped_lock lock(mutex_);
    const sandbox::Layout pod{.areas = {{"/", Reach::write}}};
    return sandbox::diagnose({mount_points() != nullptr ? mount_points()->layout() : pod, root_,
                              options_.settings.network_kind()},
                             command, output);
  }

  Description describe() override { return {std::string(backend()), traits_.gaps}; }

 private:
  [[nodiscard]] std::string_view backend() const { return name_of(options_.settings.chosen()); }
  [[nodiscard]] const sandbox::MountPoints* mount_points() const {
    return machine_ ? machine_->mount_points() : nullptr;
  }
  void note_work() { worked_ = unsettled_ = true; }

  static Error loss_of_work() {
    return {"the workspace was lost, and with it the changes since the last prompt",
            "It is a fresh copy of the project now."};
  }

  /// Returns the current prompt's stop token.
  std::stop_token token() {
    const std::scoped_lock lock(mutex_);
    return stop_;
  }

  /// Copies the changes back. It cannot be stopped, since an interrupted run's work is still
  /// wanted.
  Result<ProjectSync::SyncReport> fetch() {
    const auto connection = REIN_TRY(connected(std::stop_token()));
    const std::scoped_lock lock(mutex_);
    const bool was_unsettled = unsettled_.exchange(false);
    auto report = project_sync_.pull(*connection);
    if (!report) {
      unsettled_ = unsettled_ || was_unsettled;
      return report;
    }
    std::size_t news = 0;
    for (const std::string& remark : report->remarks)
      if (told_.insert(remark).second && ++news <= 5) tell(remark);
    if (news > 5) tell(fmt::format("and so for {} more", plural(news - 5, "file")));
    return report;
  }

  void tell(std::string message) { user_.tell(Level::warn, std::move(message)); }

  Result<std::string> about(std::string_view action, std::string_view path,
                            Result<std::string> result) const {
    if (!result && result.error().cause != Cause::unreachable)
      result.error().message.insert(0, fmt::format("cannot {} {}: ", action, shown(path)));
    return result;
  }

  Result<std::shared_ptr<RemoteConnection>> connected() { return connected(token()); }

  /// Returns the connection. Reconnects if it was lost, or if the host has replaced a mounted path.
  Result<std::shared_ptr<RemoteConnection>> connected(const std::stop_token& stop) {
    const std::scoped_lock lock(mutex_);
    if (!machine_) return fail("the workspace has been closed", {}, Cause::unreachable);
    if (connection_ && connection_->alive() && machine_->is_intact(std::exchange(rescan_, false)))
      return connection_;
    if (connection_) connection_->end();
    files_.check(true);  // What runs in the background of a container cannot be seen from here.
    const std::string place = REIN_TRY(machine_->start(stop));
    if (mount_points() != nullptr) {
      files_.follow(mount_points()->shared_layout());
      files_.expect(sandbox::ProtectedFiles::Activity::moves);  // No call is trapped there.
    }
    auto connection = REIN_TRY(RemoteConnection::open(machine_, session_, stop));
    const bool is_new = place != synced_machine_;
    const bool copied = traits_.project == Project::copied;
    if (is_new) project_sync_.forget();
    if (const auto pushed = is_new && copied ? project_sync_.push(*connection, stop) : Result<>();
        !pushed)
      return fail("cannot copy the project: " + pushed.error().message, pushed.error().hint,
                  pushed.error().cause);
    synced_machine_ = place;
    if (std::exchange(connection_, connection))
      tell(is_new ? "the workspace had to be made anew"
                  : "connected to the workspace again; its background commands have ended");
    if (!is_new || !copied || !unsettled_) return connection;
    work_lost_ = true;
    return std::unexpected(loss_of_work());
  }

  /// Returns the connection, after sending the output that `append` has buffered.
  Result<std::shared_ptr<RemoteConnection>> flushed() {
    auto connection = REIN_TRY(connected());
    const std::scoped_lock lock(unsent_mutex_);
    for (auto& [path, bytes] : std::exchange(unsent_, {}))
      REIN_TRY(about("write", path, connection->call({"add", path}, {}, std::move(bytes))));
    return connection;
  }

  sandbox::SandboxOptions options_;
  std::shared_ptr<RemoteMachine> machine_;  ///< Null once closed. A room's shell may outlive that.
  RemoteMachine::Traits traits_;
  std::string session_ = random_id(12);
  std::string root_;
  std::string temporary_;
  std::string scratch_;

  std::mutex mutex_;
  ProjectSync project_sync_;
  std::shared_ptr<RemoteConnection> connection_;
  sandbox::CurrentUser user_;
  bool begun_ = false;
  sandbox::ProtectedFiles files_{options_.host, user_};
  std::stop_token stop_;
  bool rescan_ = false;
  std::string synced_machine_;  ///< The machine that has the project. Only it is fetched from.
  std::set<std::string> told_;
  std::atomic<bool> worked_ = false;
  std::atomic<bool> work_lost_ = false;
  std::atomic<bool> unsettled_ = false;

  std::mutex unsent_mutex_;
  std::map<std::string, std::string> unsent_;

  os::SpawnedPrograms spawned_{std::bind_front(&RemoteWorkspace::run, this)};
};

}  // namespace

Result<std::unique_ptr<Workspace>> open_workspace(sandbox::SandboxOptions options,
                                                  const std::stop_token& stop) {
  auto remote = std::make_unique<RemoteWorkspace>(std::move(options));
  REIN_TRY(remote->open(stop));
  return remote;
}

}  // namespace rein::remote
