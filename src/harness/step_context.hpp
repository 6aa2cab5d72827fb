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
  bool is_result = false;  ///< The step is to create it, or to write to it.
};

/// A function, a class or a single line of a file.
struct CodeLocation {
  std::string path;
  Definition definition;  ///< For a line it has no name.
  int score = 0;
};

/// What one step of a request refers to in the project. It borrows the step.
struct StepContext {
  enum class Topic {
    git,
    files,  ///< Moving, creating or deleting them.
    data,   ///< Deriving one file's content from others.
    edit,
  };

  const Step& step;
  Topic topic = Topic::edit;
  std::vector<NamedPath> paths;
  std::vector<std::string> patterns;     ///< Globs, such as `*.log`.
  std::vector<CodeLocation> functions;   ///< Those that it names.
  std::vector<std::string> untouchable;  ///< Paths that the request says to leave as they are,
  std::vector<std::string> kept;         ///< or not to delete.
  std::vector<const Mention*>
      background;  ///< Mentions that are neither a place nor a value to work on.
  Keywords keywords;
  bool leaves_project = false;  ///< It names a path outside.

  /// The path that `mention` stands for, if any.
  [[nodiscard]] const NamedPath* path_of(const Mention& mention) const;

  /// Whether `path` is one of the named ones or lies in one, and fits the patterns if there are
  /// any.
  [[nodiscard]] bool concerns(std::string_view path) const;

  /// Whether it says to work "throughout src/" and names no other place.
  [[nodiscard]] bool is_limited_to_folder() const;

  [[nodiscard]] bool may_change(std::string_view path) const;

  /// Whether the step's orders have no word but the space-separated `words` and its names.
  [[nodiscard]] bool says_only(std::string_view words) const;

  /// Drops the paths that are named only as background, if an order names any.
  void keep_ordered_paths();

  /// The mentions that are no path and no pattern.
  [[nodiscard]] std::vector<const Mention*> values() const;
};

/// `earlier` is the text of the step or the turn before, to which "it" may refer.
StepContext survey_step(const ParsedRequest& request, const Step& step, std::string_view earlier,
                        ProjectView& project);

/// The definitions of that name, those outside the tests first. `near` are the files to prefer.
std::vector<CodeLocation> find_definitions(const std::string& name, const Keywords& near,
                                           ProjectView& project);

/// The name in a mention such as `Cart.total(items)`; empty if it holds none.
std::string symbol_in(const Mention& mention);

bool matches_glob(std::string_view path, std::string_view pattern);

}  // namespace rein::harness
