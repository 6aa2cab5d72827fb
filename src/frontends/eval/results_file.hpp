#pragma once

#include <string>
#include <vector>

#include "base/os/fd.hpp"
#include "frontends/eval/trial.hpp"

namespace rein::eval {

/// An evaluation's output folder. It holds a transcript for each trial and `results.jsonl`, whose
/// first line records the format version and the method. Reopening the folder resumes the
/// evaluation.
class ResultsFile {
 public:
  /// Fails if the folder was written with another method, or if another process is writing to it.
  /// A last line that a crash tore is dropped, and rewritten if it was the header.
  static Result<ResultsFile> open(const std::string& folder, const json::Object& method);

  [[nodiscard]] const std::vector<TaskTrial>& trials() const { return trials_; }
  [[nodiscard]] std::string transcript(const std::string& task, std::size_t repeat) const;
  /// Drops the trials of tasks that have been edited since the trial ran.
  void keep_current(std::span<const Task> tasks);

  /// Fails if the trial used a different model than earlier trials. The method does not reveal this
  /// when rein picks the model.
  Result<> add(TaskTrial trial);

 private:
  std::string folder_;
  os::Fd file_;
  std::vector<TaskTrial> trials_;
  std::string model_;
};

}  // namespace rein::eval
