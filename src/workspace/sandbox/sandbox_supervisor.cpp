#include "workspace/sandbox/sandbox_supervisor.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "workspace/changes/change_recorder.hpp"
#include "workspace/sandbox/bwrap.hpp"
#include "workspace/sandbox/denial_hints.hpp"
#include "workspace/sandbox/environment.hpp"
#include "workspace/sandbox/git_launcher.hpp"
#include "workspace/sandbox/interrupted_reviews.hpp"
#include "workspace/sandbox/npm_settings.hpp"
#include "workspace/sandbox/self_restriction.hpp"

namespace rein::sandbox {

using config::Backend;
using NetworkKind = config::Network::Kind;
using Search = ProtectedFiles::Search;

SandboxSupervisor::SandboxSupervisor(SandboxOptions options)
    : host_(options.host),
      proxy_(access_, std::bind_front(&SandboxSupervisor::connect_inside, this)),
      options_(std::move(options)) {
  access_.set_hosts(options_.hosts);
  if (!host_.recorder) return;
  host_.recorder->supervise({std::bind_front(&WriteFilter::filter, &filter_), [this](int port) {
                               if (const auto forwarder = ports()) forwarder->before_connect(port);
                             }});
}

void SandboxSupervisor::set_user(UserPrompter& user) {
  user_.set(&user);
  access_.forget_declined();
  const std::scoped_lock lock(mutex_);
  rescan_ = backend_.has_value();
}

LayoutRequest SandboxSupervisor::wanted_paths() const {
  LayoutRequest paths = options_.paths;
  if (options_.hosts.grants)
    std::ranges::move(options_.hosts.grants->folders(), std::back_inserter(paths.writable));
  return paths;
}

SandboxOptions SandboxSupervisor::options() {
  const std::scoped_lock lock(mutex_);
  SandboxOptions now = options_;
  now.paths = wanted_paths();
  return now;
}

void SandboxSupervisor::reconfigure(const SandboxOptions& options) {
  access_.set_hosts(options.hosts);
  const std::scoped_lock lock(mutex_);
  reconfigured_ = reconfigured_ || options.settings.to_json() != options_.settings.to_json() ||
                  options.paths != options_.paths;
  options_.settings = options.settings;
  options_.paths = options.paths;
  options_.hosts = options.hosts;
  options_.denied_commands = options.denied_commands;
  if (git_bridge_) git_bridge_->deny(options_.denied_commands);
}

std::shared_ptr<PortForwarder> SandboxSupervisor::ports() {
  const std::scoped_lock lock(process_mutex_);
  return ports_;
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
      user_.tell(
          Level::warn,
          fmt::format("the sandbox is Landlock{}, so in auto mode commands still ask. It cannot {}",
                      reasons.empty() ? "" : " (" + reasons[0] + ")", describe_gaps()));
    if (!process_->report.can_write && files_.layout()->at(host_.root) == Reach::write &&
        geteuid() == 0)
      user_.tell(
          Level::warn,
          "in the sandbox root has no privileges, and so cannot write this project. Run rein as "
          "its owner.");
    return {};
  }
  const std::string problem = fmt::format("no sandbox works here ({})", join(reasons, "; "));
  if (wanted != Backend::auto_) return fail("cannot start the sandbox " + reasons.front());
  if (options_.imposed) return fail(problem, "This machine's policy demands one.");
  backend_ = Backend::off;
  user_.tell(Level::warn,
             problem + ", so commands run with your rights, and ask first unless you pass --yolo");
  return {};
}

