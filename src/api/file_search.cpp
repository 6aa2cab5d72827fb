#include "api/file_search.hpp"

#include <thread>

#include "base/combined_stop_token.hpp"

namespace rein {
namespace {

/// Prints each ignore file or git file in, below or above `$1` that would never end, and a NUL.
constexpr const char* list_endless_files = R"(exec 2>/dev/null
  check='for f; do [ ! -e "$f" ] || [ -f "$f" ] || [ -d "$f" ] || [ "$f" -ef /dev/null ] || printf "%s\000" "$f"; done'
  git=${XDG_CONFIG_HOME:-$HOME/.config}/git
  start=$1 up=$1
  set -- "$HOME/.gitconfig" "$git/config" "$git/ignore"
  while :; do
    set -- "$@" "$up/.gitignore" "$up/.ignore" "$up/.rgignore" "$up/.git/info/exclude" \
      "$up/.git/HEAD" "$up/.git/config" "$up/.git/index" "$up/.git/packed-refs" \
      "$up/.gitattributes"
    [ -n "$up" ] || break
    up=${up%/*}
  done
  eval "$check"
  exec find "$start" \( -name .gitignore -o -name .ignore -o -name .rgignore \
    -o -name .gitattributes -o -path '*/.git/info/exclude' \) ! -type f ! -type d -exec sh -c "$check" sh {} \;)";

/// Returns the path of one such file, or an empty string.
std::string find_endless_file(Workspace& workspace, const std::string& folder,
                              const std::stop_token& stop) {
  std::string output;
  const auto take = [&](std::string_view bytes) { return !output.append(bytes).contains('\0'); };
  std::ignore = workspace.run({.argv = {"sh", "-c", list_endless_files, "sh", folder}}, take, stop);
  return output.contains('\0') ? output.substr(0, output.find('\0')) : "";
}

}  // namespace

Result<> stop_if_stalled(Workspace& workspace, const std::string& folder,
                         const std::function<void(const std::stop_token&)>& work,
                         const std::stop_token& stop) {
  // Looking first would make every search walk the ignored folders too.
  const Duration patience = std::chrono::milliseconds(workspace.is_remote() ? 1000 : 300);
  std::string endless;
  {
    std::stop_source stalled;
    const CombinedStopToken either(stop, stalled.get_token());
    const std::jthread watchdog([&](const std::stop_token& ended) {
      if (sleep_for(patience, ended)) endless = find_endless_file(workspace, folder, ended);
      if (!endless.empty()) stalled.request_stop();
    });
    work(either.token());
  }
  if (endless.empty()) return {};
  return fail(endless + " is a pipe or a device, which git would read for ever",
              "Remove it, or put a regular file in its place.");
}

Result<Exit> run_search(Workspace& workspace, const std::string& folder, Program program,
                        const OutputSink& sink, const std::function<void()>& restart,
                        const std::stop_token& stop) {
  Result<Exit> exit;
  const Result<> unstalled = stop_if_stalled(
      workspace, folder,
      [&](const std::stop_token& either) { exit = workspace.run(program, sink, either); }, stop);
  if (unstalled || (exit && exit->ok())) return exit;
  if (program.argv.front() != "rg") return std::unexpected(unstalled.error());
  restart();
  program.argv.insert(program.argv.begin() + 1, "--no-ignore");
  const std::string rules = workspace.resolve(".gitignore").value_or("");
  if (const auto info = workspace.stat(rules); info && info->kind == FileInfo::Kind::file)
    program.argv.insert(program.argv.begin() + 1, "--ignore-file=" + rules);
  return workspace.run(program, sink, stop);
}

}  // namespace rein
