#include "base/json.hpp"
#include "base/text.hpp"
#include "remote/engine.hpp"

namespace rein::remote {
namespace {

/// For the cluster to end a pod by, should nobody be left to remove it.
constexpr int longest_life_seconds = 24 * 60 * 60;

class Pod final : public Machine {
 public:
  explicit Pod(const sandbox::Options& options) : options_(options) {}

  [[nodiscard]] Traits traits() const override {
    return {.folder = options_.settings.dir.value_or("/workspace"),
            .project = Project::copied,
            .sealed = true,
            .gaps = isolated() ? "shut the network unless the cluster enforces NetworkPolicy" : ""};
  }

  Result<bool> start(const std::stop_token& stop) override {
    if (lease_) {
      // An error here is the connection's, and no reason to give up a pod that holds work.
      const Argv phase{"get", "pod", lease_->name(), "--ignore-not-found",
                       "--output=jsonpath={.status.phase}"};
      if (trim(REIN_TRY(engine(kubectl(phase), stop))) == "Running") return false;
    }
    const Argv removal = kubectl(
        {"delete", "--ignore-not-found", "--wait=false", isolated() ? "pod,networkpolicy" : "pod"});
    lease_ = REIN_TRY(Lease::take(options_, removal, stop));
    REIN_TRY(engine(kubectl({"create", "--filename=-"}), stop, json::dump(manifest())));
    auto ready = engine(
        kubectl({"wait", "--for=condition=Ready", "--timeout=5m", "pod/" + lease_->name()}), stop);
    if (ready) return true;
    ready.error().hint = "Check `sandbox.image`, and `kubectl get events`.";
    return std::unexpected(ready.error());
  }

  [[nodiscard]] Argv reach(const Argv& command, Use use) const override {
    return kubectl({"exec", use == Use::terminal ? "-it" : "-i", lease_->name(), "--container=main",
                    "--"}) +
           command;
  }

  std::string spare() override {
    lease_->waive();
    return fmt::format("{} of the pod {}", traits().folder, lease_->name());
  }

 private:
  [[nodiscard]] bool isolated() const {
    return options_.settings.network_kind() == config::Network::Kind::none;
  }
  [[nodiscard]] Argv kubectl(const Argv& words) const {
    return Argv{"kubectl"} + extra_arguments(options_) + words;
  }

  [[nodiscard]] json::Object manifest() const {
    using json::Array;
    using json::Object;
    const Object instance{{"app.kubernetes.io/instance", lease_->name()}};
    Object labels = instance;
    labels["app.kubernetes.io/managed-by"] = "rein";
    const Object metadata{{"name", lease_->name()}, {"labels", labels}};
    const auto only = [](json::Value item) { return Array(1, item); };
    const Object container{
        {"name", "main"},
        {"image", options_.settings.image.value_or(default_image)},
        {"command", Array{"sh", "-c", "trap exit TERM; while :; do sleep 86400 & wait; done"}},
        {"volumeMounts", only(Object{{"name", "project"}, {"mountPath", traits().folder}})},
        {"securityContext", Object{{"allowPrivilegeEscalation", false},
                                   {"capabilities", Object{{"drop", only("ALL")}}},
                                   {"seccompProfile", Object{{"type", "RuntimeDefault"}}}}}};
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
                        {"activeDeadlineSeconds", longest_life_seconds},
                        {"terminationGracePeriodSeconds", 1},
                        {"automountServiceAccountToken", false},
                        {"enableServiceLinks", false},
                        {"volumes", only(Object{{"name", "project"}, {"emptyDir", Object()}})},
                        {"containers", only(container)}}}});
    return {{"apiVersion", "v1"}, {"kind", "List"}, {"items", items}};
  }

  const sandbox::Options& options_;
  std::optional<Lease> lease_;
};

}  // namespace

std::unique_ptr<Machine> make_pod(const sandbox::Options& options) {
  return std::make_unique<Pod>(options);
}

}  // namespace rein::remote
