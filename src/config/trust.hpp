#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "config/folders.hpp"

/// Stores the user's trust and saved approvals for each project, in the user's state folder.
namespace rein::config {

/// The result of `check_trust` for a project's settings files and the code that they name. Trust
/// covers their content, so a change to any of them, such as by a pull, revokes it.
struct Trust {
  bool holds = false;
  std::string changed;  ///< The first changed file, if the project was trusted before.
  std::string changes;  ///< Describes every change since then, for the user.
};
Trust check_trust(const Folders& folders, const std::vector<std::string>& files);

/// Settings or an extension that were trusted, and whose files have since changed or gone.
struct OutdatedTrust {
  std::string file;   ///< The first settings file, or the manifest.
  std::string entry;  ///< Empty for settings.
  std::string changes;
  /// The trusted text of each file. A binary or large one has none.
  std::map<std::string, std::optional<std::string>> texts;
};

/// Lists those that apply in `cwd`. `settings` are the files that its settings consist of now.
std::vector<OutdatedTrust> outdated_trust(const Folders& folders, const std::string& cwd,
                                          const std::vector<std::string>& settings);

/// Trust that a change has revoked, with what `renew` needs to grant it again.
struct LapsedTrust {
  std::string changes;
  std::vector<std::string> files;  ///< Empty if nothing is left to trust.
  std::string entry;
  /// The extension fails closed, so no call runs unguarded even if rein starts.
  bool blocks_calls = false;
  /// Trusted files that no longer provide their guards. Each is to be trusted as it is now.
  std::vector<std::string> former;
};

/// Accepts the changes.
Result<> renew(const Folders& folders, const LapsedTrust& lapsed);

/// Copies the trust in the repository `from` to its worktree `to`, for files with the same content.
Result<> extend_trust(const Folders& folders, const std::string& from, const std::string& to);

/// Records the current content of `files`, or their absence, as trusted. For an extension, `entry`
/// is where it was found, because its files may be behind a symlink.
Result<> trust(const Folders& folders, const std::vector<std::string>& files,
               const std::string& entry = {});

/// Trust in the `allow` rules and `env` of a Claude Code settings file, which `digest` identifies.
Result<> trust_grants(const Folders& folders, const std::string& file, const std::string& digest);
bool trusts_grants(const Folders& folders, const std::string& file, const std::string& digest);

/// Revokes the trust in everything that applies in `cwd`, including files that are now missing or
/// broken and might be restored.
Result<> distrust(const Folders& folders, const std::string& cwd);

/// The rules that the user saved by answering "always" in a working folder.
Result<std::vector<std::string>> saved_approvals(const Folders& folders, const std::string& cwd);
Result<> save_approvals(const Folders& folders, const std::string& cwd,
                        const std::vector<std::string>& rules);
Result<> revoke_approval(const Folders& folders, const std::string& cwd, const std::string& rule);
Result<> forget_approvals(const Folders& folders, const std::string& cwd);

}  // namespace rein::config
