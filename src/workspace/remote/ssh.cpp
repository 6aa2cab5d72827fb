#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "workspace/remote/machine_lease.hpp"

namespace rein::remote {
namespace {

/// ssh passes the login shell one line instead of an argv. This quoting works in sh, zsh and fish.
std::string quote_for_ssh(std::string_view word) {
  std::string out = "'";
  for (const char c : word)
    out += c == '\'' || c == '\\' ? fmt::format("'\\{}'", c) : std::string(1, c);
  return out + "'";
}

class Ssh final : public RemoteMachine {
 public:
  explicit Ssh(const sandbox::SandboxOptions& options)
      : options_(options),
        folder_(options.settings.dir.value_or("~/.cache/rein/work/" + random_id(12))) {}

  [[nodiscard]] Traits traits() const override {
    return {.folder = folder_,
            .project = options_.settings.dir ? Project::theirs : Project::copied,
            .gaps = "limit what a command does on that machine"};
  }

  Result<std::string> start(const std::stop_token& /*stop*/) override {
    if (!sockets_.remover) sockets_ = REIN_TRY(os::TemporaryFolder::make());
    REIN_TRY(os::remove_all(control_socket()));  // A killed master leaves its socket behind.
    return folder_;
  }

  /// The control shell's ssh is the ControlMaster, whose connection every other command shares.
  [[nodiscard]] Argv reach(const Argv& command, Use use) const override {
    Argv argv{"ssh",
              use == Use::terminal ? "-tt" : "-T",
              "-S",
              control_socket(),
              "-oControlPersist=no",
              "-oRemoteCommand=none"};
    if (use == Use::control) {
      argv.emplace_back("-oControlMaster=yes");
      for (const int port : options_.settings.ports.value_or(std::vector<int>()))
        argv.push_back(fmt::format("-L127.0.0.1:{0}:localhost:{0}", port));
    } else {
      argv = argv + Argv{"-oControlMaster=no", "-oClearAllForwardings=yes"};
    }
    // ssh keeps an option's first value, so the user's come before these.
    argv = argv + extra_arguments(options_) +
           Argv{"-oBatchMode=yes",         "-oForwardAgent=no",
                "-oForwardX11=no",         "-oLogLevel=ERROR",
                "-oConnectTimeout=15",     "-oServerAliveInterval=10",
                "-oServerAliveCountMax=3", "--",
                *options_.settings.host,   "exec"};
    for (const std::string& word : command) argv.back() += " " + quote_for_ssh(word);
    return argv;
  }

  std::string spare() override { return fmt::format("{} on {}", folder_, *options_.settings.host); }

 private:
  [[nodiscard]] std::string control_socket() const { return sockets_.path + "/ssh"; }

  const sandbox::SandboxOptions& options_;
  std::string folder_;
  os::TemporaryFolder sockets_;
};

}  // namespace

std::unique_ptr<RemoteMachine> make_ssh(const sandbox::SandboxOptions& options) {
  return std::make_unique<Ssh>(options);
}

}  // namespace rein::remote
