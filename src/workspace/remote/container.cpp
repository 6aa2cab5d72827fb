// The podman and docker backends, which take the same commands.

#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "workspace/remote/machine_lease.hpp"

namespace rein::remote {
namespace {

using sandbox::MountPoints;

constexpr std::string_view snapshot_repository = "localhost/rein-snapshot";

/// Quotes a field of --mount, whose value is a line of CSV.
std::string field(std::string_view key, std::string_view value) {
  return fmt::format("\"{}={}\"", key, replace_all(value, "\"", "\"\""));
}

class ContainerEngine {
 public:
  explicit ContainerEngine(const sandbox::SandboxOptions& options)
      : options_(options), program_(name_of(options.settings.chosen())) {}

  [[nodiscard]] const sandbox::SandboxOptions& options() const { return options_; }
  [[nodiscard]] Argv command(const Argv& words) const { return Argv{program_} + words; }
  [[nodiscard]] std::string image() const {
    return options_.settings.image.value_or(default_image);
  }

  Result<std::string> operator()(const Argv& words, const std::stop_token& stop) const {
    return std::string(trim(REIN_TRY(engine(command(words), stop))));
  }

  /// Without a zero timeout, podman would wait ten seconds for the container to stop.
  [[nodiscard]] Argv removal() const {
    return command(program_ == "podman" ? Argv{"rm", "--force", "--time=0", "--ignore"}
                                        : Argv{"rm", "--force"});
  }

  Result<bool> exists(const std::string& name, const std::stop_token& stop) const {
    return !REIN_TRY((*this)({"ps", "-aq", "--filter", "name=" + name}, stop)).empty();
  }

  /// Returns the arguments of `run` that enforce the boundary.
  [[nodiscard]] Result<Argv> boundary(const MountPoints& mount_points) const {
    Argv words{"--cap-drop=ALL", "--security-opt=no-new-privileges",
               "--security-opt=label=disable"};
    if (options_.settings.network_kind() == config::Network::Kind::none)
      words.emplace_back("--network=none");
    for (const int port : options_.settings.ports.value_or(std::vector<int>()))
      words.push_back(fmt::format("--publish=127.0.0.1:{0}:{0}", port));
    const std::string sealed = options_.cache + "/sandbox/sealed";
    REIN_TRY(os::make_folders(sealed, 0));
    for (const auto& [path, reach] : mount_points.layout().areas) {
      if (reach == Reach::own || mount_points.layout().at(os::parent_of(path)) == Reach::hidden)
        continue;
      std::string source = path;
      if (reach == Reach::hidden) source = os::is_folder(path) ? sealed : "/dev/null";
      words.push_back(fmt::format("--mount=type=bind,{},{}{}", field("source", source),
                                  field("target", path), reach == Reach::write ? "" : ",readonly"));
    }
    return words;
  }

  Result<> create(const std::string& name, const Argv& boundary, const std::string& image,
                  const std::stop_token& stop) const {
    Argv words = Argv{"run",
                      "--detach",
                      "--name=" + name,
                      "--label=rein.managed=true",
                      "--label=rein.project=" + options_.paths.root,
                      "--label=rein.boundary=" + fingerprint(join(boundary, " ")),
                      "--entrypoint=sh"} +
                 boundary;
    // Run as the project's owner, whatever user the image names. With a rootless engine, that is
    // the container's root.
    struct stat project{};
    stat(options_.paths.root.c_str(), &project);
    const bool rootless =
        geteuid() != 0 &&
        (program_ == "podman" ||
         REIN_TRY((*this)({"info", "--format={{.SecurityOptions}}"}, stop)).contains("rootless"));
    if (geteuid() != 0) project = {.st_uid = geteuid(), .st_gid = getegid()};
    words.push_back(rootless ? "--user=0"
                             : fmt::format("--user={}:{}", project.st_uid, project.st_gid));
    if (!rootless && project.st_uid != 0) words.emplace_back("--env=HOME=/tmp");
    // A shell that waits also reaps the orphans that it inherits.
    auto made =
        (*this)(words + extra_arguments(options_) +
                    Argv{image, "-c", "trap exit TERM; while :; do sleep 86400 & wait; done"},
                stop);
    if (made) return {};
    std::ignore = engine(removal() + Argv{name}, {});
    made.error().hint =
        "Check `sandbox.image`, which needs a POSIX shell; `rein doctor` tests the engine.";
    return std::unexpected(made.error());
  }

