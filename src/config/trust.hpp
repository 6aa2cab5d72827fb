#pragma once

#include <string>
#include <vector>

#include "base/result.hpp"
#include "config/folders.hpp"

/// What the user has agreed to for a project, kept on the user's side.
namespace rein::config {

/// `files` are a project's settings, and the code that they name. Trust is for their content: a
/// pull that changes any of them ends it.
struct Trust {
  bool holds = false;
  std::string changed;  ///< The file that ended it, if it was ever given.
  std::string changes;  ///< All that differs from what was trusted, for a person.
};
Trust check_trust(const Folders& folders, const std::vector<std::string>& files);

/// Trust that has ended, and what `trust` needs to give it again.
struct LapsedTrust {
  std::string changes;
  std::vector<std::string> files;
  std::string entry;
  bool blocks_calls = false;  ///< So nothing runs unguarded, even if rein starts.
};

/// What is trusted in the repository `from` is trusted in its worktree `to`, with the same content.
Result<> extend_trust(const Folders& folders, const std::string& from, const std::string& to);

/// `entry` is where an extension was found, since its files may lie behind a link.
Result<> trust(const Folders& folders, const std::vector<std::string>& files,
               const std::string& entry = {});

/// Ends the trust in all that applies in `cwd`, also in files that are now missing or broken and
/// may come back as they were.
Result<> distrust(const Folders& folders, const std::string& cwd);

/// The rules that the user saved by answering "always" in a working folder.
Result<std::vector<std::string>> saved_approvals(const Folders& folders, const std::string& cwd);
Result<> save_approvals(const Folders& folders, const std::string& cwd,
                        const std::vector<std::string>& rules);
Result<> forget_approvals(const Folders& folders, const std::string& cwd);

}  // namespace rein::config
