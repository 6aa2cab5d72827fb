#include "workspace/sandbox/denial_hints.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

bool says(std::string_view text, const std::string& regex) {
  return RE2::PartialMatch(text, RE2("(?i)" + regex, RE2::Latin1));
}

/// The words of `text` that could be paths, as the host resolves them.
std::vector<std::string> paths_in(const DenialContext& context, std::string_view text) {
  static const RE2 word(R"(([~\w./+@-]*[\w/]))", RE2::Latin1);
  const std::string plain = replace_all(text, "$HOME", "~");
  re2::StringPiece rest(plain);
  std::vector<std::string> paths;
  for (std::string found; paths.size() < 64 && RE2::FindAndConsume(&rest, word, &found);)
    if (auto path = os::resolve(os::expand_home(found), context.root))
      paths.push_back(std::move(*path));
  return paths;
}

std::string about_path(const DenialContext& context, const std::string& path, bool refused) {
  const Reach reach = context.layout.at(path);
  if (reach == Reach::hidden && (refused || os::exists(path))) return path + " is hidden";
  if (reach == Reach::own && !is_within(path, "/dev") &&
      (context.mounts ? !refused && os::exists(path) : refused))
    return context.mounts ? fmt::format("the host's {} is out of sight", path)
                          : "temporary files go in $TMPDIR, and not in " + os::parent_of(path);
  // A shell starts its error message with its own path, so programs are skipped.
  if (reach == Reach::read && refused && !context.mounts && !path.contains("/bin/"))
    return path + " is read-only";
  return {};
}

std::string about_files(const DenialContext& context, std::string_view output) {
  static const RE2 refusal("(?i)permission denied|EACCES|not permitted", RE2::Latin1);
  static const RE2 absence("(?i)no such file|ENOENT", RE2::Latin1);
  static const RE2 busy("(?i)resource busy|EBUSY|cross-device link", RE2::Latin1);
  if (says(output, "read-only file ?system|EROFS"))
    return "only the project and temporary folders are writable, and in them not protected paths";
  if (context.mounts &&
      says(output, "unsupported file type|can only add regular files|cannot create special file"))
    return "a file that a rule hides cannot be read, so name the other files and leave that one "
           "out";
  if (!context.mounts && says(output, "out of pty|openpty|/dev/ptmx"))
    return "no terminal can be opened";
  for (const std::string_view line : split_lines(output)) {
    const bool refused = RE2::PartialMatch(line, refusal);
    const bool pinned = RE2::PartialMatch(line, busy);
    if (!refused && !pinned && !RE2::PartialMatch(line, absence)) continue;
    for (const std::string& path : paths_in(context, line)) {
      if (pinned && context.layout.areas.contains(path))
        return path + " is protected, or holds a protected path";
      if (std::string why = about_path(context, path, refused); !pinned && !why.empty()) return why;
    }
    if (pinned && context.mounts)
      return "a protected path and the folders above it cannot be moved or removed";
  }
  return {};
}

std::string about_network(const DenialContext& context, std::string_view command,
                          std::string_view output) {
  if (context.network == config::Network::Kind::all) return {};
  const bool unreachable =
      says(output,
           "(could ?n.?t|unable to|failed to) resolve (host|proxy|address)|failure resolving|name "
           "resolution|name or service not known|"
           "network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|no such host|unknown ?host|bad "
           "address|"
           "dial (tcp|udp)|using offline mode|but --offline was|\\(from versions: none\\)");
  // A silent curl or wget reports failure only through its exit code.
  const bool fetches =
      says(command, R"(\b(curl|wget)\b)") && says(output, R"(\[exit code [467]\]$)");
  if (unreachable || (fetches && !says(command, R"(localhost|127\.0\.0\.1)")))
    return context.network == config::Network::Kind::none
               ? "there is no network"
               : "the network is reached only through the proxy in $HTTPS_PROXY";
  if (fetches || (says(output, "connection refused|ECONNREFUSED|(could ?n.?t|failed to) connect") &&
                  says(output, R"(localhost|127\.0\.0\.1|::1)")))
    return "localhost is the sandbox's own, so a server answers only if a command here started it, "
           "or the user allows its port";
  return {};
}

}  // namespace

std::string diagnose(const DenialContext& context, std::string_view command,
                     std::string_view output) {
  if (says(output, "no new privileges|sudo: .*(setuid|PERM_|setres[ug]id|owned by uid)"))
    return "commands have no privileges, and cannot gain any";
  if (says(output,
           R"(docker\.sock|docker daemon|podman\.sock|connect to (the )?bus|authentication agent)"))
    return "the host's sockets are hidden";
  if (says(output, "batch (request|response): .*(ssh|credentials|authenticat|authoriz|denied)"))
    return "Git LFS does not have the user's keys";
  if (says(output,
           "fatal: (could not read (from remote|username)|authentication failed)|"
           "unpack(er error| failed)"))
    return "git has the user's keys only if the user can be asked, and git is found through the "
           "PATH. A push must go from a repository in the project to a named remote, with common "
           "options";
  if (std::string why = about_files(context, output); !why.empty()) return why;
  return about_network(context, command, output);
}

}  // namespace rein::sandbox