Result<> SandboxSupervisor::start(Backend backend) {
  if (options_.hosts.grants) grants_version_ = options_.hosts.grants->version();
  reconfigured_ = false;
  paths_ = wanted_paths();
  REIN_TRY(os::make_folders(paths_.caches, os::private_folder));
  REIN_TRY(os::make_folders(host_.scratch, os::private_folder));
  if (!paths_.read_only) files_.prepare_search(paths_.writable);
  if (offers_remotes()) {
    paths_.readable.push_back(git_launcher_folder(options_.cache, host_));
    // Without it git still works, though not with the user's keys.
    std::ignore = install_git_launcher(paths_.readable.back());
  }
  const NetworkKind network = options_.settings.network_kind();
  const HelperOptions helper{.root = paths_.root,
                             .isolate_network = network != NetworkKind::all,
                             .listen_for_proxy = network == NetworkKind::hosts};
  if (backend == Backend::landlock)
    REIN_TRY(start_landlock(helper));
  else if (!os::find_program("bwrap"))
    return fail("it is not on PATH", "Install bubblewrap.");
  // Not every kernel and file system can mount the private layer.
  else if (paths_.read_only || !start_bwrap(helper, true))
    REIN_TRY(start_bwrap(helper, false));
  open_network();
  return {};
}

Result<> SandboxSupervisor::start_bwrap(HelperOptions helper, bool with_layer) {
  paths_.home_layer = with_layer;
  MountPoints mount_points = REIN_TRY(MountPoints::prepare(paths_));
  const Layout& layout = mount_points.layout();
  Program launcher{.env = {"TMPDIR=/tmp"}};
  if (!layout.layered_home.empty()) {
    if (!layer_) layer_ = REIN_TRY(HomeLayer::take(paths_.caches + "-home"));
    launcher.argv = {"/proc/self/fd/3", std::string(layer_flag), layout.layered_home,
                     layer_->folder};
  }
  std::ranges::move(bwrap_command(layout, layer_ ? layer_->merged() : "", helper.isolate_network),
                    std::back_inserter(launcher.argv));
  if (auto launched = launch(std::move(launcher), std::move(helper), layout); !launched) {
    std::string remedy = container_remedy(launched.error().message);
    if (remedy.empty()) remedy = apparmor_remedy();
    if (!remedy.empty()) launched.error().hint = std::move(remedy);
    return launched;
  }
  unmounted_.clear();
  files_.follow(mount_points.shared_layout());
  mount_points_ = std::move(mount_points);
  return {};
}

Result<> SandboxSupervisor::start_landlock(HelperOptions helper) {
  if (landlock_version() == 0)
    return fail("this kernel has none", "It needs Linux 5.13 with Landlock switched on.");
  if (!temporary_.remover) temporary_ = REIN_TRY(os::TemporaryFolder::make());
  paths_.home_layer = false;
  const auto layout = std::make_shared<const Layout>(REIN_TRY(survey(paths_)));
  helper.landlock = *layout;
  for (const std::string& path : layout->awaited)
    helper.landlock->areas.emplace(path, Reach::hidden);
  helper.landlock->areas[temporary_.path] = Reach::write;
  REIN_TRY(launch({.env = {"TMPDIR=" + temporary_.path}}, std::move(helper), *layout));
  files_.follow(layout);
  return {};
}

Result<> SandboxSupervisor::launch(Program launcher, HelperOptions helper, const Layout& layout) {
  std::vector<std::string> env = environment_for(paths_, layout, options_.settings);
  std::ranges::move(share_npm_settings(paths_, layout, host_.scratch), std::back_inserter(env));
  launcher.env.insert(launcher.env.begin(), env.begin(), env.end());
  helper.seeds = cache_seeds(paths_, layout);
  auto started = REIN_TRY(SandboxProcess::start(std::move(launcher), helper));
  const std::scoped_lock lock(process_mutex_);
  process_ = std::move(started);
  return {};
}

void SandboxSupervisor::open_network() {
  variables_ = host_.env;
  if (!process_->report.own_network) return;
  auto forwarder = std::make_shared<PortForwarder>(
      PortForwarder::ForwarderParts{process_, access_, user_, options_.hosts.grants,
                                    [this] { return activity(); }, bool(process_->proxy_listener),
                                    [this] { check_while_idle(); }},
      options_.settings.ports.value_or(std::vector<int>()));
  if (process_->proxy_listener) {
    const int port = os::port_of(process_->proxy_listener);
    forwarder->ignore(port);
    std::ranges::move(proxy_environment(port, proxy_.serves_loopback()),
                      std::back_inserter(variables_));
    proxying_.emplace(std::move(process_->proxy_listener), std::bind_front(&Proxy::serve, &proxy_));
  }
  const std::scoped_lock lock(process_mutex_);
  ports_ = std::move(forwarder);
}

