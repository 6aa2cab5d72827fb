#pragma once

#include <string>
#include <vector>

#include "eval/trial.hpp"
#include "os/fd.hpp"

namespace rein::eval {

/// An evaluation's folder: `results.jsonl`, whose first line holds the format's version and the
/// method, and a transcript for each trial. Opening it again resumes it.
class Record {
 public:
  /// Refuses a folder that another method wrote, or that another process is writing.
  static Result<Record> open(const std::string& folder, const json::Object& method);

  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  [[nodiscard]] std::string transcript(const std::string& task, std::size_t repeat) const;
  /// Leaves out the trials of tasks that have been edited since.
  void keep_current(std::span<const Task> tasks);

  /// Refuses a trial of another model than the earlier ones had, which the method does not show
  /// when rein picks the model.
  Result<> add(Trial trial);

 private:
  std::string folder_;
  os::Fd file_;
  std::vector<Trial> trials_;
  std::string model_;
};

}  // namespace rein::eval
