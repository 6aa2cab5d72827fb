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
  std::string last_stage;  ///< As the shell prints it. Empty for the pipeline that ended the line.
  std::vector<int> codes;
};

/// Lets a shell start with the variables of earlier commands, and report its working folder, its
/// exported variables and the exit codes of its pipelines when it exits.
///
/// The report travels in the command's output, between random marks, and `feed` takes it out again.
/// It therefore needs no file or extra descriptor, and works alike in every workspace.
class ShellReport {
 public:
  /// Adapts `program`, whose last argument is the command line. A line that has no pipe and cannot
  /// change the shell's state reports nothing, and so costs nothing.
  static ShellReport request(Program& program, const std::optional<ShellState>& state, bool keeps);

  /// Returns the part of `bytes` that the command itself printed.
  std::string feed(std::string_view bytes);

  /// Returns what `feed` held back.
  std::string finish();

  /// In the order in which they ran. Empty if the shell did not report them.
  [[nodiscard]] const std::vector<PipelineCodes>& stages() const { return stages_; }

  /// Whether the line may have changed the state, although `state` has no value.
  [[nodiscard]] bool may_lose_state() const { return changes_state_; }

  /// The state at the shell's exit, if it was reported. The folder is empty if it has been removed.
  [[nodiscard]] std::optional<ShellState> state() const;

 private:
  using Variables = std::map<std::string, std::string>;

  /// Reads one section of the report. Returns any output of background processes within it.
  std::string take_section(std::string_view section);

  std::string mark_;  ///< Empty if there is no report.
  std::string held_;
  bool inside_ = false;
  bool changes_state_ = false;
  std::vector<PipelineCodes> stages_;
  std::string folder_;
  std::optional<Variables> inherited_;
  std::optional<Variables> exported_;
};

}  // namespace rein::tools
