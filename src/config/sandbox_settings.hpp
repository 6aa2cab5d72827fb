#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/json.hpp"
#include "base/result.hpp"

namespace rein::config {

class Field;

enum class Backend { off, auto_, bwrap, landlock, podman, docker, multipass, ssh, kubernetes };
Names names(Backend);

constexpr bool is_remote(Backend backend) { return backend >= Backend::podman; }

struct Network {
  enum class Kind { none, hosts, all };
  Kind kind = Kind::none;
  std::vector<std::string>
      hosts;  ///< Lower case: `name`, `*.name` or an address, with an optional port.
};

/// The `sandbox` key of an agent file. An empty member is not set.
struct SandboxSettings {
  using List = std::optional<std::vector<std::string>>;

  std::optional<Backend> backend;
  std::optional<Network> network;
  std::optional<std::vector<int>> ports;
  List write;
  List read;
  List env;
  std::optional<bool> allow_unsandboxed;
  std::optional<std::string> image;
  std::optional<std::string> host;
  std::optional<std::string> dir;
  List args;
  std::optional<json::Object> pod_spec;
  std::optional<json::Object> container_spec;

  [[nodiscard]] Backend chosen() const { return backend.value_or(Backend::auto_); }

  /// By default the local sandbox asks about each host, and the other backends have no network.
  [[nodiscard]] Network::Kind network_kind() const {
    if (network) return network->kind;
    return is_remote(chosen()) ? Network::Kind::none : Network::Kind::hosts;
  }

  /// Applies what `top` sets. Switching away from a container or remote backend drops its `args`
  /// and `dir`.
  void overlay(const SandboxSettings& top);

  /// Returns only those settings of `top` that restrict these settings further.
  [[nodiscard]] SandboxSettings tightening(const SandboxSettings& top) const;

  /// Fails if the chosen backend cannot honour the settings.
  [[nodiscard]] Result<> check() const;

  /// Returns the keys that are set, in agent file form.
  [[nodiscard]] json::Object to_json() const;
};

Result<SandboxSettings> read_sandbox(const Field& field);

}  // namespace rein::config
