#include "frontends/cli/trust_prompt.hpp"

#include <algorithm>

#include "base/os/linux/reaper.hpp"
#include "base/text.hpp"

namespace rein::cli {

Result<bool> offer_to_renew_trust(const session::ProjectContext& context, term::Output& err) {
  if (context.loaded.lapsed_guards.empty() || os::started_by_rein()) return false;
  const os::Fd keyboard = term::open_keyboard();
  if (!keyboard) return false;
  term::LineReader lines(keyboard.get());
  for (const config::LapsedTrust& lapsed : context.loaded.lapsed_guards) {
    err.report(trim(lapsed.changes));
    lines.discard_typed();
    err.text("That changes this project's guards. Trust it? [y]es [n]o ", term::Style::warning);
    const std::string answer = lower(trim(lines.next({}).value_or("")));
    err.line_ended();
    if (answer != "y" && answer != "yes")
      return misuse(
          "the change is not trusted, so rein does not start",
          "Revert it, or run `rein trust --revoke` to work without the settings that need trust.");
    REIN_TRY(config::renew(context.folders, lapsed));
  }
  return true;
}

}  // namespace rein::cli
