#pragma once

#include <map>
#include <mutex>

#include "base/os/linux/write_trap.hpp"
#include "workspace/sandbox/protected_files.hpp"

namespace rein::sandbox {

/// Answers the trapped system calls of sandboxed commands that the mounts alone would get wrong.
///
/// A call on a protected path does not run. It becomes a change for ProtectedFiles, and the command
/// sees the outcome as that of its call. A file other than a document that is opened there is a
/// draft in memory, which is reviewed at the first trapped call after it is closed, or at the
/// command's end. In the private layer, a write that is not to a tool's folder is refused, so that
/// it does not seem to succeed.
///
/// The trap can be deceived, so nothing here is a boundary: the mounts and the watch in
/// ProtectedFiles are. Thread-safe.
class WriteFilter {
 public:
  using Write = os::WriteTrap::Write;
  using Outcome = os::WriteTrap::Outcome;

  explicit WriteFilter(ProtectedFiles& files) : files_(files) {}

  Result<Outcome> filter(const Write& write);

  /// Reviews the drafts that are closed, as all are once no command has a process.
  void flush(bool all_are_closed);

  /// Holds back every trapped call of the sandbox for as long as the result lives.
  [[nodiscard]] std::unique_lock<std::mutex> pause();

  /// Returns a path in the private layer that was written since the last call, and that `command`
  /// names. Its author probably meant the host's file.
  std::string take_private_write(std::string_view command);

 private:
  /// The following functions need `mutex_` held.
  Result<Outcome> emulate(const Layout& layout, const Write& write);
  Result<Outcome> open_draft(const Layout& layout, const Write& write);
  Result<Outcome> rename(const Layout& layout, const Write& write);
  Outcome move_protected(const Layout& layout, const Write& write);
  Outcome filter_layer(const Layout& layout, const Write& write);
  void note_new_protected_paths(const Layout& layout, const Write& write);
  void note_checkout(const Layout& layout, const Write& write);
  void note_git_change(const Layout& layout, const Write& write);
  /// Returns false if a draft was refused.
  bool flush_except(const Write& write, bool all_are_closed = false);
  [[nodiscard]] FileState state_of(const std::string& path) const;

  ProtectedFiles& files_;
  std::mutex mutex_;
  std::map<std::string, os::Fd> drafts_;  ///< One without a descriptor is a removal.
  std::set<std::string> private_writes_;
  std::string index_lock_;  ///< git holds this file during a checkout.
};

}  // namespace rein::sandbox
