#include "policy/shell_state_footprint.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

namespace rein::policy {

Footprint in_shell_context(Footprint print, const Effect& effect, Workspace& workspace) {
  if (!effect.shell || effect.shell->is_fresh() || workspace.is_enforced()) return print;
  const auto& [folder, variables] = *effect.shell;
  if (!folder.empty()) {
    print.subject =
        fmt::format("cd {} && {}", shell::quote(workspace.shown(folder)), print.subject);
    print.written = shell::parse(print.subject);
  }
  if (variables.empty()) return print;
  // A saved approval holds a hash, because a value may be a secret.
  print.subject = fmt::format("{} # with variables {}", trim(print.subject),
                              sha256(join(variables, "\n")).substr(0, 32));
  print.written.intricate = true;
  return print;
}

}  // namespace rein::policy
