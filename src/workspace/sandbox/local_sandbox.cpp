// The Workspace for a sandbox on this machine. Each operation is a call to the sandbox helper.

#include <unistd.h>

#include "base/os/environment.hpp"
#include "base/os/spawned_programs.hpp"
#include "workspace/changed_files.hpp"
#include "workspace/changes/change_recorder.hpp"
#include "workspace/sandbox/interrupted_reviews.hpp"
#include "workspace/sandbox/sandbox_supervisor.hpp"

namespace rein::sandbox {
namespace {

using config::Backend;

class LocalSandbox final : public Workspace {
 public:
  /// A read-only sandbox borrows the `writable` one, whose servers its commands can reach.
  explicit LocalSandbox(SandboxOptions options, SandboxSupervisor* writable = nullptr)
      : options_(std::move(options)),
        writable_(writable),
        host_(workspace::make_host(options_.host)),
        supervisor_(options_) {}
  LocalSandbox(const LocalSandbox&) = delete;
  LocalSandbox& operator=(const LocalSandbox&) = delete;
  ~LocalSandbox() override { close(); }

  [[nodiscard]] const std::string& root() const override { return host_->root(); }
  [[nodiscard]] const std::string& scratch() const override { return host_->scratch(); }

  Result<std::string> resolve(std::string_view path) override {
    // Rules resolve their paths at start-up, and a run that uses no tools should not start a
    // sandbox.
    const auto process = supervisor_.running();
    if (!process) return host_->resolve(path);
    return REIN_TRY(process->ask(HelperMessage::of(Op::resolve, path))).text();
  }

  Result<FileInfo> stat(const std::string& path) override {
    const auto process = REIN_TRY(process_for(path));
    if (!process) return host_->stat(path);
    auto reply = process->ask(HelperMessage::of(Op::stat, path));
    if (!reply && reply.error().cause == Cause::missing && reach(path) == Reach::own &&
        host_->stat(path))
      reply.error().message += "; the host has it, but the sandbox has its own temporary folders";
    if (!reply) return std::unexpected(reply.error());
    return FileInfo{reply->number<FileInfo::Kind>(), reply->number<std::uint64_t>(),
                    WallTime(WallTime::duration(reply->number()))};
  }

  Result<std::vector<std::string>> list(const std::string& folder) override {
    // The first prompt lists the project. Many runs need nothing more, so this starts no sandbox.
    const auto process =
        folder == root() && !supervisor_.running() ? nullptr : REIN_TRY(process_for(folder));
    if (!process) return host_->list(folder);
    return REIN_TRY(process->ask(HelperMessage::of(Op::list, folder))).texts();
  }

  Result<std::string> read(const std::string& path, std::uint64_t offset,
                           std::size_t size) override {
    const auto process = REIN_TRY(process_for(path));
    if (!process) return host_->read(path, offset, size);
    return REIN_TRY(process->ask(HelperMessage::of(Op::read, path, offset, size))).text();
  }

  Result<> write(const std::string& path, std::string_view bytes) override {
    const auto process = REIN_TRY(process_for(path));
    if (!process) return host_->write(path, bytes);
    if (needs_review(path)) {
      const FileState old = FileState::of(path);
      const mode_t mode = old.kind == FileState::Kind::file ? old.mode : 0666;
      return supervisor_.protected_files().apply(path,
                                                 {FileState::Kind::file, std::string(bytes), mode});
    }
    const auto inside = [&]() -> Result<> {
      REIN_TRY(process->ask(HelperMessage::of(Op::write, path, bytes)));
      return {};
    };
    return supervisor_.write_and_review(
        [&] { return options_.host.recorder ? recorder().write(path, inside) : inside(); });
  }

  Result<> append(const std::string& path, std::string_view bytes) override {
    return host_->append(path, bytes);
  }

  bool has_program(std::string_view name) override { return host_->has_program(name); }

  Result<Exit> run(const Program& program, const OutputSink& sink,
                   const std::stop_token& stop) override {
    const auto process = REIN_TRY(supervisor_.process());
    if (!process) return host_->run(program, sink, stop);
    // That check runs a program here itself, with a trap of its own.
    if (options_.host.recorder && program.write_trap < 0)
      std::ignore = recorder().check_trap(*this);
    if (writable_ != nullptr) supervisor_.mirror_servers_of(*writable_);
    return supervisor_.run(*process, program, sink, stop);
  }

  Result<std::unique_ptr<RunningProgram>> spawn(Program program) override {
    program.background = true;
    return spawned_.start(std::move(program));
  }

  Result<std::unique_ptr<Trial>> begin_trial() override { return recorder().begin_trial(*this); }

  Recording recording() override {
    const bool traced = options_.host.recorder && has_process() && recorder().check_trap(*this);
    return traced ? Recording::traced : Recording::untraced;
  }

  std::shared_ptr<void> lock(const std::string& path, const std::stop_token& stop) override {
    return host_->lock(path, stop);
  }

