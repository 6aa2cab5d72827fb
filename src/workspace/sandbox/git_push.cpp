#include "workspace/sandbox/git_push.hpp"

#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/grant_request.hpp"
#include "workspace/sandbox/host_git.hpp"

namespace rein::sandbox {
namespace {

/// It gets git's arguments, and sends these lines: the repository, whether it has a pre-push hook,
/// and the arguments. The reply is "inside", or "exit CODE" and git's output, or an error. Before
/// that may come "hook", the hook's two arguments and its input up to an empty line; the script
/// then answers "go".
constexpr std::string_view pushing_client_script = R"sh(
[[ $1 == -C ]] && { cd -- "$2" || exit; shift 2; }
shift
hook=$(git rev-parse --path-format=absolute --git-path hooks/pre-push 2>/dev/null)
[[ -x $hook ]] && has_hook=yes || has_hook=no
[[ $* == *$'\n'* ]] && exec git push "$@"
request push "$(printf '%s\n' "$(git rev-parse --absolute-git-dir 2>/dev/null)" $has_hook "$@")"
if [[ $status == hook ]]; then
  read -r remote <&3 && read -r url <&3
  while read -r line <&3 && [[ $line ]]; do updates+=$line$'\n'; done
  cd "$(git rev-parse --show-toplevel)" || exit
  printf %s "$updates" | "$hook" "$remote" "$url" 3>&- ||
    { echo "error: the pre-push hook failed, so nothing was pushed" >&2; exit 1; }
  echo go >&3
  read -r status <&3
fi
[[ $status == inside ]] && exec git push "$@" 3>&-
[[ $status == 'exit '* ]] || refused
cat <&3
exit "${status#exit }"
)sh";

/// In a dry run on the host, this hook shows what git would give to the real one.
constexpr std::string_view update_listing_hook = "#!/bin/sh\nsed 's/^/rein-update /' >&2\n";

struct GitPush {
  std::vector<std::string> arguments;  ///< They name the remote.
  std::string remote;
  std::string url;  ///< Without a password.

  /// Why the answer must not be remembered, worded to follow "and". Empty for an ordinary push.
  std::string_view risk;

  bool operator==(const GitPush&) const = default;
};

bool holds_link(const std::string& path) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator it(path, error), end; !error && it != end;
       it.increment(error))
    if (it->is_symlink(error)) return true;
  return os::link_target(path).has_value();
}

/// Reads the repository's settings on the host, to find out what a push would do.
class PushPlanner {
 public:
  explicit PushPlanner(const GitBridge::Parts& parts)
      : layout_(parts.files.layout()), root_(parts.root) {}

  /// Returns nothing unless the push is well understood, and cannot work in the sandbox.
  [[nodiscard]] std::optional<GitPush> plan(std::string_view repository,
                                            std::span<const std::string_view> arguments) const {
    if (repository != ask_git({"rev-parse", "--absolute-git-dir"})) return std::nullopt;
    GitPush push{.arguments = {arguments.begin(), arguments.end()}};
    for (const std::string& word : push.arguments) {
      if (RE2::FullMatch(word, "-[uqvn]+") ||
          is_among(word,
                   "--set-upstream --quiet --verbose --dry-run --tags --follow-tags "
                   "--all --atomic --porcelain --progress --no-verify"))
        continue;
      // An id of zeros deletes the branch that it is pushed to.
      static const RE2 destructive(R"(-[uqvnfd]+|--(delete|force|force-if-includes)|)"
                                   R"(--force-with-lease(=[\w./:-]+)?|(\+|0*:)[\w@./:-]+)");
      if (RE2::FullMatch(word, destructive))
        push.risk = "it may overwrite or delete what is there";
      else if (!RE2::FullMatch(word, R"([\w@][\w@./:-]*)"))
        return std::nullopt;
      if (word.starts_with('-')) continue;
      if (push.remote.empty()) push.remote = word;
    }
    // The default may change before the push, so spell out the remote that was judged.
    if (push.remote.empty()) push.arguments.push_back(push.remote = default_remote());
    // git also finds remotes in files that the agent can write, but the config comes first.
    if (push.remote.starts_with('-') ||
        ask_git({"config", fmt::format("remote.{}.url", push.remote)}).empty())
      return std::nullopt;
    push.url = ask_git({"remote", "get-url", "--push", "--all", "--", push.remote});
    if (push.url.empty() || push.url.contains('\n') || !needs_keys(push.url)) return std::nullopt;
    if (!is_contained())
      push.risk = push.risk.empty() ? "git would follow submodules or links outside the sandbox"
                                    : "it may overwrite or delete, and follow submodules or links";
    RE2::Replace(&push.url, "^(https?://)[^/]*@", "\\1");
    return push;
  }

