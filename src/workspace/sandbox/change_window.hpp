#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "workspace/sandbox/review_record.hpp"

namespace rein::sandbox {

/// The files of agents' settings and of repositories, by the path of each, such as `web/.claude`.
using SettingsFiles = std::map<std::string, Snapshot>;

/// Tells which files commands may have changed since the last review, from facts that no command
/// can forge. A file that was written has a later change time (ctime). One that came with a renamed
/// folder has not, but its inode was not in such a place before the first rename. Not thread-safe.
class ChangeWindow {
 public:
  /// Changes count from `start`, unless the window is open already.
  void open(WallTime start);
  void close();
  [[nodiscard]] bool is_open() const { return start_.has_value(); }

  /// Where files were before the first rename. A review after a crash needs that too.
  [[nodiscard]] const Places& places() const { return places_; }
  void set_places(Places places) { places_ = std::move(places); }

  /// Notes which files are in place. Call this before the first rename in the window.
  void add_present(const SettingsFiles& found);

  /// Returns `now`, the files of the settings at `top`, as they were when the window began. A
  /// changed file is left out unless an accepted state of it is known.
  [[nodiscard]] Snapshot at_start(const std::string& top, Snapshot now) const;

  /// Notes a state that needs no further review.
  void accept(const std::string& path, const FileState& state);

  /// Starts the window again at `start`, when a search began that gave `found`. Changes in the
  /// `unreadable` folders go on counting from the old start. Returns those of the user's folders
  /// that have become unreadable in this window.
  std::vector<std::string> advance(WallTime start, const SettingsFiles& found,
                                   const std::vector<std::string>& unreadable);

 private:
  [[nodiscard]] WallTime start_for(const std::string& path) const;
  [[nodiscard]] bool may_have_changed(const std::string& top, const std::string& path) const;
  [[nodiscard]] bool is_in_new_bare_repository(const std::string& top,
                                               const std::string& path) const;
  void add_places(const SettingsFiles& found);

  std::optional<WallTime> start_;
  Places places_;  ///< Empty until a rename is expected.
  std::map<std::string, WallTime> unsearched_since_;
  Snapshot accepted_;
};

}  // namespace rein::sandbox
