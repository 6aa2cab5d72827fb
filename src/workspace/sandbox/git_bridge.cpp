#include "workspace/sandbox/git_bridge.hpp"

#include <re2/re2.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"
#include "workspace/sandbox/client_watch.hpp"
#include "workspace/sandbox/commit_signer.hpp"
#include "workspace/sandbox/git_fetch.hpp"
#include "workspace/sandbox/git_push.hpp"
#include "workspace/sandbox/host_git.hpp"

namespace rein::sandbox {
namespace {

/// The start of each script inside. `request KIND TEXT` leaves the connection open as descriptor 3,
/// and the reply's first line in `status`.
constexpr std::string_view request_function = R"sh(
unset -f git
shopt -s extglob
request() {
  local LC_ALL=C
  exec 3<>"/dev/tcp/127.0.0.1/$port" || exit
  printf '%s %s %d\n%s' "$token" "$1" "${#2}" "$2" >&3
  read -r status <&3
}
refused() { echo "rein's sandbox: $status" >&2; exit 1; }
)sh";

/// This script starts the real git, with the scripts in its place that send a push or a fetch here.
constexpr std::string_view git_wrapper_script = R"sh(
folder=${0%/git}
at=1
while [[ ${!at} == -* ]]; do
  [[ ${!at} == @(-C|-c|--git-dir|--work-tree|--namespace|--config-env) ]] && ((++at))
  ((++at))
done
[[ ${!at} == push ]] && exec "$folder/push" $at "$@"
[[ ${!at} == @(fetch|pull|clone|ls-remote|remote|submodule) ]] || exec git "$@"
[[ -e $folder/git-core/linked ]] || request link ''
[[ $GIT_SSH_COMMAND == *"$folder/ssh"* ]] || export REIN_SSH_COMMAND=${GIT_SSH_COMMAND:-$GIT_SSH}
export GIT_SSH_COMMAND="'$folder/ssh'" GIT_SSH_VARIANT=ssh GIT_EXEC_PATH=$folder/git-core
exec git "$@" 3>&-
)sh";

/// Fills `folder` with links to git's own programs, so that single ones can be replaced there.
Result<> link_git_programs(const Layout& layout, const std::string& folder) {
  const auto said =
      os::output_of(for_host(layout, {.argv = {"git", "--exec-path"}, .cwd = "/"}), {});
  const std::filesystem::path programs = trim(said.value_or(""));
  std::error_code ignored;
  for (const std::string& name : os::names_in(programs))
    if (!name.starts_with("git-remote-http"))
      std::filesystem::create_symlink(programs / name, std::filesystem::path(folder) / name,
                                      ignored);
  return os::replace_file(folder + "/linked", "");
}

}  // namespace

Result<Captured> GitBridge::Parts::run_on_host(const Program& program, const std::stop_token& stop,
                                               const std::function<Result<>()>& check) const {
  const auto paused = filter.pause();
  REIN_TRY(files.settle_repositories(config::repository_root(root)));
  if (check) REIN_TRY(check());
  auto captured =
      os::capture(for_host_repository(*files.layout(), root, program), limits::mib, stop);
  files.watch_replaced_git_settings();
  return captured;
}

GitBridge::GitBridge(Parts parts) : parts_(std::move(parts)), token_(random_id(24)) {}

GitBridge::~GitBridge() {
  acceptor_.reset();
  std::ignore = os::remove_all(parts_.folder);
}