 private:
  /// Returns git's output, or an empty string if it fails.
  [[nodiscard]] std::string ask_git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "git");
    const Program git = for_host_repository(
        *layout_, root_, {.argv = std::move(arguments), .timeout = std::chrono::seconds(10)});
    return std::string(trim(os::output_of(git, {}).value_or("")));
  }

  [[nodiscard]] std::string default_remote() const {
    const std::string branch = "branch." + ask_git({"symbolic-ref", "--short", "HEAD"});
    for (const std::string& key :
         {branch + ".pushRemote", std::string("remote.pushDefault"), branch + ".remote"})
      if (std::string name = ask_git({"config", key}); !name.empty()) return name;
    return "origin";
  }

  [[nodiscard]] bool needs_keys(const std::string& url) const {
    if (url.starts_with("http://") || url.starts_with("https://"))
      return !ask_git({"config", "--get-urlmatch", "credential.helper", url}).empty() ||
             os::exists(os::expand_home("~/.netrc"));
    const bool is_file = url.starts_with("file://");
    if (!is_file && RE2::PartialMatch(url, "^[^/]*:")) return true;
    const std::string path = os::expand_home(url.substr(is_file ? 7 : 0));
    return layout_->at(os::resolve(path, root_).value_or(path)) < Reach::write;
  }

  [[nodiscard]] bool is_contained() const {
    // A push writes refs and their logs, and a link there could lead it to any file of the user's.
    const std::string folder = ask_git({"rev-parse", "--path-format=absolute", "--git-common-dir"});
    return !holds_link(folder + "/refs") && !holds_link(folder + "/logs") &&
           !holds_link(folder + "/reftable") &&
           ask_git({"config", "--get-regexp", R"(^(push|submodule)\.recurse)"}).empty();
  }

  std::shared_ptr<const Layout> layout_;
  std::string root_;
};

Result<> approve_push(const GitBridge::Parts& parts, const GitPush& push,
                      const std::stop_token& stop) {
  const std::string grant = policy::grant_of("push", push.url);
  if (push.risk.empty() && parts.grants->has(grant)) return {};
  const std::string question = fmt::format(
      "git push {}\nA command wants to push to {}, with your keys and rights{}{}. Allow that?",
      join(push.arguments, " "), push.url, push.risk.empty() ? "" : ", and ", push.risk);
  const auto allowed = push.risk.empty() ? request_grant(parts.user, *parts.grants, question,
                                                         {grant}, YesHolds::once, stop)
                                         : parts.user.confirm(question, stop);
  if (!allowed) return fail("a push needs the user's keys or rights, and there is nobody to ask");
  if (!*allowed) return fail("the user declined the push");
  return {};
}

/// Makes a push that runs the hooks in the folder `hooks`, and none of the repository's.
Program push_program(const GitPush& push, const std::string& hooks) {
  Program git{.argv = {"git", "-c", "core.hooksPath=" + hooks, "push"},
              .env = {"GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never"}};
  git.argv.insert(git.argv.end(), push.arguments.begin(), push.arguments.end());
  return git;
}

std::string exit_reply(const Captured& git) {
  return fmt::format("exit {}\n{}{}", git.exit.ok() ? 0 : std::max(git.exit.code, 1), git.err,
                     git.out);
}

/// Has the script run the pre-push hook on the updates that a dry run has listed.
Result<> run_hook_inside(const GitPush& push, std::string_view listing, const os::Fd& client,
                         const std::stop_token& stop) {
  constexpr std::string_view prefix = "rein-update ";
  std::string message = fmt::format("hook\n{}\n{}\n", push.remote, push.url);
  for (const std::string_view line : split_lines(listing))
    if (line.starts_with(prefix)) message.append(line.substr(prefix.size())).append("\n");
  os::Poller poller(stop);
  std::string reply;
  if (!os::send_all(client, message + "\n", poller) || !os::receive_more(client, reply, poller))
    return fail("its pre-push hook failed");
  return {};
}

}  // namespace

std::string_view pushing_client() { return pushing_client_script; }

Result<std::string> serve_push(const GitBridge::Parts& parts, std::string_view request,
                               const os::Fd& client, const std::stop_token& stop) {
  const std::vector<std::string_view> lines = split(request, '\n');
  if (lines.size() < 2) return "inside\n";
  const auto arguments = std::span(lines).subspan(2);
  const auto plan = [&] { return PushPlanner(parts).plan(lines[0], arguments); };
  const std::optional<GitPush> push = plan();
  if (!push) return "inside\n";
  REIN_TRY(approve_push(parts, *push, stop));
  const auto is_unchanged = [&]() -> Result<> {
    if (plan() != push) return fail("the repository's settings changed meanwhile");
    return {};
  };

  if (lines[1] == "yes" && std::ranges::count(arguments, "--no-verify") == 0) {
    const std::string hooks = parts.folder + "/hooks";
    REIN_TRY(os::make_folders(hooks, os::private_folder));
    REIN_TRY(os::replace_file(hooks + "/pre-push", update_listing_hook, S_IRWXU));
    Program dry_run = push_program(*push, hooks);
    dry_run.argv.emplace_back("--dry-run");
    const Captured listed = REIN_TRY(parts.run_on_host(dry_run, stop, is_unchanged));
    if (!listed.exit.ok()) return exit_reply(listed);
    REIN_TRY(run_hook_inside(*push, listed.err, client, stop));
  }
  const Program git = push_program(*push, "/dev/null");
  return exit_reply(REIN_TRY(parts.run_on_host(git, stop, is_unchanged)));
}

}  // namespace rein::sandbox
