#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.hpp"
#include "base/result.hpp"

/// What the loaders of instructions, skills, commands and subagents share: which files they may
/// read, and the record of what became of each.
namespace rein::config {

enum class FileUse { used, partly_used, skipped };
Names names(FileUse);

struct FoundFile {
  std::string path;
  FileUse use;
  std::string why;  ///< What it serves as, and what is left out.
};

struct FileReport {
  std::vector<FoundFile> found;       ///< For `rein check`.
  std::vector<std::string> warnings;  ///< The faults, which a session shows too.

  /// With `gaps`, the file counts as partly used.
  void use(const std::string& path, std::string as, const std::vector<std::string>& gaps = {});
  void skip(const std::string& path, std::string why);
  /// Skips a file because of a fault.
  void refuse(const std::string& path, const std::string& why);
};

/// Whether a resolved path must be kept from the model.
using Hides = std::function<bool(const std::string&)>;

/// A folder in which rein looks for such files.
struct SetupFolder {
  std::string path;
  bool of_project = false;
};

/// Decides which files may be read. rein reads them on the host, so a link or an import in a cloned
/// repository could otherwise send any of the user's files to the model's server.
class SetupReader {
 public:
  SetupReader(std::string cwd, Hides hides);

  [[nodiscard]] const std::string& root() const { return root_; }

  /// The folders from the repository's root down to the working folder.
  [[nodiscard]] std::vector<std::string> chain() const;

  /// Returns each of `names` in those folders, nearest first. Those of the home are the user's.
  [[nodiscard]] std::vector<SetupFolder> in_project(
      std::initializer_list<std::string_view> names) const;

  /// Resolves `path`. Fails if it is a project's and leads out of it, or if it leads to a hidden
  /// file. A file in its usual place counts as hidden only with `is_extra`.
  [[nodiscard]] Result<std::string> locate(const std::string& path, bool of_project,
                                           bool is_extra = false) const;

  /// Returns the whole text of a skill, a command or a subagent.
  [[nodiscard]] Result<std::string> read(const std::string& path, bool of_project) const;

  /// Lists the Markdown files in a folder and its subfolders, relative to it.
  std::vector<std::string> markdown_in(const SetupFolder& folder, FileReport& report) const;

 private:
  std::string cwd_;
  std::string root_;
  Hides hides_;
};

/// Reads up to `size` bytes of a located text file, as clean UTF-8. Follows no link.
Result<std::string> read_text_start(const std::string& path, std::size_t size);

/// Whether `name` can follow a slash, or name a subagent.
bool is_usable_name(const std::string& name);

/// Makes such a name from a file's. Fails if nothing is left of it.
Result<std::string> name_from(std::string text);

}  // namespace rein::config