bool SandboxSupervisor::offers_remotes() const {
  return options_.hosts.grants && !paths_.read_only &&
         options_.settings.allow_unsandboxed != false && os::find_program("git");
}

void SandboxSupervisor::connect_git(Program& program) {
  const bool signs = files_.layout()->signs_commits;
  const bool uses_remotes = program.argv.front() == "bash" && offers_remotes();
  if (!options_.hosts.grants || paths_.read_only || (!signs && !uses_remotes)) return;
  if (!git_bridge_) {
    auto listener = process_->listen(0);
    if (!listener) return;
    if (const auto forwarder = ports()) forwarder->ignore(os::port_of(*listener));
    git_bridge_ = GitBridge::start({host_.root, host_.scratch + "/git", user_,
                                    options_.hosts.grants, files_, filter_, offers_remotes()},
                                   std::move(*listener))
                      .value_or(nullptr);
    if (!git_bridge_) return;
    git_bridge_->deny(options_.denied_commands);
  }
  if (signs) git_bridge_->offer_signing(program);
  if (uses_remotes)
    use_git_launcher(program, git_launcher_folder(options_.cache, host_),
                     git_bridge_->remote_script());
}

PortForwarder::Activity SandboxSupervisor::activity() const {
  const std::size_t alive = host_.recorder ? host_.recorder->commands_alive() : 0;
  return {in_foreground_ > 0, in_background_ > 0 || alive > in_foreground_};
}

Duration SandboxSupervisor::time_in_questions() const {
  return user_.time_in_questions() +
         (host_.recorder ? host_.recorder->time_in_questions() : Duration(0));
}

Result<Exit> SandboxSupervisor::run(SandboxProcess& process, Program program,
                                    const OutputSink& sink, const std::stop_token& stop) {
  std::atomic<std::size_t>& running = program.background ? in_background_ : in_foreground_;
  bool is_read_only = false;
  {
    const std::scoped_lock lock(mutex_);
    is_read_only = paths_.read_only;
    if (!is_read_only) files_.begin_command(guarded_record_prefix(options_.cache));
    connect_git(program);
    program.env.insert(program.env.end(), variables_.begin(), variables_.end());
    agent_was_active_ = true;
    ++running;
    if (program.background) last_job_start_ = Clock::now();
  }
  if (const auto forwarder = ports(); forwarder && program.background) forwarder->watch();
  const auto start = [&](const Program& ready) {
    if (ready.write_trap < 0 && !is_read_only) files_.expect(ProtectedFiles::Activity::moves);
    auto exit = process.run(ready, sink, stop, [this] { return time_in_questions(); });
    --running;
    const PortForwarder::Activity others = activity();
    filter_.flush(!others.foreground && !others.background);
    return exit;
  };
  auto exit =
      host_.recorder ? host_.recorder->run(std::move(program), true, start) : start(program);
  if (const auto forwarder = ports()) {
    forwarder->drop_refused();
    if (activity().background) forwarder->watch();
  }
  const std::scoped_lock lock(mutex_);
  check_files();
  return report_refusals(std::move(exit), files_.end_command(), sink);
}

Result<> SandboxSupervisor::write_and_review(const std::function<Result<>()>& write) {
  std::unique_lock lock(mutex_);
  if (!paths_.read_only) files_.begin_command(guarded_record_prefix(options_.cache));
  files_.expect(ProtectedFiles::Activity::moves);
  agent_was_active_ = true;
  ++in_foreground_;
  lock.unlock();
  Result<> written = write();
  --in_foreground_;
  lock.lock();
  check_files();
  const std::string report = files_.end_command();
  return report.empty() ? written : fail(report, {}, Cause::blocked);
}

