#include "workspace/sandbox/git_bridge.hpp"

#include <re2/re2.h>
#include <sys/stat.h>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/random_id.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/client_watch.hpp"
#include "workspace/sandbox/commit_signer.hpp"
#include "workspace/sandbox/git_push.hpp"
#include "workspace/sandbox/host_git.hpp"

namespace rein::sandbox {
namespace {

/// The start of each script inside. `request KIND TEXT` leaves the connection open as descriptor 3,
/// and the reply's first line in `status`.
constexpr std::string_view request_function = R"sh(
unset -f git
request() {
  local LC_ALL=C
  exec 3<>"/dev/tcp/127.0.0.1/$port" || exit
  printf '%s %s %d\n%s' "$token" "$1" "${#2}" "$2" >&3
  read -r status <&3
}
refused() { echo "rein's sandbox: $status" >&2; exit 1; }
)sh";

}  // namespace

Result<Captured> GitBridge::Parts::run_on_host(const Program& program, const std::stop_token& stop,
                                               const std::function<Result<>()>& check) const {
  const auto paused = filter.pause();
  REIN_TRY(files.settle_repositories());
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
  REIN_TRY(os::make_folders(folder, os::private_folder));
  for (const auto& [name, body] : {std::pair("/gpg", signing_client()),
                                   {"/ssh-keygen", signing_client()},
                                   {"/push", pushing_client()}})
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

std::shared_ptr<void> GitBridge::offer_pushing(Program& program) {
  // bash takes a variable of this form for a function.
  program.env.push_back(fmt::format(
      R"(BASH_FUNC_git%%=() {{ if [[ ${{1-}} == push || ${{1-}}/${{3-}} == -C/push ]]; )"
      R"(then {} "$@"; else command git "$@"; fi; }})",
      shell::quote(parts_.folder + "/push")));
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void> offer = pushing_.lock();
  if (!offer) pushing_ = offer = std::make_shared<bool>();
  return offer;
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
}

Result<std::string> GitBridge::answer(const os::Fd& client, const std::stop_token& stop) {
  static const RE2 heading(R"(^(\w+) (openpgp|ssh|push) (\d{1,6})\n)", RE2::Latin1);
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
    return fail("that is no request to sign or to push");
  body.erase(0, body.find('\n') + 1);
  while (body.size() < size && os::receive_more(client, body, poller, deadline)) continue;
  if (body.size() != size) return fail("the request to sign or to push was cut short");
  if (const std::scoped_lock lock(mutex_); kind == "push" && pushing_.expired())
    return fail("only a command that says `git push` can push");

  const ClientWatch wanted(client, stop);
  auto reply = kind == "push" ? serve_push(parts_, body, client, wanted.token())
                              : serve_signing(parts_, kind, body, wanted.token());
  if (!reply)
    reply.error().message.insert(0,
                                 kind == "push" ? "git could not push: " : "git could not sign: ");
  return reply;
}

}  // namespace rein::sandbox
