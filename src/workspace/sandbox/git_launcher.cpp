#include "workspace/sandbox/git_launcher.hpp"

#include <re2/re2.h>
#include <sys/stat.h>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/shell/parse.hpp"

namespace rein::sandbox {
namespace {

constexpr std::string_view launcher_script = R"sh(#!/bin/sh
# Starts git. In rein's sandbox, a push or a fetch can ask for the user's keys.
set -f
IFS=: rein_path=
for rein_word in $PATH; do
  [ "$rein_word/git" -ef "$0" ] || rein_path=$rein_path:$rein_word
done
PATH=${rein_path#:}
unset -f git
for rein_word; do
  case $rein_word in
    push | fetch | pull | clone | ls-remote | remote | submodule)
      [ -x "${REIN_GIT-}" ] && exec "$REIN_GIT" "$@" ;;
  esac
done
exec git "$@"
)sh";

}  // namespace

std::string git_launcher_folder(const std::string& cache, const workspace::HostOptions& host) {
  return host.remove_scratch ? host.scratch + "/bin" : cache + "/sandbox/bin";
}

Result<> install_git_launcher(const std::string& folder) {
  const std::string path = folder + "/git";
  if (os::read_file(path).value_or("") == launcher_script) return {};
  REIN_TRY(os::make_folders(folder, os::private_folder));
  return os::replace_file(path, launcher_script, S_IRWXU);
}

void use_git_launcher(Program& program, const std::string& folder, const std::string& script) {
  program.env.push_back("REIN_GIT=" + script);
  if (const std::string path = os::env("PATH"); !path.empty())
    program.env.push_back(fmt::format("PATH={}:{}", folder, path));
  static const RE2 uses_remote(R"(\bgit\b.*\b(push|fetch|pull|clone|remote|submodule)\b)",
                               RE2::Latin1);
  if (!RE2::PartialMatch(program.argv.back(), uses_remote)) return;
  // The line may have another PATH. bash takes a variable of this form for a function.
  for (const char* name : {"git", "timeout", "env", "nice", "nohup", "xargs"})
    program.env.push_back(
        fmt::format(R"(BASH_FUNC_{0}%%=() {{ PATH={1}:$PATH command {0} "$@"; }})", name,
                    shell::quote(folder)));
}

}  // namespace rein::sandbox