 private:
  const sandbox::SandboxOptions& options_;
  std::string program_;
};

class Container final : public RemoteMachine {
 public:
  explicit Container(const sandbox::SandboxOptions& options) : engine_(options) {}

  [[nodiscard]] Traits traits() const override {
    return {.folder = engine_.options().paths.root, .sealed = true};
  }

  Result<std::string> start(const std::stop_token& stop) override {
    if (name_.empty()) REIN_TRY(pick(stop));
    const bool exists = (mount_points_ || !lease_) && REIN_TRY(engine_.exists(name_, stop));
    if (!exists && !lease_)
      return fail("this project's container has been stopped",
                  "Run `rein sandbox start` or `load`.");
    MountPoints mount_points = REIN_TRY(MountPoints::prepare(engine_.options().paths));
    const Argv boundary = REIN_TRY(engine_.boundary(mount_points));
    if (exists &&
        REIN_TRY(engine_({"inspect", R"(--format={{index .Config.Labels "rein.boundary"}})", name_},
                         stop)) == fingerprint(join(boundary, " "))) {
      REIN_TRY(ensure_running(mount_points, stop));
    } else if (!lease_) {
      return fail(
          "the paths or the network to be guarded have changed since this project's container was "
          "started",
          "Run `rein sandbox save`, `stop` and `load` to go on in one that fits.");
    } else {
      if (exists) REIN_TRY(engine(engine_.removal() + Argv{name_}, stop));
      REIN_TRY(engine_.create(name_, boundary, engine_.image(), stop));
      ++times_made_;
    }
    mount_points_ = std::move(mount_points);
    return fmt::format("{}/{}", name_, times_made_);
  }

  bool is_intact(bool rescan) override {
    if (!mount_points_->is_intact()) return false;
    if (!rescan) return true;
    const auto now = MountPoints::prepare(engine_.options().paths);
    return now && now->new_areas_since(*mount_points_).empty();
  }

  [[nodiscard]] Argv reach(const Argv& command, Use use) const override {
    return engine_.command({"exec", use == Use::terminal ? "-it" : "-i", name_}) + command;
  }

  [[nodiscard]] const MountPoints* mount_points() const override {
    return mount_points_ ? &*mount_points_ : nullptr;
  }

 private:
  /// Picks the project's persistent container if there is one, or else one for this session.
  Result<> pick(const std::stop_token& stop) {
    if (std::string kept = kept_name(engine_.options()); REIN_TRY(engine_.exists(kept, stop))) {
      name_ = std::move(kept);
      return {};
    }
    lease_ = REIN_TRY(MachineLease::take(engine_.options(), engine_.removal(), stop));
    name_ = lease_->name();
    return {};
  }

  /// Restarts the container if the host has replaced a mounted file. Its own files are kept.
  Result<> ensure_running(const MountPoints& mount_points, const std::stop_token& stop) {
    std::string table = engine_({"exec", name_, "cat", "/proc/self/mountinfo"}, stop).value_or("");
    for (const auto& [code, letter] :
         {std::pair("\\040", " "), {"\\011", "\t"}, {"\\012", "\n"}, {"\\134", "\\"}})
      table = replace_all(table, code, letter);
    const bool whole = std::ranges::all_of(mount_points.layout().areas, [&](const auto& area) {
      return area.first == "/" ||
             mount_points.layout().at(os::parent_of(area.first)) == Reach::hidden ||
             table.contains(
                 fmt::format(" {} {}", area.first, area.second == Reach::write ? "rw" : "ro"));
    });
    if (!whole) REIN_TRY(engine_({"restart", "--time=0", name_}, stop));
    return {};
  }

