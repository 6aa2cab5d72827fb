#include "session/trust_renewal.hpp"

#include "base/os/linux/reaper.hpp"
#include "base/text.hpp"
#include "config/lapsed_guards.hpp"
#include "session/provider_names.hpp"

namespace rein::session {
namespace {

using Lapses = std::vector<config::LapsedTrust>;

/// Looks at the files again, since they may have changed since the settings were read.
Result<Lapses> current_lapses(const ProjectContext& context) {
  config::ExtensionSearch search = context.loaded.extension_search;
  if (search.trust_project) return Lapses();
  search.named.clear();
  const auto project = config::read_project(context.cwd, provider_names());
  // A broken file cannot be applied, so the guards that the session has go on working.
  if (!project && context.loaded.lapsed_guards.empty()) return Lapses();
  return config::find_lapsed_guards(REIN_TRY(project), search,
                                    REIN_TRY(config::find_extensions(search)), provider_names())
      .all;
}

std::string changes_of(const Lapses& lapses) {
  std::string text;
  for (const config::LapsedTrust& one : lapses) text += one.changes;
  return text;
}

}  // namespace

Result<bool> renew_trust(const ProjectContext& context, UserPrompter& user,
                         const std::stop_token& stop) {
  // Only what was shown is trusted, so a change during the question leads to another question.
  for (std::string accepted;;) {
    const Lapses lapses = REIN_TRY(current_lapses(context));
    if (lapses.empty()) return !context.loaded.lapsed_guards.empty();
    const std::string changes = changes_of(lapses);
    if (changes == accepted) {
      for (const config::LapsedTrust& one : lapses) REIN_TRY(config::renew(context.folders, one));
      return true;
    }
    const std::string question =
        fmt::format("{}\nThat changes this project's guards. Trust it, and go on?", trim(changes));
    if (os::started_by_rein() || user.confirm(question, stop) != true)
      return stop.stop_requested() ? cancelled() : lapse_refusal(context, changes);
    accepted = changes;
  }
}

std::unexpected<Error> lapse_refusal(const ProjectContext& context, const std::string& changes) {
  return misuse(
      fmt::format(
          "{}\nThat changes this project's guards, and rein does not work until you trust it",
          trim(context.secrets.redact(changes))),
      "Read the change, then run `rein trust`; or `rein trust --revoke` to do without them.");
}

}  // namespace rein::session
