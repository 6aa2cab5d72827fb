#include "base/os/environment.hpp"
#include "base/os/process.hpp"
#include "workspace/remote/remote_workspace.hpp"

namespace rein::remote {

using config::Backend;

Result<std::unique_ptr<KeptMachine>> kept_machine(const sandbox::SandboxOptions& options) {
  const Backend backend = options.settings.chosen();
  if (backend == Backend::podman || backend == Backend::docker) return make_kept_container(options);
  if (backend == Backend::multipass) return make_kept_multipass(options);
  return misuse(fmt::format("the sandbox `{}` lasts for one session, so there is nothing to keep",
                            name_of(backend)),
                "Pass --sandbox with podman, docker or multipass.");
}

Result<> probe(Backend backend, const config::SandboxSettings& settings) {
  const Argv own = settings.chosen() == backend ? settings.args.value_or(Argv()) : Argv();
  Argv argv{std::string(name_of(backend)), "list"};
  if (backend == Backend::podman || backend == Backend::docker) argv.back() = "ps";
  if (backend == Backend::kubernetes)
    argv = Argv{"kubectl"} + own + Argv{"auth", "can-i", "create", "pods", "--request-timeout=5s"};
  if (backend == Backend::ssh)
    argv = Argv{"ssh"} + own +
           Argv{"-oBatchMode=yes", "-oConnectTimeout=5", "--", settings.host.value_or(""), "true"};
  if (!os::find_program(argv.front())) return fail(argv.front() + " is not on PATH");
  // rein contacts only the servers that the user chose.
  if ((backend == Backend::ssh || backend == Backend::kubernetes) && settings.chosen() != backend)
    return fail(fmt::format("not tried, since it is not chosen; {} is on PATH", argv.front()));
  REIN_TRY(os::output_of(
      {.argv = std::move(argv), .timeout = std::chrono::seconds(15), .outlives = true}, {}));
  return {};
}

}  // namespace rein::remote
