#include "workspace/sandbox/sandbox_supervisor.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/bwrap.hpp"
#include "workspace/sandbox/denial_hints.hpp"
#include "workspace/sandbox/environment.hpp"
#include "workspace/sandbox/kernel_limits.hpp"

namespace rein::sandbox {

using config::Backend;
using NetworkKind = config::Network::Kind;

SandboxSupervisor::SandboxSupervisor(const SandboxOptions& options)
    : options_(options),
      proxy_({.hosts = options.settings.network.value_or(config::Network()).hosts,
              .confirm =
                  [this](std::string question, const std::stop_token& stop) {
                    UserPrompter* user = options_.imposed ? nullptr : user_.load();
                    return user != nullptr ? user->confirm(std::move(question), stop)
                                           : std::nullopt;
                  },
              .connect_inside = [this](int port) { return connect_inside(port); }}) {}

void SandboxSupervisor::set_user(UserPrompter& user) {
  user_ = &user;
  const std::scoped_lock lock(mutex_);
  rescan_ = backend_.has_value();
}

void SandboxSupervisor::tell(Level level, std::string message) {
  if (UserPrompter* user = user_) user->tell(level, std::move(message));
}

std::shared_ptr<SandboxProcess> SandboxSupervisor::running() {
  const std::scoped_lock lock(process_mutex_);
  return process_ && process_->running() ? process_ : nullptr;
}

Result<std::shared_ptr<SandboxProcess>> SandboxSupervisor::process() {
  const std::scoped_lock lock(mutex_);
  REIN_TRY(backend_ ? refresh() : choose());
  return process_;
}

Result<> SandboxSupervisor::choose() {
  const Backend wanted = options_.settings.chosen();
  std::vector<std::string> reasons;
  for (const Backend backend : {Backend::bwrap, Backend::landlock}) {
    if (wanted != Backend::auto_ && wanted != backend) continue;
    const auto started = start(backend);
    if (!started && started.error().cause == Cause::usage) return started;
    if (!started) {
      reasons.push_back(fmt::format("{}: {}", name_of(backend), started.error().text()));
      continue;
    }
    backend_ = backend;
    if (backend == Backend::landlock)
      tell(
          Level::warn,
          fmt::format("the sandbox is Landlock{}, so in auto mode commands still ask. It cannot {}",
                      reasons.empty() ? "" : " (" + reasons[0] + ")", describe_gaps()));
    if (!process_->report.can_write && layout_.at(options_.paths.root) == Reach::write &&
        geteuid() == 0)
      tell(Level::warn,
           "in the sandbox root has no privileges, and so cannot write this project. Run rein as "
           "its owner.");
    return {};
  }
  const std::string problem = fmt::format("no sandbox works here ({})", join(reasons, "; "));
  if (wanted != Backend::auto_) return fail("cannot start the sandbox " + reasons.front());
  if (options_.imposed) return fail(problem, "This machine's policy demands one.");
  backend_ = Backend::off;
  tell(Level::warn,
       problem + ", so commands run with your rights, and ask first unless you pass --yolo");
  return {};
}

Result<> SandboxSupervisor::start(Backend backend) {
  const LayoutRequest& request = options_.paths;
  REIN_TRY(os::make_folders(request.caches, os::private_folder));
  REIN_TRY(os::make_folders(options_.host.scratch, os::private_folder));
  const NetworkKind network = options_.settings.network_kind();
  const HelperOptions helper{.root = request.root,
                             .isolate_network = network != NetworkKind::all,
                             .listen_for_proxy = network == NetworkKind::hosts,
                             .seeds = cache_seeds(request)};
  Program launcher{.env = environment_for(request, options_.settings)};
  REIN_TRY(backend == Backend::bwrap ? start_bwrap(std::move(launcher), helper)
                                     : start_landlock(std::move(launcher), helper));
  open_network();
  return {};
}

Result<> SandboxSupervisor::start_bwrap(Program launcher, const HelperOptions& helper) {
  if (!os::find_program("bwrap")) return fail("it is not on PATH", "Install bubblewrap.");
  MountPoints mount_points = REIN_TRY(MountPoints::prepare(options_.paths));
  launcher.argv = bwrap_command(mount_points, REIN_TRY(placeholder_cover(options_.cache)),
                                helper.isolate_network);
  launcher.env.emplace_back("TMPDIR=/tmp");
  auto started = SandboxProcess::start(std::move(launcher), helper);
  layout_ = mount_points.layout();
  if (!started) {
    mount_points = {};
    MountPoints::remove_placeholders(layout_);
    return std::unexpected(started.error());
  }
  mount_points_ = std::move(mount_points);
  const std::scoped_lock lock(process_mutex_);
  process_ = std::move(*started);
  return {};
}

Result<> SandboxSupervisor::start_landlock(Program launcher, HelperOptions helper) {
  if (landlock_version() == 0)
    return fail("this kernel has none", "It needs Linux 5.13 with Landlock switched on.");
  if (!temporary_.remover) temporary_ = REIN_TRY(os::TemporaryFolder::make());
  helper.landlock = layout_ = REIN_TRY(survey(options_.paths));
  for (const std::string& path : layout_.awaited)
    helper.landlock->areas.emplace(path, Reach::hidden);
  helper.landlock->areas[temporary_.path] = Reach::write;
  launcher.env.push_back("TMPDIR=" + temporary_.path);
  auto started = REIN_TRY(SandboxProcess::start(std::move(launcher), helper));
  const std::scoped_lock lock(process_mutex_);
  process_ = std::move(started);
  return {};
}

void SandboxSupervisor::open_network() {
  variables_ = options_.host.env;
  if (process_->proxy_listener) {
    std::ranges::move(
        proxy_environment(os::port_of(process_->proxy_listener), proxy_.serves_loopback()),
        std::back_inserter(variables_));
    proxying_.emplace(std::move(process_->proxy_listener), std::bind_front(&Proxy::serve, &proxy_));
  }
  if (!process_->report.own_network || backend_) return;
  for (const int port : options_.settings.ports.value_or(std::vector<int>())) {
    auto listener = os::listen_on_loopback(port);
    if (!listener) {
      tell(Level::warn, "`sandbox.ports`: " + listener.error().text());
      continue;
    }
    ports_.emplace_back(std::move(*listener),
                        [this, port](const os::Fd& client, const std::stop_token& stop) {
                          if (const auto server = connect_inside(port))
                            os::relay(client, *server, stop);
                        });
  }
}

Result<os::Fd> SandboxSupervisor::connect_inside(int port) {
  const auto process = running();
  if (!process) return fail("the sandbox is not running");
  return REIN_TRY(process->ask(HelperMessage::of(Op::connect, port))).fd;
}

Result<> SandboxSupervisor::refresh() {
  if (backend_ == Backend::off) return {};
  if (!running()) return restart("it had ended");
  if (!mount_points_ || (!rescan_ && mount_points_->is_intact())) return {};
  reset_tripwires();
  MountPoints next = REIN_TRY(MountPoints::prepare(options_.paths));
  rescan_ = false;
  for (const std::string& path : next.new_areas_since(*mount_points_))
    if (const Reach reach = next.layout().at(path);
        os::is_folder(path) || reach == Reach::write || !mount_later(process_->mounts, path, reach))
      return restart(path + " is new");
  layout_ = next.layout();
  mount_points_ = std::move(next);
  return {};
}

Result<> SandboxSupervisor::restart(std::string_view why) {
  proxying_.reset();
  if (process_) process_->end();
  reset_tripwires();
  REIN_TRY(start(*backend_));
  tell(Level::warn,
       fmt::format("the sandbox was started again, because {}; its background commands have ended",
                   why));
  return {};
}

Backend SandboxSupervisor::backend() {
  const std::scoped_lock lock(mutex_);
  return backend_.value_or(Backend::off);
}

Reach SandboxSupervisor::reach(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (backend_.value_or(Backend::off) == Backend::off) return Reach::write;
  const Reach reach = layout_.at(path);
  if (is_within(path, "/dev") && reach == Reach::own) return Reach::read;
  if (backend_ != Backend::landlock) return reach;
  if (is_within(path, temporary_.path)) return Reach::own;
  return reach == Reach::own ? Reach::hidden : reach;
}

std::string SandboxSupervisor::gaps() {
  const std::scoped_lock lock(mutex_);
  return describe_gaps();
}

std::string SandboxSupervisor::describe_gaps() const {
  const int version = landlock_version();
  const bool shares_network = options_.settings.network_kind() == NetworkKind::all;
  std::vector<std::string_view> gaps;
  if (backend_ == Backend::bwrap) {
    if (version < landlock_unix_sockets)
      gaps.emplace_back("hide a Unix socket that the host makes later outside /run and /tmp");
    if (version < landlock_scopes && shares_network)
      gaps.emplace_back("hide the host's abstract sockets");
  } else if (backend_ == Backend::landlock) {
    gaps = {"protect or hide a path inside the project", "hide the names of files and processes",
            "keep a file's mode or times from changing"};
    if (version < landlock_scopes) gaps.emplace_back("keep signals from your other processes");
    if (version < landlock_unix_sockets) gaps.emplace_back("let commands use Unix sockets");
    if (!shares_network && !process_->report.own_network)
      gaps.emplace_back("offer a loopback, named hosts or ports");
  }
  return join(gaps, ", nor ");
}

std::vector<std::string> SandboxSupervisor::variables() {
  const std::scoped_lock lock(mutex_);
  return variables_;
}

std::string SandboxSupervisor::reset_tripwires() {
  std::string report = mount_points_ ? mount_points_->reset_tripwires() : "";
  if (!report.empty()) tell(Level::warn, report);
  return report;
}

std::string SandboxSupervisor::inspect() {
  const std::scoped_lock lock(mutex_);
  return reset_tripwires();
}

std::string SandboxSupervisor::explain(std::string_view command, std::string_view output) {
  if (const auto refused = proxy_.take_refusals(); !refused.empty())
    return fmt::format("it may not reach {}", join(refused, ", "));
  const std::scoped_lock lock(mutex_);
  if (!process_) return {};
  Layout layout = layout_;
  if (temporary_.remover) layout.areas[temporary_.path] = Reach::write;
  return diagnose(
      {layout, options_.paths.root, options_.settings.network_kind(), backend_ == Backend::bwrap},
      command, output);
}

void SandboxSupervisor::close() {
  const std::scoped_lock lock(mutex_);
  proxying_.reset();
  ports_.clear();
  if (process_) process_->end();
  reset_tripwires();
  if (std::exchange(mount_points_, std::nullopt)) MountPoints::remove_placeholders(layout_);
  temporary_ = {};
  user_ = nullptr;
}

}  // namespace rein::sandbox
