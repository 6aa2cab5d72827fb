#pragma once

#include "harness/code_outline.hpp"
#include "harness/project_view.hpp"
#include "harness/request_parser.hpp"

namespace rein::harness {

struct NamedPath {
  std::string path;
  const Mention* mention = nullptr;  ///< Null if an earlier step or turn named it.
  bool exists = false;
  bool folder = false;
  bool is_result = false;  ///< The step creates the path or writes to it.
};

/// A function, a class or a single line of a file.
struct CodeLocation {
  std::string path;
  Definition definition;  ///< Has no name if the location is a single line.
  int score = 0;
};

/// What one step of a request refers to in the project. The step must outlive its context.
struct StepContext {
  enum class Topic {
    git,
    files,  ///< Moving, creating or deleting files.
    data,   ///< Deriving one file's content from others.
    edit,
  };

  const Step& step;
  Topic topic = Topic::edit;
  std::vector<NamedPath> paths;
  std::vector<std::string> patterns;     ///< Globs, such as `*.log`.
  std::vector<CodeLocation> functions;   ///< The functions that the step names.
  std::vector<std::string> untouchable;  ///< Paths that the request says not to change.
  std::vector<std::string> kept;         ///< Paths that the request says not to delete.
  std::vector<const Mention*>
      background;  ///< Mentions that are neither a target nor a value to work on.
  Keywords keywords;
  bool leaves_project = false;  ///< The step names a path outside the project.

  /// Returns the path that `mention` refers to, or null.
  [[nodiscard]] const NamedPath* path_of(const Mention& mention) const;

  /// Whether `path` is a named path, or is inside one and matches the patterns, if there are any.
  [[nodiscard]] bool concerns(std::string_view path) const;

  /// Whether the step names only one folder, with wording such as "throughout src/".
  [[nodiscard]] bool is_limited_to_folder() const;

  [[nodiscard]] bool may_change(std::string_view path) const;

  /// Whether the step's actions contain only its mentions and the space-separated `words`.
  [[nodiscard]] bool says_only(std::string_view words) const;

  /// Drops the paths named only in context clauses, provided that an action names a path.
  void keep_ordered_paths();

  /// Returns the mentions that are neither paths nor patterns.
  [[nodiscard]] std::vector<const Mention*> values() const;
};

/// Resolves a step's mentions against the project. `earlier` is the text of the previous step or
/// turn, to which "it" may refer.
StepContext resolve_step(const ParsedRequest& request, const Step& step, std::string_view earlier,
                         ProjectView& project);

/// Finds the definitions of `name`, listing those outside tests first. Files whose paths match
/// `near` are preferred.
std::vector<CodeLocation> find_definitions(const std::string& name, const Keywords& near,
                                           ProjectView& project);

/// Returns the function or other symbol in a mention such as `Cart.total(items)`; empty if none.
std::string symbol_in(const Mention& mention);

/// Whether "to X" after this verb gives a new value rather than a destination.
bool is_setting(std::string_view verb);

/// Returns the glob in a mention, or an empty string. `.txt` and `*.txt` both give `*.txt`.
std::string pattern_in(const Mention& mention);

/// Classifies a step whose paths and functions are resolved. Defined in step_topic.cpp.
StepContext::Topic topic_of(const StepContext& context, ProjectView& project);

bool matches_glob(std::string_view path, std::string_view pattern);

}  // namespace rein::harness
