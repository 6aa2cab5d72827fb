#include "base/json.hpp"
#include "base/text.hpp"
#include "workspace/remote/machine_lease.hpp"

namespace rein::remote {
namespace {

/// The cluster ends the pod after this time if rein has not removed it.
constexpr int pod_lifetime_seconds = 24 * 60 * 60;

class Pod final : public RemoteMachine {
 public:
  explicit Pod(const sandbox::SandboxOptions& options) : options_(options) {}

  [[nodiscard]] Traits traits() const override {
    return {.folder = options_.settings.dir.value_or("/workspace"),
            .project = Project::copied,
            .sealed = true,
            .gaps = isolated() ? "shut the network unless the cluster enforces NetworkPolicy" : ""};
  }

  Result<std::string> start(const std::stop_token& stop) override {
    if (!lease_) pin_cluster(stop);
    // An error here is a connection error, and no reason to abandon a pod that holds work.
    if (!lease_ || !is_among(REIN_TRY(field("{.status.phase}", stop)), "Running Pending"))
      REIN_TRY(create(stop));
    REIN_TRY(wait_until_ready(stop));
    return lease_->name();
  }

  [[nodiscard]] Argv reach(const Argv& command, Use use) const override {
    return kubectl({"exec", use == Use::terminal ? "-it" : "-i", lease_->name(), "--container=main",
                    "--"}) +
           command;
  }

  std::string spare() override {
    lease_->keep_machine();
    return fmt::format("{} of the pod {}", traits().folder, lease_->name());
  }

 private:
  /// Remembers the current cluster, since the user may switch kubectl's context during the session.
  void pin_cluster(const std::stop_token& stop) {
    const std::string text =
        engine(kubectl({"config", "view", "--minify",
                        "--output=jsonpath={.current-context}{\"\\n\"}{..namespace}"}),
               stop)
            .value_or("");
    const auto lines = split(text, '\n');
    if (lines.size() < 2 || lines[0].empty()) return;
    cluster_ = {fmt::format("--context={}", lines[0]),
                fmt::format("--namespace={}", lines[1].empty() ? "default" : lines[1])};
  }

  Result<std::string> field(const std::string& path, const std::stop_token& stop) const {
    return std::string(trim(REIN_TRY(engine(
        kubectl({"get", "pod", lease_->name(), "--ignore-not-found", "--output=jsonpath=" + path}),
        stop))));
  }

  Result<> create(const std::stop_token& stop) {
    const Argv removal = kubectl(
        {"delete", "--ignore-not-found", "--wait=false", isolated() ? "pod,networkpolicy" : "pod"});
    lease_ = REIN_TRY(MachineLease::take(options_, removal, stop));
    const auto made = engine(kubectl({"create", "--filename=-"}), stop, json::dump(manifest()));
    if (made) return {};
    return fail(made.error().message,
                "`sandbox.podSpec` and `containerSpec` add what a namespace demands; `network: "
                "true` needs no NetworkPolicy.",
                made.error().cause);
  }

  Result<> wait_until_ready(const std::stop_token& stop) const {
    for (const Deadline deadline = after(std::chrono::minutes(5));;) {
      const auto ready = engine(
          kubectl({"wait", "--for=condition=Ready", "--timeout=5s", "pod/" + lease_->name()}),
          stop);
      if (ready) return {};
      const std::string state = REIN_TRY(field("{.status.phase} {..waiting.reason}", stop));
      const bool on_its_way = is_among(state.substr(0, state.find(' ')), "Pending Running") &&
                              !state.contains("Image") && !state.contains("Err");
      if (!on_its_way || Clock::now() > deadline || !sleep_for(Duration(200), stop))
        return fail(fmt::format("the pod did not start ({})", state.empty() ? "it is gone" : state),
                    "Check `sandbox.image`, and `kubectl get events`.");
    }
  }

  [[nodiscard]] bool isolated() const {
    return options_.settings.network_kind() == config::Network::Kind::none;
  }
  [[nodiscard]] Argv kubectl(const Argv& words) const {
    return Argv{"kubectl"} + cluster_ + extra_arguments(options_) + words;
  }

  [[nodiscard]] json::Object manifest() const {
    using json::Array;
    using json::Object;
    const Object instance{{"app.kubernetes.io/instance", lease_->name()}};
    Object labels = instance;
    labels["app.kubernetes.io/managed-by"] = "rein";
    const Object metadata{{"name", lease_->name()}, {"labels", labels}};
    const auto only = [](const json::Value& item) { return Array(1, item); };
    const auto variable = [](const char* name, const char* value) {
      return Object{{"name", name}, {"value", value}};
    };
    Object container{
        {"name", "main"},
        {"image", options_.settings.image.value_or(default_image)},
        {"command", Array{"sh", "-c", "trap exit TERM; while :; do sleep 86400 & wait; done"}},
        // The folder belongs to root, whatever user the image runs as.
        {"env",
         Array{variable("GIT_CONFIG_COUNT", "1"), variable("GIT_CONFIG_KEY_0", "safe.directory"),
               variable("GIT_CONFIG_VALUE_0", "*")}},
        {"volumeMounts", only(Object{{"name", "project"}, {"mountPath", traits().folder}})},
        {"securityContext", Object{{"allowPrivilegeEscalation", false},
                                   {"capabilities", Object{{"drop", only("ALL")}}},
                                   {"seccompProfile", Object{{"type", "RuntimeDefault"}}}}}};
    json::merge(container, options_.settings.container_spec.value_or(Object()));
    Array items;
    // The policy comes first, so that the pod never runs without it.
    if (isolated())
      items.emplace_back(Object{{"apiVersion", "networking.k8s.io/v1"},
                                {"kind", "NetworkPolicy"},
                                {"metadata", metadata},
                                {"spec", Object{{"podSelector", Object{{"matchLabels", instance}}},
                                                {"policyTypes", Array{"Ingress", "Egress"}}}}});
    items.emplace_back(Object{
        {"apiVersion", "v1"},
        {"kind", "Pod"},
        {"metadata", metadata},
        {"spec", Object{{"restartPolicy", "Never"},
                        {"activeDeadlineSeconds", pod_lifetime_seconds},
                        {"terminationGracePeriodSeconds", 1},
                        {"automountServiceAccountToken", false},
                        {"enableServiceLinks", false},
                        {"volumes", only(Object{{"name", "project"}, {"emptyDir", Object()}})},
                        {"containers", only(container)}}}});
    json::merge(items.back().at("spec").get_object(),
                options_.settings.pod_spec.value_or(Object()));
    return {{"apiVersion", "v1"}, {"kind", "List"}, {"items", items}};
  }

  const sandbox::SandboxOptions& options_;
  Argv cluster_;
  std::optional<MachineLease> lease_;
};

}  // namespace

std::unique_ptr<RemoteMachine> make_pod(const sandbox::SandboxOptions& options) {
  return std::make_unique<Pod>(options);
}

}  // namespace rein::remote
