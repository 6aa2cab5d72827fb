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
#include "config/folders.hpp"
#include "policy/patterns.hpp"
#include "workspace/sandbox/grant_request.hpp"
#include "workspace/sandbox/host_git.hpp"

namespace rein::sandbox {
namespace {

/// It gets the position of "push" and git's arguments, and sends these lines: the repository, its
/// working tree, whether it has a pre-push hook, the number of `-c` settings, those, and the push's
/// arguments. The reply is "inside", or "exit CODE" and git's output, or an error. Before that may
/// come "hook", the hook's two arguments and its input up to an empty line; the script then answers
/// "go".
constexpr std::string_view pushing_client_script = R"sh(
git=(git "${@:2:$1-1}") settings=()
shift $(($1 + 1))
for ((at = 1; at < ${#git[@]}; ++at)); do
  case ${git[at]} in
    -c) settings+=("${git[++at]}") ;;
    -C | --git-dir | --work-tree) ((++at)) ;;
    --git-dir=* | --work-tree=* | -[pP] | --no-pager | --paginate | --no-optional-locks) ;;
    *) exec "${git[@]}" push "$@" ;;
  esac
done
[[ ${git[*]}$* == *$'\n'* ]] && exec "${git[@]}" push "$@"
path() { "${git[@]}" rev-parse --path-format=absolute "$@" 2>/dev/null; }
hook=$(path --git-path hooks/pre-push) tree=$(path --show-toplevel)
[[ -x $hook ]] && has_hook=yes || has_hook=no
request push "$(printf '%s\n' "$(path --absolute-git-dir)" "$tree" $has_hook \
  ${#settings[@]} "${settings[@]}" "$@")"
if [[ $status == hook ]]; then
  read -r remote <&3 && read -r url <&3
  while read -r line <&3 && [[ $line ]]; do updates+=$line$'\n'; done
  cd "$tree" || exit
  if ! printf %s "$updates" | "$hook" "$remote" "$url" 3>&-; then
    echo "error: the pre-push hook failed, so nothing was pushed"
    grep -qsE 'git[- ]lfs|filter=lfs' "$hook" .gitattributes &&
      echo "rein's sandbox: Git LFS uploads its files in that hook, which runs without the" \
        "user's keys. If that is the cause, call bash with unsandboxed: true for this push."
    exit 1
  fi >&2
  echo go >&3
  read -r status <&3
fi
[[ $status == inside ]] && exec "${git[@]}" push "$@" 3>&-
[[ $status == 'exit '* ]] || refused
cat <&3
exit "${status#exit }"
)sh";

/// In a dry run on the host, this hook shows what git would give to the real one.
constexpr std::string_view update_listing_hook = "#!/bin/sh\nsed 's/^/rein-update /' >&2\n";

struct GitPush {
  std::vector<std::string> settings;   ///< The values of `-c` that the host's git gets.
  std::vector<std::string> dropped;    ///< The keys of the others.
  std::vector<std::string> arguments;  ///< They name the remote.
  std::string remote;
  std::string url;  ///< Without a password.

  /// Why the answer must not be remembered, worded to follow "and". Empty for an ordinary push.
  std::string_view risk;

  bool operator==(const GitPush&) const = default;
};

/// Sorts the values of `-c` into `push`. Returns false if one changes what is pushed or where to.
bool take_settings(GitPush& push, std::span<const std::string_view> settings) {
  static const RE2 harmless(
      R"((?i)((color|advice)\.[\w.]+|push\.(default|followtags|autosetupremote)|protocol\.version|)"
      R"(pack\.(threads|window|depth|compression)|core\.(compression|quotepath)|)"
      R"(http\.(postbuffer|version|lowspeedlimit|lowspeedtime))(=[\w./-]*)?)");
  static const RE2 redirects(
      R"((?i)(url|branch|push|submodule|include(if)?)\..*|http\..*extraheader|)"
      R"(remote\.(pushdefault|.*\.(url|pushurl|push|mirror)))",
      RE2::Latin1);
  for (const std::string_view setting : settings) {
    const std::string_view key = setting.substr(0, setting.find('='));
    if (RE2::FullMatch(setting, harmless))
      push.settings.emplace_back(setting);
    else if (RE2::FullMatch(key, redirects))
      return false;
    else
      push.dropped.push_back(excerpt(key, 80));
  }
  return true;
}

/// Whether each change to the settings of the repository in `tree` is reviewed before a push.
bool is_reviewed_tree(const Layout& layout, const std::string& tree) {
  return os::resolve(tree, "/").value_or("") == tree && layout.at(tree) == Reach::write &&
         is_scanned(layout, tree) && config::has_repository(tree) &&
         !os::link_target(tree + "/.git");
}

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
  /// With `is_other`, the repository is not the project's own.
  PushPlanner(const GitBridge::Parts& parts, bool is_other)
      : layout_(parts.files.layout()), root_(parts.root), is_other_(is_other) {}

  /// Returns nothing unless the push is well understood, and cannot work in the sandbox.
  [[nodiscard]] std::optional<GitPush> plan(std::string_view repository,
                                            std::span<const std::string_view> settings,
                                            std::span<const std::string_view> arguments) const {
    if (repository != ask_git({"rev-parse", "--absolute-git-dir"})) return std::nullopt;
    GitPush push{.arguments = {arguments.begin(), arguments.end()}};
    if (!take_settings(push, settings)) return std::nullopt;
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
    // The user may never have run git there, as in a repository that came in an archive.
    if (is_other_ && !has_plain_settings(std::string(repository)))
      push.risk =
          push.risk.empty()
              ? "that repository's own settings may run programs"
              : "it may overwrite, delete, follow links, and run that repository's programs";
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

  [[nodiscard]] std::string common_folder() const {
    return ask_git({"rev-parse", "--path-format=absolute", "--git-common-dir"});
  }

  [[nodiscard]] bool has_plain_settings(const std::string& repository) const {
    const std::string folder = common_folder();
    return has_only_harmless_settings(*layout_, folder, folder + "/config") &&
           has_only_harmless_settings(*layout_, folder, repository + "/config.worktree");
  }

  [[nodiscard]] bool is_contained() const {
    // A push writes refs and their logs, and a link there could lead it to any file of the user's.
    const std::string folder = common_folder();
    return !holds_link(folder + "/refs") && !holds_link(folder + "/logs") &&
           !holds_link(folder + "/reftable") &&
           ask_git({"config", "--get-regexp", R"(^(push|submodule)\.recurse)"}).empty();
  }

  std::shared_ptr<const Layout> layout_;
  std::string root_;
  bool is_other_;
};

