#include "base/json.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "workspace/remote/machine_lease.hpp"

namespace rein::remote {
namespace {

Result<> multipass(const Argv& words, const std::stop_token& stop) {
  REIN_TRY(engine(Argv{"multipass"} + words, stop));
  return {};
}

Argv exec_in(const std::string& name) {
  return {"multipass", "exec", name, "--no-map-working-directory", "--"};
}

/// Returns a state such as "Running" or "Stopped", or an empty string if there is no such machine.
Result<std::string> state_of(const std::string& name, const std::stop_token& stop) {
  const json::Value all =
      REIN_TRY(json::parse(REIN_TRY(engine({"multipass", "list", "--format", "json"}, stop))));
  for (const json::View one : json::View(all)["list"].items())
    if (one["name"].text() == name) return one["state"].string();
  return "";
}

Result<> bring_up(const std::string& name, const sandbox::SandboxOptions& options,
                  const std::stop_token& stop) {
  const std::string state = REIN_TRY(state_of(name, stop));
  if (!state.empty()) return state == "Running" ? Result<>() : multipass({"start", name}, stop);
  Argv launch = Argv{"launch", "--name", name} + extra_arguments(options);
  if (options.settings.image) launch.push_back(*options.settings.image);
  REIN_TRY(multipass(launch, stop));
  for (const std::string& folder : options.paths.writable) {
    auto mounted = multipass({"mount", folder, fmt::format("{}:{}", name, folder)}, stop);
    if (mounted) continue;
    std::ignore =
        // The next start would assume that it is complete.
        multipass({"delete", "--purge", name}, {});
    return mounted;
  }
  return {};
}

class Multipass final : public RemoteMachine {
 public:
  explicit Multipass(const sandbox::SandboxOptions& options) : options_(options) {}

  [[nodiscard]] Traits traits() const override {
    return {.folder = options_.paths.root,
            .gaps = "protect or hide a path inside the project, nor limit the network"};
  }

  Result<std::string> start(const std::stop_token& stop) override {
    if (name_.empty() && REIN_TRY(state_of(kept_name(options_), stop)) == "Running")
      name_ = kept_name(options_);
    if (name_.empty()) {
      lease_ = REIN_TRY(MachineLease::take(options_, {"multipass", "delete", "--purge"}, stop));
      name_ = lease_->name();
    }
    REIN_TRY(bring_up(name_, options_, stop));
    return name_;
  }

  [[nodiscard]] Argv reach(const Argv& command, Use /*use*/) const override {
    return exec_in(name_) + command;
  }

 private:
  const sandbox::SandboxOptions& options_;
  std::string name_;
  std::optional<MachineLease> lease_;
};

/// Snapshots are stored in their machine, so the machine is only ever stopped, never deleted.
class KeptMultipass final : public KeptMachine {
 public:
  explicit KeptMultipass(const sandbox::SandboxOptions& options) : options_(options) {}

  [[nodiscard]] std::string name() const override { return kept_name(options_); }

  Result<bool> is_running(const std::stop_token& stop) override {
    return REIN_TRY(state_of(name(), stop)) == "Running";
  }
  Result<> start(const std::stop_token& stop) override { return bring_up(name(), options_, stop); }
  Result<> shut_down(const std::stop_token& stop) override {
    return multipass({"stop", name()}, stop);
  }

  Result<> save(const std::string& snapshot, const std::stop_token& stop) override {
    REIN_TRY(shut_down(stop));
    auto saved = take_snapshot(snapshot, stop);
    REIN_TRY(start(stop));
    return saved;
  }

  Result<> load(const std::string& snapshot, const std::stop_token& stop) override {
    REIN_TRY(multipass({"restore", "--destructive", name() + "." + snapshot}, stop));
    return start(stop);
  }

  Result<std::vector<std::string>> snapshots(const std::stop_token& stop) override {
    const json::Value all = REIN_TRY(json::parse(
        REIN_TRY(engine({"multipass", "list", "--snapshots", "--format", "json"}, stop))));
    std::vector<std::string> names;
    for (const auto& one : json::View(all)["info"][name()].members()) names.emplace_back(one.key());
    return names;
  }

  /// Multipass cannot export a machine. This archives the installed files, without the machine's
  /// identity.
  Result<> write_archive(const std::string& /*snapshot*/, const std::string& file,
                         const std::stop_token& stop) override {
    return through(R"(exec "$@" >"$0")", file,
                   {"--one-file-system", "--exclude=.ssh", "-cf", "-", "home", "opt", "root", "srv",
                    "usr", "var/lib/dpkg"},
                   stop);
  }

  Result<> load_archive(const std::string& file, const std::stop_token& stop) override {
    REIN_TRY(start(stop));
    return through(R"(exec "$@" <"$0")", file, {"-xpf", "-"}, stop);
  }

 private:
  /// An old snapshot of that name is deleted only after the new one exists.
  Result<> take_snapshot(const std::string& snapshot, const std::stop_token& stop) {
    if (std::ranges::count(REIN_TRY(snapshots(stop)), snapshot) == 0)
      return multipass({"snapshot", "--name", snapshot, name()}, stop);
    const std::string draft = snapshot + "-" + random_id(4);
    REIN_TRY(multipass({"snapshot", "--name", draft, name()}, stop));
    REIN_TRY(multipass({"delete", "--purge", name() + "." + snapshot}, stop));
    return multipass({"set", fmt::format("local.{}.{}.name={}", name(), draft, snapshot)}, stop);
  }

  Result<> through(const char* script, const std::string& file, const Argv& tar,
                   const std::stop_token& stop) {
    REIN_TRY(engine(Argv{"/bin/sh", "-c", script, file} + exec_in(name()) +
                        Argv{"sudo", "tar", "-C", "/"} + tar,
                    stop));
    return {};
  }

  const sandbox::SandboxOptions& options_;
};

}  // namespace

std::unique_ptr<RemoteMachine> make_multipass(const sandbox::SandboxOptions& options) {
  return std::make_unique<Multipass>(options);
}

std::unique_ptr<KeptMachine> make_kept_multipass(const sandbox::SandboxOptions& options) {
  return std::make_unique<KeptMultipass>(options);
}

}  // namespace rein::remote