void SandboxSupervisor::check_files(Search search) {
  const PortForwarder::Activity now = activity();
  const bool was_active = std::exchange(agent_was_active_, now.foreground || now.background);
  files_.check(was_active || agent_was_active_, agent_was_active_, search);
}

void SandboxSupervisor::check_while_idle() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || in_foreground_ > 0) return;
  check_files(Search::when_due);
  files_.end_command();  // The user has been told, and the next command is not to blame.
}

Result<> SandboxSupervisor::refresh() {
  if (backend_ == Backend::off) return {};
  if (!running()) return restart("it had ended");
  if (reconfigured_) return restart("its settings have changed");
  if (!follow_granted_folders()) return restart("its folders have changed");
  const bool is_intact = mount_points_ && mount_points_->is_intact();
  if (!is_intact || agent_was_active_) check_files(Search::when_due);
  if (!mount_points_) return {};
  const bool can_mount = !unmounted_.empty() && !agent_was_active_;
  if (!files_.take_changed() && !rescan_ && !can_mount && is_intact) return {};
  return update_mounts();
}

bool SandboxSupervisor::follow_granted_folders() {
  const auto& grants = options_.hosts.grants;
  if (!grants || std::exchange(grants_version_, grants->version()) == grants_version_) return true;
  std::vector<std::string> wanted = wanted_paths().writable;
  if (wanted == paths_.writable) return true;
  const bool only_adds = std::ranges::all_of(
      paths_.writable, [&](const auto& one) { return std::ranges::count(wanted, one) > 0; });
  if (!only_adds || !mount_points_) return false;
  paths_.writable = std::move(wanted);
  if (host_.recorder) host_.recorder->forget_folders();
  rescan_ = true;
  return true;
}

Result<> SandboxSupervisor::update_mounts() {
  MountPoints next = REIN_TRY(MountPoints::prepare(paths_));
  // A path that a running command has made must have its review before it gets a mount.
  if (agent_was_active_ && !next.new_areas_since(*mount_points_).empty()) {
    check_files();
    if (files_.take_changed()) next = REIN_TRY(MountPoints::prepare(paths_));
  }
  rescan_ = false;
  const std::vector<std::string> added = next.new_areas_since(*mount_points_);
  std::set<std::string> paths = std::exchange(unmounted_, {});
  const std::set<std::string> waiting = paths;
  paths.insert(added.begin(), added.end());
  std::vector<std::string> to_mount;
  for (const std::string& path : paths) {
    if (!next.layout().areas.contains(path)) continue;
    const bool is_guard = next.layout().at(os::parent_of(path)) == Reach::write &&
                          next.layout().at(path) != Reach::hidden;
    // A running command may hold the path open, and a new mount would not stop it.
    if (is_guard && agent_was_active_ &&
        (os::is_folder(path) || waiting.contains(path) ||
         mount_points_->layout().tripwires.contains(path)))
      unmounted_.insert(path);
    else
      to_mount.push_back(path);
  }
  std::set<std::string> watched = unmounted_;
  std::erase_if(watched, [&](const std::string& path) { return next.layout().is_pin(path); });
  files_.follow(next.shared_layout(), watched);
  for (const std::string& path : to_mount)
    if (!mount_new(path, next.layout())) return restart(path + " is new");
  mount_points_ = std::move(next);
  return {};
}

/// Returns false if only a new sandbox can have that area.
bool SandboxSupervisor::mount_new(const std::string& path, const Layout& next) {
  const Reach reach = next.at(path);
  if (next.at(os::parent_of(path)) == Reach::write && reach != Reach::hidden)
    return mount_later(process_->mounts, path, reach);
  if (!os::is_folder(path))
    return reach != Reach::write && mount_later(process_->mounts, path, reach);
  const Layout& old = mount_points_->layout();
  // A mount on top would uncover what is guarded or hidden below.
  if (reach == Reach::write)
    return !old.has_below(path) && !next.has_below(path, Reach::hidden) &&
           old.at(path) == Reach::read && mount_later(process_->mounts, path, reach, true);
  return reach == Reach::read && old.at(path) == Reach::read && !old.areas.contains(path);
}

