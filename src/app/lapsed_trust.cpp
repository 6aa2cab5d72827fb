#include "app/lapsed_trust.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/reaper.hpp"

namespace rein::app {

Result<> require_guards(const Context& context) {
  const auto lapsed =
      std::ranges::find(context.loaded.lapsed_guards, false, &config::LapsedTrust::blocks_calls);
  if (lapsed == context.loaded.lapsed_guards.end()) return {};
  return misuse(
      fmt::format("{}\nThis project's hooks or extensions are no longer trusted, and rein does not "
                  "work without them",
                  trim(context.secrets.redact(lapsed->changes))),
      "Read the change, then run `rein trust`; or `rein trust --revoke` to do without them.");
}

Result<bool> offer_to_renew_trust(const Context& context, term::Output& err) {
  if (context.loaded.lapsed_guards.empty() || os::started_by_rein()) return false;
  const os::Fd keyboard = term::open_keyboard();
  if (!keyboard) return false;
  term::LineReader lines(keyboard.get());
  for (const config::LapsedTrust& lapsed : context.loaded.lapsed_guards) {
    err.line(trim(context.secrets.redact(lapsed.changes)));
    lines.discard_typed();
    err.text("Its hooks or extensions run only if you trust that change. Trust it? [y]es [n]o ",
             term::Style::warning);
    const std::string answer = lower(trim(lines.next({}).value_or("")));
    err.line_ended();
    if (answer != "y" && answer != "yes")
      return misuse("the change is not trusted, so rein does not start",
                    "Take it back, or run `rein trust --revoke` to work without what it guards.");
    REIN_TRY(config::trust(context.folders, lapsed.files, lapsed.entry));
  }
  return true;
}

}  // namespace rein::app