  ContainerEngine engine_;
  std::string name_;
  int times_made_ = 0;
  std::optional<MountPoints> mount_points_;
  std::optional<MachineLease> lease_;
};

class KeptContainer final : public KeptMachine {
 public:
  explicit KeptContainer(const sandbox::SandboxOptions& options) : engine_(options) {}

  [[nodiscard]] std::string name() const override { return kept_name(engine_.options()); }

  Result<bool> is_running(const std::stop_token& stop) override {
    return engine_.exists(name(), stop);
  }

  Result<> start(const std::stop_token& stop) override { return start_from(engine_.image(), stop); }

  Result<> shut_down(const std::stop_token& stop) override {
    REIN_TRY(engine(engine_.removal() + Argv{name()}, stop));
    return {};
  }

  Result<> save(const std::string& snapshot, const std::stop_token& stop) override {
    // Any project may load a snapshot, but only the project that saved it may replace it.
    if (const auto owner =
            engine_({"image", "inspect", R"(--format={{index .Config.Labels "rein.project"}})",
                     image_of(snapshot)},
                    stop);
        owner && *owner != engine_.options().paths.root)
      return misuse(fmt::format("the snapshot {} was saved by {}", snapshot, *owner),
                    "Pick another name.");
    REIN_TRY(engine_({"commit", name(), image_of(snapshot)}, stop));
    return {};
  }

  Result<> load(const std::string& snapshot, const std::stop_token& stop) override {
    return start_from(image_of(snapshot), stop);
  }

  Result<std::vector<std::string>> snapshots(const std::stop_token& stop) override {
    const std::string listing =
        REIN_TRY(engine_({"images", "--format={{.Repository}}:{{.Tag}}"}, stop));
    std::vector<std::string> names;
    for (const std::string_view line : split_lines(listing))
      if (line.starts_with(image_of(""))) names.emplace_back(line.substr(image_of("").size()));
    return names;
  }

  Result<> write_archive(const std::string& snapshot, const std::string& file,
                         const std::stop_token& stop) override {
    REIN_TRY(engine({"/bin/sh", "-c", R"(exec "$1" save "$2" >"$3")", "sh", engine_.command({})[0],
                     image_of(snapshot), file},
                    stop));
    return {};
  }

  Result<> load_archive(const std::string& file, const std::stop_token& stop) override {
    const std::string text = REIN_TRY(engine(
        {"/bin/sh", "-c", R"(exec "$1" load <"$2")", "sh", engine_.command({})[0], file}, stop));
    std::string image;
    if (!RE2::PartialMatch(text, R"(Loaded image[^:]*: *([^\s,]+))", &image))
      return fail(fmt::format("{} holds no image", file),
                  "Give a file of `rein sandbox save --output`.");
    return start_from(image, stop);
  }

 private:
  static std::string image_of(const std::string& snapshot) {
    return fmt::format("{}:{}", snapshot_repository, snapshot);
  }

  Result<> start_from(const std::string& image, const std::stop_token& stop) {
    const MountPoints mount_points = REIN_TRY(MountPoints::prepare(engine_.options().paths));
    return engine_.create(name(), REIN_TRY(engine_.boundary(mount_points)), image, stop);
  }

  ContainerEngine engine_;
};

}  // namespace

std::unique_ptr<RemoteMachine> make_container(const sandbox::SandboxOptions& options) {
  return std::make_unique<Container>(options);
}

std::unique_ptr<KeptMachine> make_kept_container(const sandbox::SandboxOptions& options) {
  return std::make_unique<KeptContainer>(options);
}

}  // namespace rein::remote