  WallTime now() override { return host_->now(); }

  std::vector<std::string> changed_between(WallTime from, WallTime to,
                                           const std::stop_token& stop) override {
    return recorder().only_own_changes(
        workspace::changed_here(*this, options_.host.own, from, to, stop), from);
  }

  std::vector<std::string> removed_in_turn() override { return recorder().removed_in_turn(); }

  Result<> begin(UserPrompter& user, const std::stop_token& stop) override {
    finish_interrupted_reviews(options_.cache, root(), user, stop);
    supervisor_.set_user(user);
    if (const std::scoped_lock lock(read_only_mutex_); read_only_)
      read_only_->supervisor_.set_user(user);
    // If bubblewrap is installed but not required, its start can wait for the first tool call.
    if (options_.settings.chosen() != Backend::auto_ || options_.imposed ||
        !os::find_program("bwrap"))
      REIN_TRY(supervisor_.process());
    return {};
  }

  void close() override {
    spawned_.end_all();
    if (const std::scoped_lock lock(read_only_mutex_); read_only_) read_only_->close();
    supervisor_.close();
    // It was created only to be mounted, and is usually empty.
    if (!options_.paths.read_only) rmdir(scratch().c_str());
  }

  Result<> follow_project() override {
    supervisor_.protected_files().accept_restored();
    return {};
  }

  void refresh() override { std::ignore = supervisor_.process(); }

  bool is_enforced() override { return has_process() && supervisor_.backend() == Backend::bwrap; }

  Reach reach(const std::string& path) override {
    if (!supervisor_.running()) is_available();
    return supervisor_.reach(path);
  }

  bool needs_review(const std::string& path) override {
    const Reach now = reach(path);
    const auto layout = supervisor_.protected_files().layout();
    return now == Reach::read ? layout->protection_of(path) == Protection::reviewed
                              : !layout->unprotected_settings_at(path).empty();
  }

  Result<os::Fd> connect(int port) override { return supervisor_.connect(port); }

  bool serves(int port) override { return supervisor_.serves(port); }

  std::string take_notes(std::string_view command) override {
    return supervisor_.take_notes(command);
  }

  std::string explain(std::string_view command, std::string_view output) override {
    return supervisor_.explain(command, output);
  }

  Workspace* outside() override { return may_leave_ ? host_.get() : nullptr; }

  /// This is a second sandbox, which reaches only the servers of this one, and starts on first use.
  Workspace* read_only() override {
    if (options_.paths.read_only) return this;
    if (!is_enforced()) return nullptr;
    SandboxOptions options = supervisor_.options();
    options.settings = {.backend = Backend::bwrap,
                        .network = config::Network(),
                        .env = options.settings.env,
                        .allow_unsandboxed = false};
    options.hosts = {};
    options.paths.read_only = true;
    options.host.recorder = nullptr;
    options.host.remove_scratch = false;
    const std::scoped_lock lock(read_only_mutex_);
    if (!read_only_) read_only_ = std::make_unique<LocalSandbox>(options, &supervisor_);
    read_only_->reconfigure(options);
    return read_only_.get();
  }

  void reconfigure(const SandboxOptions& options) {
    may_leave_ = options.settings.allow_unsandboxed != false;
    supervisor_.reconfigure(options);
  }

  Description describe() override {
    return {is_available() ? std::string(name_of(supervisor_.backend())) : "", supervisor_.gaps()};
  }

 private:
  [[nodiscard]] workspace::ChangeRecorder& recorder() const { return *options_.host.recorder; }

  /// Starts the sandbox if need be, but spares a running one the check for changes on the host.
  bool has_process() { return supervisor_.running() || supervisor_.process().value_or(nullptr); }

  bool is_available() { return supervisor_.process().has_value(); }

  /// Returns null for paths in the scratch folder, which only the host may write.
  Result<std::shared_ptr<SandboxProcess>> process_for(const std::string& path) {
    return is_within(path, scratch()) ? nullptr : supervisor_.process();
  }

  const SandboxOptions
      options_;  ///< As they were at the start. The supervisor has the current ones.
  SandboxSupervisor* writable_;
  std::atomic<bool> may_leave_ = options_.settings.allow_unsandboxed != false;
  std::unique_ptr<Workspace> host_;
  SandboxSupervisor supervisor_;
  std::mutex read_only_mutex_;
  std::unique_ptr<LocalSandbox> read_only_;
  os::SpawnedPrograms spawned_{std::bind_front(&LocalSandbox::run, this)};
};

}  // namespace

std::unique_ptr<Workspace> make_local(SandboxOptions options) {
  return std::make_unique<LocalSandbox>(std::move(options));
}

bool reconfigure(Workspace& workspace, const SandboxOptions& options) {
  auto* local = dynamic_cast<LocalSandbox*>(&workspace);
  if (local != nullptr) local->reconfigure(options);
  return local != nullptr;
}

}  // namespace rein::sandbox
