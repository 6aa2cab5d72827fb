#include "workspace/sandbox/commit_signer.hpp"

#include <re2/re2.h>
#include <sys/stat.h>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"

namespace rein::sandbox {
namespace {

/// Runs inside, under the names `gpg` and `ssh-keygen`. It sends "TOKEN FORMAT SIZE" and the
/// object, and receives "ok" and the signature, or an error.
constexpr std::string_view client_script = R"sh(
if [[ $1 == -Y && $2 == sign ]]; then
  format=ssh
  exec <"${!#}" >"${!#}.sig"
elif [[ $2 == -bsau ]]; then
  format=openpgp
else
  exec "${0##*/}" "$@"
fi
LC_ALL=C
IFS= read -rd '' object
exec 3<>"/dev/tcp/127.0.0.1/$port" || exit
printf '%s %s %d\n%s' "$token" "$format" "${#object}" "$object" >&3
read -r status <&3
[[ $status == ok ]] || { echo "rein's sandbox: $status" >&2; exit 1; }
cat <&3
[[ $format == ssh ]] || printf '\n[GNUPG:] SIG_CREATED \n' >&2
)sh";

/// Runs on the host. The key and the program come from git's settings there, never from the
/// request.
constexpr std::string_view signing_script = R"sh(
key=$(git config user.signingkey)
if [ "$1" = openpgp ]; then
  exec "$(git config gpg.openpgp.program || git config gpg.program || echo gpg)" \
    -bsau "${key:-$(git config user.name) <$(git config user.email)>}"
fi
folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT && cat >"$folder/object" || exit
case $key in
  key::* | ssh-*) printf '%s\n' "${key#key::}" >"$folder/key" && key=$folder/key ;;
  *) key=$(git config --type=path user.signingkey) ;;
esac
"$(git config gpg.ssh.program || echo ssh-keygen)" -Y sign -n git -f "$key" "$folder/object" >&2 &&
  cat "$folder/object.sig"
)sh";

}  // namespace

CommitSigner::CommitSigner(Parts parts) : parts_(std::move(parts)), token_(random_id(24)) {}

CommitSigner::~CommitSigner() { std::ignore = os::remove_all(parts_.folder); }

Result<std::unique_ptr<CommitSigner>> CommitSigner::start(Parts parts, os::Fd listener) {
  std::unique_ptr<CommitSigner> signer(new CommitSigner(std::move(parts)));
  const std::string& folder = signer->parts_.folder;
  const std::string script = fmt::format("#!/usr/bin/env bash\nport={} token={}{}",
                                         os::port_of(listener), signer->token_, client_script);
  REIN_TRY(os::make_folders(folder, os::private_folder));
  for (const char* name : {"/gpg", "/ssh-keygen"})
    REIN_TRY(os::replace_file(folder + name, script, S_IRWXU));
  signer->acceptor_.emplace(
      std::move(listener),
      [self = signer.get()](const os::Fd& client, const std::stop_token& stop) {
        const auto signature = self->sign(client, stop);
        if (!signature) {
          const std::scoped_lock lock(self->mutex_);
          self->failure_ = "git could not sign: " + signature.error().message;
        }
        os::Poller poller(stop);
        os::send_all(client,
                     signature ? "ok\n" + *signature
                               : replace_all(signature.error().message, "\n", " ") + "\n",
                     poller);
      });
  return signer;
}

std::string CommitSigner::take_failure() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(failure_, {});
}

std::vector<std::string> CommitSigner::variables() const {
  std::vector<std::string> all;
  std::int64_t count = parse_integer(os::env("GIT_CONFIG_COUNT")).value_or(0);
  for (const auto& [key, name] :
       {std::pair("gpg.program", "gpg"), {"gpg.ssh.program", "ssh-keygen"}}) {
    all.push_back(fmt::format("GIT_CONFIG_KEY_{}={}", count, key));
    all.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}/{}", count++, parts_.folder, name));
  }
  all.push_back(fmt::format("GIT_CONFIG_COUNT={}", count));
  return all;
}

Result<std::string> CommitSigner::sign(const os::Fd& client, const std::stop_token& stop) {
  static const RE2 heading(R"(^(\w+) (openpgp|ssh) (\d{1,6})\n)", RE2::Latin1);
  static const RE2 git_object(R"((?s)^(tree|object) [0-9a-f]{40,64}\n.*?\n\n([^\n]*))",
                              RE2::Latin1);
  os::Poller poller(stop);
  const Deadline deadline = after(std::chrono::seconds(10));
  std::string object;
  while (!object.contains('\n') && object.size() < limits::kib &&
         os::receive_more(client, object, poller, deadline))
    continue;
  std::string token;
  std::string format;
  std::size_t size = 0;
  if (!RE2::PartialMatch(object, heading, &token, &format, &size) || !same_secret(token, token_))
    return fail("that is no request to sign");
  object.erase(0, object.find('\n') + 1);
  while (object.size() < size && os::receive_more(client, object, poller, deadline)) continue;
  std::string kind;
  std::string subject;
  if (object.size() != size || !RE2::PartialMatch(object, git_object, &kind, &subject))
    return fail("only a commit or a tag can be signed");

  const std::string grant = policy::grant_of("sign", "git");
  if (!parts_.grants->has(grant)) {
    const auto answer = parts_.user.request(
        fmt::format("git wants to sign the {} “{}” with your key. Allow that?\n"
                    "`always` saves, for this folder:\n  {}",
                    kind == "tree" ? "commit" : "tag", excerpt(subject, 80), grant),
        stop);
    if (!answer) return fail("signing needs the user's key, and there is nobody to ask");
    if (answer == Consent::no) return fail("the user declined to sign");
    if (answer == Consent::always)
      std::ignore = parts_.grants->add({grant}, policy::Grants::Span::always);
  }
  return os::output_of({.argv = {"sh", "-c", std::string(signing_script), "sh", format},
                        .cwd = parts_.root,
                        .env = {"GIT_DIR=" + config::repository_root(parts_.root) + "/.git"},
                        .timeout = std::chrono::minutes(2),
                        .input = std::move(object)},
                       stop);
}

}  // namespace rein::sandbox