void SandboxSupervisor::stop() {
  proxying_.reset();
  git_bridge_.reset();
  std::shared_ptr<PortForwarder> forwarder;
  {
    const std::scoped_lock lock(process_mutex_);
    forwarder = std::move(ports_);
  }
  forwarder.reset();
  if (process_) process_->end();
  check_files();
}

Result<> SandboxSupervisor::restart(std::string_view why) {
  const bool was_lost = !running() || activity().background;
  stop();
  if (host_.recorder) host_.recorder->forget_folders();
  REIN_TRY(start(*backend_));
  user_.tell(was_lost ? Level::warn : Level::info,
             fmt::format("the sandbox was started again, because {}{}", why,
                         was_lost ? "; its background commands have ended" : ""));
  return {};
}

Backend SandboxSupervisor::backend() {
  const std::scoped_lock lock(mutex_);
  return backend_.value_or(Backend::off);
}

Reach SandboxSupervisor::reach(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (backend_.value_or(Backend::off) == Backend::off) return Reach::write;
  const Reach reach = files_.layout()->at(path);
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

bool SandboxSupervisor::serves(int port) {
  const auto forwarder = ports();
  if (!forwarder) return false;
  // A job that has only just been started may not be running yet, let alone listening.
  for (const Deadline least = after(std::chrono::seconds(1));; sleep_for(Duration(50), {})) {
    if (forwarder->servers().contains(port)) return true;
    const Deadline deadline = std::max(least, last_job_start_.load() + std::chrono::seconds(5));
    if (Clock::now() > deadline || os::listening_ports().contains(port)) return false;
  }
}

Result<os::Fd> SandboxSupervisor::connect(int port) {
  // A port on which rein itself listens leads out of the sandbox.
  if (const auto forwarder = ports(); !forwarder || !forwarder->servers().contains(port))
    return fail(fmt::format("no server in the sandbox listens on port {}", port));
  return connect_inside(port);
}

Result<os::Fd> SandboxSupervisor::connect_inside(int port) {
  const auto process = running();
  if (!process) return fail("the sandbox is not running");
  return process->connect(port);
}

void SandboxSupervisor::mirror_servers_of(SandboxSupervisor& other) {
  const auto own = ports();
  const auto others = other.ports();
  if (own && others)
    own->mirror(others->servers(), std::bind_front(&SandboxSupervisor::connect, &other));
}

std::string SandboxSupervisor::take_notes(std::string_view command) {
  std::vector<std::string> notes{access_.take_refusals()};
  if (const std::string path = filter_.take_private_write(command); !path.empty())
    notes.push_back(path + " changed only in this project's private layer, and not for the user");
  if (const std::scoped_lock lock(mutex_); git_bridge_)
    notes.push_back(git_bridge_->take_failure());
  std::erase(notes, "");
  return join(notes, ". ");
}

std::string SandboxSupervisor::explain(std::string_view command, std::string_view output) {
  const std::scoped_lock lock(mutex_);
  if (!process_) return {};
  if (paths_.read_only && output.contains("Read-only file system"))
    return "nothing can change until the user accepts a plan";
  Layout layout = *files_.layout();
  if (temporary_.remover) layout.areas[temporary_.path] = Reach::write;
  return diagnose(
      {layout, host_.root, options_.settings.network_kind(), backend_ == Backend::bwrap}, command,
      output);
}

void SandboxSupervisor::close() {
  files_.close();
  if (host_.recorder) host_.recorder->supervise({});
  const std::scoped_lock lock(mutex_);
  stop();
  mount_points_.reset();
  if (layer_) layer_->clean();
  layer_.reset();
  temporary_ = {};
  user_.set(nullptr);
}

}  // namespace rein::sandbox
