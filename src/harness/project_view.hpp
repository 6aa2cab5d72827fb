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
    std::string content;  ///< The type, tree and subject, which are equal for equivalent attempts.
    bool operator==(const Ref&) const = default;
  };

  bool repository = false;
  std::string branch;  ///< Empty if HEAD is detached.
  std::string head;
  std::string subject;  ///< The subject of HEAD's commit.
  std::size_t commits = 0;
  std::size_t stashes = 0;
  std::map<std::string, Ref> refs;           ///< Keyed by full ref name.
  std::map<std::string, std::string> dirty;  ///< Maps each path to its two-letter git status.
  bool operator==(const GitState&) const = default;
};

/// A cached view of the project, limited to what the model may see. File content is read through
/// the tool gate, and listings omit the paths that the rules hide. Paths are relative to the root.
class ProjectView {
 public:
  explicit ProjectView(RunContext& run) : run_(run) {}

  /// Clears the caches. Call it after files have changed.
  void forget();

  /// Returns the files that git does not ignore, sorted.
  const std::vector<std::string>& files();

  /// Returns the names in the project's root, without marking folders.
  std::vector<std::string> names();

  std::vector<std::string> archive_members(const std::string& path);

  /// Returns the names in a folder, with a trailing slash on subfolders.
  std::vector<std::string> list(const std::string& folder);

  bool is_file(const std::string& path) { return kind_of(path) == FileInfo::Kind::file; }
  bool is_folder(const std::string& path) { return kind_of(path) == FileInfo::Kind::folder; }
  bool exists(const std::string& path);

  /// Returns a file's text, or nullopt if it is hidden, missing, binary or too large. The reference
  /// stays valid until `forget`.
  const std::optional<std::string>& read(const std::string& path);

  /// Returns the first lines of a file, even of one that is too large for `read`.
  std::string head(const std::string& path, std::size_t lines);

  /// Returns the files that match a regular expression.
  std::vector<std::string> containing(const std::string& pattern);

  /// How well a keyword tells files apart: from near 0 if all files have it, to 2 if only one does.
  /// In a small project every word weighs 1.
  double weight_of(const std::string& keyword);

  /// Returns the files most relevant to `keywords`, best first. Rare words weigh more.
  std::vector<std::string> ranked(const Keywords& keywords, std::span<const std::string> phrases,
                                  std::size_t most);

  /// Runs a git command that changes nothing, and returns its output, or nullopt if it failed.
  std::optional<std::string> git(std::vector<std::string> arguments);
  const GitState& git_state();

  /// Guesses the command that runs all tests, or only those in `file`. Empty if there is no clue.
  std::string test_command(const std::string& file = {});

  bool has_program(std::string_view name) { return run_.workspace.has_program(name); }

  [[nodiscard]] std::string absolute(std::string_view path) const;
  [[nodiscard]] bool hides(std::string_view path) const { return run_.hides(absolute(path)); }

 private:
  std::optional<FileInfo::Kind> kind_of(const std::string& path);
  std::optional<std::string> output_of(std::vector<std::string> argv);
  std::vector<std::string> paths_from(std::vector<std::string> argv);
  std::string python_test_command(const std::string& file, bool alone);

  /// Reads the start of a file to detect its kind. This bypasses the tool gate, so the result must
  /// not reach the model.
  std::string peek(const std::string& path);

  RunContext& run_;
  std::optional<std::vector<std::string>> files_;
  std::optional<GitState> git_;
  std::map<std::vector<std::string>, std::optional<std::string>> git_answers_;
  std::map<std::string, std::optional<std::string>> texts_;
  std::map<std::string, std::vector<std::string>> searches_;
  std::map<std::string, double> weights_;
};

}  // namespace rein::harness
