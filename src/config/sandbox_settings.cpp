#include "config/sandbox_settings.hpp"

#include <re2/re2.h>

#include <array>

#include "base/text.hpp"
#include "config/config_value.hpp"

namespace rein::config {
namespace {

template <class... Members>
void take(SandboxSettings& into, const SandboxSettings& from, Members... members) {
  ((into.*members = from.*members ? from.*members : into.*members), ...);
}

Result<Backend> backend(const Field& field) {
  // YAML 1.1 reads `off` as false, so tools that rewrite the file may turn it into `false`.
  if (const auto on = field.boolean()) return *on ? Backend::auto_ : Backend::off;
  return field.choice<Backend>();
}

Result<Network> network(const Field& field) {
  if (const auto all = field.boolean())
    return Network{*all ? Network::Kind::all : Network::Kind::none};
  Network named{Network::Kind::hosts};
  for (const Field& item : REIN_TRY(field.items())) {
    const std::string host = lower(trim(REIN_TRY(item.text())));
    // A single word without a dot is more likely a misspelt true or false than a host.
    const bool word = field.node().kind == Node::Kind::scalar && !host.contains('.');
    const bool wrong_port = parse_integer(host.substr(host.rfind(':') + 1)).value_or(1) > 65535;
    if (word || wrong_port ||
        !RE2::FullMatch(host, R"(((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(:\d{1,5})?)"))
      return item.wrong(
          fmt::format("`{}` is not a host", excerpt(host, 60)),
          R"(Write true, false, or a list such as [example.org, "*.example.com", "localhost:5432"].)");
    named.hosts.push_back(host);
  }
  return named;
}

Result<std::vector<int>> ports(const Field& field) {
  std::vector<int> all;
  for (const Field& item : REIN_TRY(field.items())) {
    const auto port = parse_integer(trim(item.node().text));
    if (!port || *port < 1 || *port > 65535) return item.wrong("expected a port from 1 to 65535");
    if (std::ranges::count(all, *port) == 0) all.push_back(static_cast<int>(*port));
  }
  return all;
}

Result<std::vector<std::string>> matching(const Field& field, const char* regex, const char* what) {
  std::vector<std::string> all;
  for (const Field& item : REIN_TRY(field.items())) {
    all.emplace_back(trim(REIN_TRY(item.text())));
    if (!RE2::FullMatch(all.back(), regex)) return item.wrong(fmt::format("expected {}", what));
  }
  return all;
}

Result<std::vector<std::string>> paths(const Field& field) {
  auto all =
      REIN_TRY(matching(field, R"([^*\x00]+)", "the path of a folder or a file, with no wildcard"));
  for (std::string& path : all) RE2::Replace(&path, R"(^\$\{?HOME\}?(/|$))", "~\\1");
  return all;
}

Result<json::Object> object(const Field& field) {
  REIN_TRY(field.expect_map());
  return field.node().to_json().get_object();
}

/// Reads a value for the backend's command line, where it must not be mistaken for an option.
Result<std::string> operand(const Field& field) {
  std::string text(trim(REIN_TRY(field.text())));
  if (RE2::FullMatch(text, R"([^-\s]\S*)")) return text;
  return field.wrong("expected one word that does not start with a dash",
                     "Options go in `sandbox.args`.");
}

}  // namespace

Names names(Backend) {
  static constexpr auto all = std::to_array<std::string_view>(
      {"off", "auto", "bwrap", "landlock", "podman", "docker", "multipass", "ssh", "kubernetes"});
  return all;
}

void SandboxSettings::overlay(const SandboxSettings& top) {
  using S = SandboxSettings;
  if (backend && top.backend && backend != top.backend && is_remote(*backend)) {
    args.reset();
    dir.reset();
  }
  take(*this, top, &S::backend, &S::network, &S::ports, &S::write, &S::read, &S::env,
       &S::allow_unsandboxed, &S::image, &S::host, &S::dir, &S::args, &S::pod_spec,
       &S::container_spec);
}

SandboxSettings SandboxSettings::tightening(const SandboxSettings& top) const {
  SandboxSettings kept;
  const bool turns_on = chosen() == Backend::off && top.backend && !is_remote(*top.backend);
  const bool requires_bwrap = chosen() == Backend::auto_ && top.backend == Backend::bwrap;
  if (turns_on || requires_bwrap || top.backend == chosen()) kept.backend = top.backend;
  if (top.network && top.network->kind == Network::Kind::none) kept.network = top.network;
  if (top.allow_unsandboxed == false) kept.allow_unsandboxed = false;
  return kept;
}

Result<> SandboxSettings::check() const {
  const std::string_view name = name_of(chosen());
  if (chosen() == Backend::ssh && !host)
    return misuse("the ssh backend needs `sandbox.host`",
                  "Set it to a destination such as user@server.");
  if (!is_remote(chosen())) return {};
  const bool container = chosen() == Backend::podman || chosen() == Backend::docker;
  if (network_kind() == Network::Kind::hosts)
    return misuse(fmt::format("the {} backend cannot filter the network by host", name),
                  "Set `sandbox.network` to true or false, or use the default sandbox.");
  if (!ports.value_or(std::vector<int>()).empty()) {
    if (container && network_kind() == Network::Kind::none)
      return misuse("a container with no network cannot have `sandbox.ports`",
                    "Set `sandbox.network: true`.");
    if (!container && chosen() != Backend::ssh)
      return misuse(fmt::format("the {} backend does not forward `sandbox.ports`", name),
                    "Remove that key.");
  }
  return {};
}

json::Object SandboxSettings::to_json() const {
  json::Object out;
  if (backend) out["backend"] = name_of(*backend);
  if (network && network->kind == Network::Kind::hosts)
    out["network"] = json::strings(network->hosts);
  else if (network)
    out["network"] = network->kind == Network::Kind::all;
  if (ports) out["ports"] = json::Array(ports->begin(), ports->end());
  for (const auto& [key, list] :
       {std::pair("write", &write), {"read", &read}, {"env", &env}, {"args", &args}})
    if (*list) out[key] = json::strings(**list);
  for (const auto& [key, text] : {std::pair("image", &image), {"host", &host}, {"dir", &dir}})
    if (*text) out[key] = **text;
  if (pod_spec) out["podSpec"] = *pod_spec;
  if (container_spec) out["containerSpec"] = *container_spec;
  if (allow_unsandboxed) out["allowUnsandboxed"] = *allow_unsandboxed;
  return out;
}

Result<SandboxSettings> read_sandbox(const Field& field) {
  SandboxSettings s;
  if (field.node().kind == Node::Kind::scalar) {
    s.backend = REIN_TRY(backend(field));
    return s;
  }
  REIN_TRY(
      read_map(field, {{"backend", into(s.backend, backend)},
                       {"network", into(s.network, network)},
                       {"ports", into(s.ports, ports)},
                       {"write", into(s.write, paths)},
                       {"read", into(s.read, paths)},
                       {"env", into(s.env, matching, R"([A-Za-z_]\w*)", "the name of a variable")},
                       {"allowUnsandboxed", into(s.allow_unsandboxed, &Field::boolean)},
                       {"image", into(s.image, operand)},
                       {"host", into(s.host, operand)},
                       {"dir", into(s.dir, &Field::text)},
                       {"podSpec", into(s.pod_spec, object)},
                       {"containerSpec", into(s.container_spec, object)},
                       {"args", into(s.args, &Field::texts)}}));
  return s;
}

}  // namespace rein::config
