#include "api/file_search.hpp"

#include <thread>

#include "base/combined_stop_token.hpp"

namespace rein {
namespace {

/// Prints a line for each ignore file or git file in, below or above `$1` that would never end.
constexpr const char* find_endless_files = R"(exec 2>/dev/null
  check='for f; do [ ! -e "$f" ] || [ -f "$f" ] || [ -d "$f" ] || [ "$f" -ef /dev/null ] || echo endless; done'
  git=${XDG_CONFIG_HOME:-$HOME/.config}/git
  start=$1 up=$1
  set -- "$HOME/.gitconfig" "$git/config" "$git/ignore"
  while :; do
    set -- "$@" "$up/.gitignore" "$up/.ignore" "$up/.rgignore" "$up/.git/info/exclude" \
      "$up/.git/HEAD" "$up/.git/config" "$up/.git/index" "$up/.gitattributes"
    [ -n "$up" ] || break
    up=${up%/*}
  done
  eval "$check"
  exec find "$start" \( -name .gitignore -o -name .ignore -o -name .rgignore \
    -o -name .gitattributes -o -path '*/.git/info/exclude' \) ! -type f ! -type d -exec sh -c "$check" sh {} \;)";

bool has_endless_ignore_file(Workspace& workspace, const std::string& folder,
                             const std::stop_token& stop) {
  bool found = false;
  const auto take = [&](std::string_view bytes) {
    found = found || bytes.contains("endless");
    return !found;
  };
  std::ignore = workspace.run({.argv = {"sh", "-c", find_endless_files, "sh", folder}}, take, stop);
  return found;
}

}  // namespace

Result<Exit> run_search(Workspace& workspace, const std::string& folder, Program program,
                        const OutputSink& sink, const std::function<void()>& restart,
                        const std::stop_token& stop) {
  // Looking first would make every search walk the ignored folders too.
  const Duration patience = std::chrono::milliseconds(workspace.is_remote() ? 1000 : 300);
  std::stop_source stuck;
  {
    const CombinedStopToken either(stop, stuck.get_token());
    const std::jthread watchdog([&](const std::stop_token& ended) {
      if (sleep_for(patience, ended) && has_endless_ignore_file(workspace, folder, ended))
        stuck.request_stop();
    });
    auto exit = workspace.run(program, sink, either.token());
    if (!stuck.stop_requested() || (exit && exit->ok()) || program.argv.front() != "rg")
      return exit;
  }
  restart();
  program.argv.insert(program.argv.begin() + 1, "--no-ignore");
  const std::string rules = workspace.resolve(".gitignore").value_or("");
  if (const auto info = workspace.stat(rules); info && info->kind == FileInfo::Kind::file)
    program.argv.insert(program.argv.begin() + 1, "--ignore-file=" + rules);
  return workspace.run(program, sink, stop);
}

}  // namespace rein