Result<std::unique_ptr<GitBridge>> GitBridge::start(Parts parts, os::Fd listener) {
  std::unique_ptr<GitBridge> bridge(new GitBridge(std::move(parts)));
  const std::string& folder = bridge->parts_.folder;
  const std::string head = fmt::format("#!/usr/bin/env bash\nport={} token={}{}",
                                       os::port_of(listener), bridge->token_, request_function);
  REIN_TRY(os::make_folders(folder + "/git-core", os::private_folder));
  for (const auto& [name, body] : {std::pair("/gpg", signing_client()),
                                   {"/ssh-keygen", signing_client()},
                                   {"/git", git_wrapper_script},
                                   {"/push", pushing_client()},
                                   {"/ssh", fetching_client()},
                                   {"/git-core/git-remote-http", fetching_client()},
                                   {"/git-core/git-remote-https", fetching_client()}})
    REIN_TRY(os::replace_file(folder + name, head + std::string(body), S_IRWXU));
  bridge->acceptor_.emplace(std::move(listener), std::bind_front(&GitBridge::serve, bridge.get()));
  return bridge;
}

void GitBridge::offer_signing(Program& program) const {
  std::int64_t count = parse_integer(os::env("GIT_CONFIG_COUNT")).value_or(0);
  for (const auto& [key, name] :
       {std::pair("gpg.program", "gpg"), {"gpg.ssh.program", "ssh-keygen"}}) {
    program.env.push_back(fmt::format("GIT_CONFIG_KEY_{}={}", count, key));
    program.env.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}/{}", count++, parts_.folder, name));
  }
  program.env.push_back(fmt::format("GIT_CONFIG_COUNT={}", count));
}

void GitBridge::deny(std::vector<std::string> commands) {
  const std::scoped_lock lock(mutex_);
  denied_commands_ = std::move(commands);
}

std::string GitBridge::take_failure() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(failure_, {});
}

void GitBridge::serve(const os::Fd& client, const std::stop_token& stop) {
  const auto reply = answer(client, stop);
  if (!reply) {
    const std::scoped_lock lock(mutex_);
    failure_ = reply.error().message;
  }
  os::Poller poller(stop);
  os::send_all(client, reply ? *reply : replace_all(reply.error().message, "\n", " ") + "\n",
               poller);
  // Closing with unread input would reset the connection, and the script would fail.
  shutdown(client.get(), SHUT_WR);
  const Deadline deadline = after(std::chrono::seconds(10));
  for (std::string rest; os::receive_more(client, rest, poller, deadline);) rest.clear();
}

Result<std::string> GitBridge::answer(const os::Fd& client, const std::stop_token& stop) {
  static const RE2 heading(R"(^(\w+) (openpgp|ssh|push|fetch|link) (\d{1,6})\n)", RE2::Latin1);
  os::Poller poller(stop);
  const Deadline deadline = after(std::chrono::seconds(10));
  std::string body;
  while (!body.contains('\n') && body.size() < limits::kib &&
         os::receive_more(client, body, poller, deadline))
    continue;
  std::string token;
  std::string kind;
  std::size_t size = 0;
  if (!RE2::PartialMatch(body, heading, &token, &kind, &size) || !same_secret(token, token_))
    return fail("that is no request of git's");
  body.erase(0, body.find('\n') + 1);
  while (body.size() < size && os::receive_more(client, body, poller, deadline)) continue;
  if (body.size() != size) return fail("git's request was cut short");
  if (kind == "link") {
    REIN_TRY(link_git_programs(*parts_.files.layout(), parts_.folder + "/git-core"));
    return "\n";
  }
  const bool pushes = kind == "push";
  const bool fetches = kind == "fetch";
  if ((pushes || fetches) && !parts_.serves_remotes) return "inside\n";

  const ClientWatch wanted(client, stop);
  const std::vector<std::string> denied = [&] {
    const std::scoped_lock lock(mutex_);
    return denied_commands_;
  }();
  Result<std::string> reply;
  if (pushes)
    reply = serve_push(parts_, denied, body, client, wanted.token());
  else if (fetches)
    reply = serve_fetch(parts_, body, client, wanted.token());
  else
    reply = serve_signing(parts_, kind, body, wanted.token());
  if (!reply)
    reply.error().message.insert(
        0, fmt::format("git could not {}: ", pushes || fetches ? kind : "sign"));
  return reply;
}

}  // namespace rein::sandbox
