#pragma once

#include <string>
#include <vector>

#include "base/os/fd.hpp"
#include "frontends/eval/trial.hpp"

namespace rein::eval {

/// An evaluation's folder: `results.jsonl`, whose first line holds the format's version and the
/// method, and a transcript for each trial. Opening it again resumes it.
class ResultsFile {
 public:
  /// Refuses a folder that another method wrote, or that another process is writing.
  static Result<ResultsFile> open(const std::string& folder, const json::Object& method);

  [[nodiscard]] const std::vector<TaskTrial>& trials() const { return trials_; }
  [[nodiscard]] std::string transcript(const std::string& task, std::size_t repeat) const;
  /// Leaves out the trials of tasks that have been edited since.
  void keep_current(std::span<const Task> tasks);

  /// Refuses a trial of another model than the earlier ones had, which the method does not show
  /// when rein picks the model.
  Result<> add(TaskTrial trial);

 private:
  std::string folder_;
  os::Fd file_;
  std::vector<TaskTrial> trials_;
  std::string model_;
};

}  // namespace rein::eval
