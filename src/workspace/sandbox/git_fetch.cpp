#include "workspace/sandbox/git_fetch.hpp"

#include <re2/re2.h>

#include "base/limits.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/grant_request.hpp"
#include "workspace/sandbox/host_git.hpp"

namespace rein::sandbox {
namespace {

/// It sends the remote's address. The reply is "inside", an error, or an empty line and then the
/// remote's output. bash cannot close half of a socket, so a NUL byte ends the script's input.
constexpr std::string_view fetching_client_script = R"sh(
relay() {
  exec 4<&0
  { cat <&4; printf '\0'; } >&3 2>/dev/null &
  exec cat <&3
}
if [[ ${0##*/} == ssh ]]; then
  service="^git-upload-pack '(.*)'$"
  if [[ ${!#} =~ $service ]]; then
    host=${*: -2:1} path=${BASH_REMATCH[1]}
    url=$host:$path
    [[ $* =~ -p\ ([0-9]+)\  ]] && url=ssh://$host:${BASH_REMATCH[1]}/${path#/}
    request fetch "$url"
    [[ $status ]] || relay
    [[ $status == inside ]] || refused
  fi
  exec sh -c "${REIN_SSH_COMMAND:-$(git config core.sshCommand || echo ssh)}"' "$@"' ssh "$@" 3>&-
fi
unset GIT_EXEC_PATH
# Only a remote that asks for a password needs the host.
said=$(LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= git -c credential.helper= \
  "${0##*/git-}" "$@" 2>&1 >/dev/null <<<$'list\n')
[[ $said == *'could not read '@(Username|Password)* ]] && request fetch "$2" || status=inside
[[ $status == inside ]] && exec git "${0##*/git-}" "$@" 3>&-
[[ $status ]] && refused
read -r && printf 'stateless-connect\n\n'
read -r && [[ $REPLY == 'stateless-connect git-upload-pack' ]] || exit
echo
relay
)sh";

constexpr std::string_view ssh_command_script =
    R"sh(echo "${GIT_SSH_COMMAND:-$(git config core.sshCommand || echo "${GIT_SSH:-ssh}")}")sh";

bool is_http(std::string_view url) {
  return url.starts_with("http://") || url.starts_with("https://");
}

/// Returns the arguments of the program that connects to `url`, or none if the address is unusual.
std::vector<std::string> connection_arguments(const std::string& url) {
  const std::string host = R"(((?:\w[\w.-]*@)?\w[\w.-]*))";
  const std::string path = R"(([\w/~.][\w./~+@%-]*))";
  if (is_http(url)) {
    if (!RE2::FullMatch(url, "https?://" + host + R"((?::\d+)?/)" + path)) return {};
    return {"remote-" + url.substr(0, url.find(':')), url, url};
  }
  std::string login;
  std::string port;
  std::string folder;
  std::vector<std::string> arguments{"-o", "SendEnv=GIT_PROTOCOL"};
  if (RE2::FullMatch(url, "ssh://" + host + R"(:(\d+)/)" + path, &login, &port, &folder)) {
    arguments.insert(arguments.end(), {"-p", port});
    if (!folder.starts_with('~')) folder.insert(0, "/");
  } else if (!RE2::FullMatch(url, host + ":" + path, &login, &folder)) {
    return {};
  }
  arguments.insert(arguments.end(), {login, fmt::format("git-upload-pack '{}'", folder)});
  return arguments;
}

/// The program runs outside the repository, since commands go on writing there meanwhile.
Result<Program> connection_program(const GitBridge::Parts& parts, const std::string& url,
                                   const std::stop_token& stop) {
  Program program{
      .argv = {"git"},
      .cwd = "/",
      .env = {"GIT_PROTOCOL=version=2", "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never"}};
  if (!is_http(url)) {
    const Captured ssh =
        REIN_TRY(parts.run_on_host({.argv = {"sh", "-c", std::string(ssh_command_script)}}, stop));
    if (trim(ssh.out).empty()) return fail("git's `core.sshCommand` is empty");
    program.argv = {"sh", "-c", fmt::format(R"({} "$@")", trim(ssh.out)), "ssh"};
  }
  std::ranges::move(connection_arguments(url), std::back_inserter(program.argv));
  return for_host(*parts.files.layout(), std::move(program));
}

void forward_input(const std::stop_token& stop, const os::Fd& client, const os::Fd& remote) {
  os::Poller poller(stop);
  for (std::string bytes; os::receive_more(client, bytes, poller); bytes.clear())
    if (!os::send_all(remote, std::string_view(bytes).substr(0, bytes.find('\0')), poller) ||
        bytes.contains('\0'))
      break;
  shutdown(remote.get(), SHUT_WR);
}

Result<std::string> connect_client(Program program, bool over_http, const os::Fd& client,
                                   const std::stop_token& stop) {
  const std::pair<os::Fd, os::Fd> input = REIN_TRY(os::socket_pair());
  program.terminal = input.second.get();
  os::Poller poller(stop);
  if (over_http) os::send_all(input.first, "stateless-connect git-upload-pack\n", poller);
  std::jthread forwarder;
  const auto on_output = [&](std::string_view bytes) {
    if (!forwarder.joinable()) {
      // Unless git's helper confirms with an empty line, it would take the input for commands.
      if (over_http ? !bytes.starts_with('\n') : !os::send_all(client, "\n", poller)) return false;
      forwarder = std::jthread(forward_input, std::cref(client), std::cref(input.first));
    }
    return os::send_all(client, bytes, poller);
  };
  std::string errors;
  const Exit exit = REIN_TRY(os::run(program, on_output, stop, [&](std::string_view bytes) {
    if (errors.size() < limits::kib) errors += bytes;
    return true;
  }));
  if (forwarder.joinable() && exit.kind != Exit::Kind::exited) return "";
  const std::string why = errors.empty()
                              ? "the remote did not answer in version 2 of git's protocol"
                              : excerpt(errors, 500);
  if (!forwarder.joinable()) return fail(why);
  return exit.ok() || errors.empty() ? "" : fmt::format("{:04x}ERR {}", why.size() + 8, why);
}

}  // namespace

std::string_view fetching_client() { return fetching_client_script; }

Result<std::string> serve_fetch(const GitBridge::Parts& parts, const std::string& url,
                                const os::Fd& client, const std::stop_token& stop) {
  if (connection_arguments(url).empty()) return "inside\n";
  if (const std::string grant = policy::grant_of("pull", url); !parts.grants->has(grant)) {
    const auto allowed =
        request_grant(parts.user, *parts.grants,
                      fmt::format("git wants to fetch from {}, with your keys. Allow that?", url),
                      {grant}, YesHolds::until_exit, stop);
    if (!allowed) return "inside\n";  // The settings may have given commands a key.
    if (!*allowed) return fail("the user declined the fetch");
  }
  return connect_client(REIN_TRY(connection_program(parts, url, stop)), is_http(url), client, stop);
}

}  // namespace rein::sandbox
