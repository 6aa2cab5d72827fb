#include "workspace/sandbox/commit_signer.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "workspace/sandbox/grant_request.hpp"

namespace rein::sandbox {
namespace {

/// It sends the object, and receives "ok" and the signature, or an error.
constexpr std::string_view signing_client_script = R"sh(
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
request "$format" "$object"
[[ $status == ok ]] || refused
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

std::string_view signing_client() { return signing_client_script; }

Result<std::string> serve_signing(const GitBridge::Parts& parts, const std::string& format,
                                  const std::string& object, const std::stop_token& stop) {
  static const RE2 git_object(R"((?s)^(tree|object) [0-9a-f]{40,64}\n.*?\n\n([^\n]*))",
                              RE2::Latin1);
  std::string kind;
  std::string subject;
  if (!RE2::PartialMatch(object, git_object, &kind, &subject))
    return fail("only a commit or a tag can be signed");

  if (const std::string grant = policy::grant_of("sign", "git"); !parts.grants->has(grant)) {
    const auto allowed =
        request_grant(parts.user, *parts.grants,
                      fmt::format("git wants to sign the {} “{}” with your key. Allow that?",
                                  kind == "tree" ? "commit" : "tag", excerpt(subject, 80)),
                      {grant}, YesHolds::once, stop);
    if (!allowed) return fail("signing needs the user's key, and there is nobody to ask");
    if (!*allowed) return fail("the user declined to sign");
  }
  const Program signer{.argv = {"sh", "-c", std::string(signing_script), "sh", format},
                       .timeout = std::chrono::minutes(2),
                       .input = object};
  const Captured signing = REIN_TRY(parts.run_on_host(signer, stop));
  if (!signing.exit.ok())
    return fail(signing.err.empty() ? "the signing program failed" : excerpt(signing.err, 500));
  return "ok\n" + signing.out;
}

}  // namespace rein::sandbox
