#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/tool.hpp"

namespace rein::tools {

/// The exit code of each stage of one pipeline.
struct PipelineCodes {
  std::vector<int> codes;

  /// As many of the shell's latest simple commands as there are codes, as it prints them. They are
  /// the pipeline's stages, unless a stage is a group or a loop, or the report is a repeat.
  std::vector<std::string> commands;

  /// The shell repeats a pipeline's codes until another command has ended. So codes that equal the
  /// previous ones may not belong to a new pipeline.
  bool may_be_repeat = false;

  bool operator==(const PipelineCodes&) const = default;
};

struct Pipelines {
  std::vector<PipelineCodes> ended;  ///< In the order in which they last ended, without duplicates.
  bool complete = false;             ///< The shell reported until its exit.
};

/// Whether `line` has a `|` that is not part of `||`.
bool may_have_pipeline(std::string_view line);

/// Lets a shell start with the variables of earlier commands, and report its working folder and
/// its exported variables when it exits, and the exit codes of each pipeline, also in its
/// subshells.
///
/// The report travels in the command's output, between random marks, and `feed` takes it out again.
/// It therefore needs no file, and works alike in every workspace.
class ShellReport {
 public:
  /// Adapts `program`, whose last argument is the command line. A line that has no pipe and cannot
  /// change the shell's state reports nothing, and so costs nothing.
  static ShellReport request(Program& program, const std::optional<ShellState>& state, bool keeps);

  /// Returns the part of `bytes` that the command itself printed.
  std::string feed(std::string_view bytes);

  /// Returns what `feed` held back.
  std::string finish();

  [[nodiscard]] const Pipelines& pipelines() const { return pipelines_; }

  /// Whether the line may have changed the state, although `state` has no value.
  [[nodiscard]] bool may_lose_state() const { return changes_state_; }

  /// The state at the shell's exit, if it was reported. The folder is empty if it has been removed.
  [[nodiscard]] std::optional<ShellState> state() const;

 private:
  using Variables = std::map<std::string, std::string>;

  /// Reads one section of the report. Returns any output of background processes within it.
  std::string take_section(std::string_view section);

  void take_pipeline(std::string_view fields);

  std::string mark_;  ///< Empty if there is no report.
  std::string held_;
  bool inside_ = false;
  bool changes_state_ = false;
  Pipelines pipelines_;
  std::string folder_;
  std::optional<Variables> inherited_;
  std::optional<Variables> exported_;
};

}  // namespace rein::tools
