#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/harness.hpp"
#include "harness/word_matching.hpp"

namespace rein::harness {

struct GitState {
  struct Ref {
    std::string object;
    std::string content;  ///< Its type, tree and subject: what two equal attempts have in common.
    bool operator==(const Ref&) const = default;
  };

  bool repository = false;
  std::string branch;  ///< Empty if HEAD is detached.
  std::string head;
  std::string subject;  ///< Of HEAD.
  std::size_t commits = 0;
  std::size_t stashes = 0;
  std::map<std::string, Ref> refs;           ///< By their full names.
  std::map<std::string, std::string> dirty;  ///< Paths, with the two letters of their status.
  bool operator==(const GitState&) const = default;
};

/// The project as the model may see it. Content comes through the gate, as for any read, and names
/// leave out what the rules hide. Paths are relative to the root.
class ProjectView {
 public:
  explicit ProjectView(RunContext& run) : run_(run) {}

  /// Call after the files have changed.
  void forget();

  /// Those that git does not ignore, in order.
  const std::vector<std::string>& files();

  /// The names at the top, as they are.
  std::vector<std::string> names();

  std::vector<std::string> archive_members(const std::string& path);

  /// The names in a folder, with a slash after each folder's.
  std::vector<std::string> list(const std::string& folder);

  bool is_file(const std::string& path) { return kind_of(path) == FileInfo::Kind::file; }
  bool is_folder(const std::string& path) { return kind_of(path) == FileInfo::Kind::folder; }
  bool exists(const std::string& path);

  /// Nothing if it is hidden, missing, binary or too large. Stays valid until `forget`.
  const std::optional<std::string>& read(const std::string& path);

  /// The first lines of a file, which may be a large one.
  std::string head(const std::string& path, std::size_t lines);

  /// The files in which a regular expression matches.
  std::vector<std::string> containing(const std::string& pattern);

  /// The files that have most to do with `keywords`, best first. Rare words count for more.
  std::vector<std::string> ranked(const Keywords& keywords, std::span<const std::string> phrases,
                                  std::size_t most);

  /// What git printed; nothing if it failed.
  std::optional<std::string> git(std::vector<std::string> arguments);
  const GitState& git_state();

  /// How the tests probably run, or just those of `file`. Empty if nothing tells.
  std::string test_command(const std::string& file = {});

  bool has_program(std::string_view name) { return run_.workspace.has_program(name); }

  [[nodiscard]] std::string absolute(std::string_view path) const;
  [[nodiscard]] bool hides(std::string_view path) const { return run_.hides(absolute(path)); }

 private:
  std::optional<FileInfo::Kind> kind_of(const std::string& path);
  std::optional<std::string> output_of(std::vector<std::string> argv);
  std::vector<std::string> paths_from(std::vector<std::string> argv);
  std::string python_test_command(const std::string& file, bool alone);

  /// For telling a file's kind. What it returns must not reach the model.
  std::string peek(const std::string& path);

  RunContext& run_;
  std::optional<std::vector<std::string>> files_;
  std::optional<GitState> git_;
  std::map<std::string, std::optional<std::string>> texts_;
};

}  // namespace rein::harness