/// The rules have seen only the command line, which may have been a script's name.
Result<> check_deny_rules(const std::vector<std::string>& denied,
                          const std::vector<std::string>& arguments) {
  const std::string line(trim("git push " + join(arguments, " ")));
  for (const std::string& pattern : denied)
    if (policy::TextPattern(pattern).matches(line))
      return fail(fmt::format("the rule `bash({})` denies it", pattern));
  return {};
}

Result<> approve_push(const GitBridge::Parts& parts, const GitPush& push,
                      std::string_view other_tree, const std::stop_token& stop) {
  const std::string grant = policy::grant_of("push", push.url);
  if (push.risk.empty() && parts.grants->has(grant)) return {};
  std::string options = other_tree.empty() ? "" : fmt::format(" -C {}", other_tree);
  for (const std::string& setting : push.settings) options += " -c " + setting;
  const std::string question = fmt::format(
      "git{} push {}\nA command wants to push to {}, with your keys and rights{}{}. Allow that?",
      options, join(push.arguments, " "), push.url, push.risk.empty() ? "" : ", and ", push.risk);
  const auto allowed = push.risk.empty() ? request_grant(parts.user, *parts.grants, question,
                                                         {grant}, YesHolds::once, stop)
                                         : parts.user.confirm(question, stop);
  if (!allowed) return fail("a push needs the user's keys or rights, and there is nobody to ask");
  if (!*allowed) return fail("the user declined the push");
  return {};
}

/// Makes a push that runs the hooks in the folder `hooks`, and none of the repository's.
Program push_program(const GitPush& push, const std::string& hooks) {
  Program git{.argv = {"git", "-c", "core.hooksPath=" + hooks},
              .env = {"GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never"}};
  for (const std::string& setting : push.settings) git.argv.insert(git.argv.end(), {"-c", setting});
  git.argv.emplace_back("push");
  git.argv.insert(git.argv.end(), push.arguments.begin(), push.arguments.end());
  return git;
}

std::string exit_reply(const GitPush& push, const Captured& git) {
  const std::string note =
      push.dropped.empty()
          ? ""
          : fmt::format("rein's sandbox: a push with the user's keys ignores -c {}\n",
                        join(push.dropped, ", "));
  return fmt::format("exit {}\n{}{}{}", git.exit.ok() ? 0 : std::max(git.exit.code, 1), note,
                     git.err, git.out);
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

Result<std::string> serve_push(const GitBridge::Parts& project,
                               const std::vector<std::string>& denied, std::string_view request,
                               const os::Fd& client, const std::stop_token& stop) {
  const std::vector<std::string_view> lines = split(request, '\n');
  constexpr std::size_t heading = 4;
  if (lines.size() < heading) return "inside\n";
  const auto count = static_cast<std::size_t>(parse_integer(lines[3]).value_or(-1));
  if (count > lines.size() - heading) return "inside\n";
  const auto settings = std::span(lines).subspan(heading, count);
  const auto arguments = std::span(lines).subspan(heading + count);
  REIN_TRY(check_deny_rules(denied, std::vector<std::string>(arguments.begin(), arguments.end())));
  GitBridge::Parts parts = project;
  const bool is_other = !lines[1].empty() && lines[1] != config::repository_root(project.root);
  if (is_other) parts.root = lines[1];
  if (is_other && !is_reviewed_tree(*parts.files.layout(), parts.root)) return "inside\n";
  const auto plan = [&] {
    return PushPlanner(parts, is_other).plan(lines[0], settings, arguments);
  };
  const std::optional<GitPush> push = plan();
  if (!push) return "inside\n";
  REIN_TRY(check_deny_rules(denied, push->arguments));
  REIN_TRY(approve_push(parts, *push, is_other ? lines[1] : "", stop));
  const auto is_unchanged = [&]() -> Result<> {
    if (plan() != push) return fail("the repository's settings changed meanwhile");
    return {};
  };

  if (lines[2] == "yes" && std::ranges::count(arguments, "--no-verify") == 0) {
    const std::string hooks = parts.folder + "/hooks";
    REIN_TRY(os::make_folders(hooks, os::private_folder));
    REIN_TRY(os::replace_file(hooks + "/pre-push", update_listing_hook, S_IRWXU));
    Program dry_run = push_program(*push, hooks);
    dry_run.argv.emplace_back("--dry-run");
    const Captured listed = REIN_TRY(parts.run_on_host(dry_run, stop, is_unchanged));
    if (!listed.exit.ok()) return exit_reply(*push, listed);
    REIN_TRY(run_hook_inside(*push, listed.err, client, stop));
  }
  const Program git = push_program(*push, "/dev/null");
  return exit_reply(*push, REIN_TRY(parts.run_on_host(git, stop, is_unchanged)));
}

}  // namespace rein::sandbox
