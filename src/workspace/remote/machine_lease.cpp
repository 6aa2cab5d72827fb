#include "workspace/remote/machine_lease.hpp"

#include <fcntl.h>

#include "base/hash.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::remote {

Result<std::string> engine(Argv argv, const std::stop_token& stop, std::string input) {
  return os::output_of({.argv = std::move(argv),
                        .timeout = engine_timeout,
                        .input = std::move(input),
                        .outlives = true},
                       stop);
}

std::string kept_name(const sandbox::SandboxOptions& options) {
  return "rein-kept-" + sha256(options.paths.root).substr(0, 12);
}

Argv extra_arguments(const sandbox::SandboxOptions& options) {
  return options.settings.args.value_or(Argv());
}

Result<MachineLease> MachineLease::take(const sandbox::SandboxOptions& options, const Argv& removal,
                                        const std::stop_token& stop) {
  if (!os::find_program(removal.front()))
    return fail(fmt::format("{} is not on PATH", removal.front()),
                "Install it, or pick another sandbox.");
  // A lease is an empty file named after the machine and locked by its owner. The folder's name
  // carries the format's version.
  const std::string folder =
      fmt::format("{}/leases-v1/{}", options.state, fingerprint(join(removal, " ")));
  REIN_TRY(os::make_folders(folder, os::private_folder));
  for (const std::string& name : REIN_TRY(os::list_folder(folder))) {
    const std::string path = fmt::format("{}/{}", folder, name);
    const auto file = os::open_file(path, O_RDWR);
    if (name.starts_with("rein-") && file && os::try_lock(*file) &&
        engine(removal + Argv{name}, stop))
      std::ignore = os::remove_all(path);
  }

  MachineLease lease;
  lease.name_ = "rein-" + random_id(12);
  lease.file_ = fmt::format("{}/{}", folder, lease.name_);
  // Lock the file before renaming it, or another rein could mistake it for an abandoned lease.
  const std::string draft = fmt::format("{}/.{}", folder, lease.name_);
  lease.lock_ = REIN_TRY(os::open_file(draft, O_RDWR | O_CREAT));
  if (!os::try_lock(lease.lock_) || std::rename(draft.c_str(), lease.file_.c_str()) != 0)
    return os::system_error("create", lease.file_);
  lease.watchdog_ = REIN_TRY(os::at_end(R"(lease=$1; shift; "$@" && rm -f "$lease")",
                                        Argv{lease.file_} + removal + Argv{lease.name_}));
  return lease;
}

void MachineLease::keep_machine() {
  std::ignore = os::write_all(watchdog_->socket().get(), "\n", name_);
  std::ignore = os::remove_all(file_);
}

}  // namespace rein::remote
