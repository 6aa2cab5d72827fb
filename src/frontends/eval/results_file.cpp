#include "frontends/eval/results_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::eval {

Result<ResultsFile> ResultsFile::open(const std::string& folder, const json::Object& method) {
  const std::string path = folder + "/results.jsonl";
  REIN_TRY(os::make_folders(folder, 0777));
  ResultsFile record;
  record.folder_ = folder;
  record.file_ = REIN_TRY(os::open_file(path, O_RDWR | O_CREAT | O_APPEND, 0666));
  if (!os::try_lock(record.file_))
    return fail(fmt::format("another evaluation is writing {}", path), "Give another --output.");
  const std::string text = REIN_TRY(os::read_file(path));
  const json::Value header = json::Object{{"version", 1}, {"method", method}};
  const std::string header_line = json::dump(header) + "\n";
  // A file that is new, or whose header was torn by a crash, holds no results and starts afresh.
  if (!text.contains('\n') &&
      (header_line.starts_with(text) || json::is_cut_short(text) || json::parse(text) == header)) {
    if (ftruncate(record.file_.get(), 0) != 0) return os::system_error("write", path);
    REIN_TRY(os::write_all(record.file_.get(), header_line, path));
    return record;
  }
  auto lines = split(text, '\n');
  const auto found = json::parse(lines.front());
  if (!found)
    return misuse(fmt::format("the first line of {} is damaged, so its settings are unknown", path),
                  "Remove the file, or give another --output.");
  if (*found != header)
    return misuse(fmt::format("{} holds the results of other settings: {}", path,
                              excerpt(lines.front(), 300)),
                  "Give those to go on with it, or another --output.");
  // A crash may have torn the last line.
  if (ftruncate(record.file_.get(), static_cast<off_t>(text.size() - lines.back().size())) != 0)
    return os::system_error("write", path);
  for (const std::string_view line : std::span(lines).subspan(1, lines.size() - 2))
    if (const auto value = json::parse(line))
      record.trials_.push_back(TaskTrial::from_json(*value));
  for (const TaskTrial& trial : record.trials_)
    if (!trial.model.empty()) record.model_ = trial.model;
  return record;
}

std::string ResultsFile::transcript(const std::string& task, std::size_t repeat) const {
  return fmt::format("{}/{}.{}.log", folder_, task, repeat);
}

void ResultsFile::keep_current(std::span<const Task> tasks) {
  std::erase_if(trials_, [&](const TaskTrial& trial) {
    const auto task = std::ranges::find(tasks, trial.task, &Task::name);
    return task != tasks.end() && !trial.task_version.empty() &&
           trial.task_version != task->version;
  });
}

Result<> ResultsFile::add(TaskTrial trial) {
  if (model_.empty()) model_ = trial.model;
  if (!trial.model.empty() && trial.model != model_)
    return misuse(fmt::format("{} holds the results of {}, and now {} has answered", folder_,
                              model_, trial.model),
                  "Bring the first back to go on with it, or give another --output.");
  REIN_TRY(
      os::write_all(file_.get(), json::dump(trial.to_json()) + "\n", folder_ + "/results.jsonl"));
  trials_.push_back(std::move(trial));
  return {};
}

}  // namespace rein::eval
