#pragma once

#include <future>
#include <string>
#include <string_view>
#include <thread>

#include "api/workspace.hpp"

namespace rein::agent {

/// How a system prompt ends its description of a repository. Only a model that was told this gets
/// the note about uncommitted changes.
constexpr std::string_view changes_not_checked = "not checked for uncommitted changes";

/// Tells the model about uncommitted changes after its first tool call, when the sandbox is running
/// anyway. git runs only in there, since a repository's settings can make it run programs.
class UncommittedChanges {
 public:
  /// Starts `git status`, and waits for it unless the repository is large. Borrows `workspace`.
  UncommittedChanges(Workspace& workspace, bool is_planning, const std::stop_token& stop);

  /// Returns the note once, when it is ready. Otherwise, or with no changes, the text is empty.
  std::string take_note();

 private:
  std::future<std::string> note_;
  std::jthread thread_;
};

}  // namespace rein::agent
