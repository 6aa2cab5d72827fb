#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "os/fd.hpp"
#include "undo/notes.hpp"

namespace rein::undo {

/// A file in a snapshot, in git's terms. Empty if it is not there.
struct Version {
  std::string mode;
  std::string blob;
  [[nodiscard]] bool exists() const { return !mode.empty(); }
  bool operator==(const Version&) const = default;
};

/// A private git directory whose work tree is the project. It reads none of the user's or the
/// project's git settings, so nothing that the agent wrote can make it run a program, and it stores
/// bytes as they are.
class ObjectStore {
 public:
  ObjectStore(std::string folder, std::string root)
      : folder_(std::move(folder)), root_(std::move(root)) {}

  /// Makes the store if need be, and keeps other reins out of it while the result lives.
  Result<os::Fd> lock(const std::stop_token& stop) const;

  /// The rest needs that lock.
  Result<std::string> git(std::vector<std::string> arguments, const std::stop_token& stop,
                          std::string input = {}) const;

  /// The newest snapshot; empty if there is none.
  [[nodiscard]] std::string head() const;

  [[nodiscard]] Result<Notes> notes_of(const std::string& id) const;

  /// The low 32 bits of the inodes that the files of the index had.
  [[nodiscard]] Result<std::set<std::uint32_t>> inodes(const std::stop_token& stop) const;

  /// Makes a commit the newest snapshot.
  [[nodiscard]] Result<> keep(const std::string& id) const;

  /// After about `added` bytes have come in, drops older snapshots if it has more than `most`.
  [[nodiscard]] Result<> stay_within(std::uint64_t most, std::uint64_t added,
                                     const std::stop_token& stop) const;

  /// Removes the stores beside this one that no rein has used for a month.
  void remove_idle_neighbours() const;

 private:
  [[nodiscard]] Result<std::uint64_t> size(const std::stop_token& stop) const;

  /// Drops the older snapshots, half at a time. Gives the size that is left.
  [[nodiscard]] Result<std::uint64_t> shrink_to(std::uint64_t bytes,
                                                const std::stop_token& stop) const;

  std::string folder_;
  std::string root_;
};

/// The fields of git's `-z` output.
std::vector<std::string_view> fields_of(std::string_view output);

}  // namespace rein::undo
