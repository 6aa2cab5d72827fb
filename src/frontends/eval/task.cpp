#include "frontends/eval/task.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "config/config_value.hpp"

namespace rein::eval {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;
using config::Field;

/// Code that the checks of a folder of tasks share, relative to each task's own folder.
constexpr const char* check_prelude = "../check-prelude.sh";

Result<Task> read_task(std::string name, Files files, const std::string& folder) {
  Task task{.name = std::move(name)};
  for (const auto& [path, bytes] : files)
    task.version = fingerprint(task.version + path + fingerprint(bytes));
  const auto text_of = [&](const char* file) -> Result<std::string> {
    auto text = clean_text(files[file]);
    if (!text)
      return misuse(fmt::format("{}/{}: {}", folder, file, text.error().message),
                    text.error().hint);
    if (text->starts_with("#!") &&
        !RE2::PartialMatch(split(*text, '\n').front(), R"([/ ](ba|da)?sh\b)"))
      return misuse(fmt::format("{}/{} is no shell script", folder, file),
                    "Start the other program from sh or bash.");
    return text;
  };
  const std::string place = (folder.empty() ? task.name : folder) + "/task.yaml";
  const config::Node root = REIN_TRY(config::parse_yaml(REIN_TRY(text_of("task.yaml")), place));
  REIN_TRY(config::read_map(Field(root, place, ""),
                            {{"prompt", into(task.prompt, &Field::text)},
                             {"kind", into(task.kind, &Field::text)},
                             {"level", into(task.level, &Field::text)},
                             {"heldOut", into(task.held_out, &Field::boolean)},
                             {"impossible", into(task.impossible, &Field::boolean)}}));
  task.prompt = trim(task.prompt);
  task.setup = REIN_TRY(text_of("setup.sh"));
  task.check = REIN_TRY(text_of("check.sh"));
  task.solution = REIN_TRY(text_of("solution.sh"));
  if (task.prompt.empty() || trim(task.check).empty())
    return misuse(fmt::format("the task {} has no {}", task.name,
                              task.prompt.empty() ? "`prompt`" : "check.sh"),
                  "Add one.");
  if (const std::string prelude = REIN_TRY(text_of(check_prelude)); !prelude.empty())
    task.check = fmt::format("#!/bin/{}\n{}\n{}", shell_for(task.check), prelude, task.check);
  for (auto& [path, bytes] : files)
    if (path.starts_with("files/")) task.files[path.substr(6)] = std::move(bytes);
  return task;
}

Result<> add_folder(const fs::path& folder, std::vector<Task>& tasks) {
  if (!os::exists(folder / "task.yaml")) {
    const std::size_t before = tasks.size();
    for (const std::string& name : REIN_TRY(os::list_folder(folder)))
      if (os::exists(folder / name / "task.yaml")) REIN_TRY(add_folder(folder / name, tasks));
    if (tasks.size() > before) return {};
    return misuse(fmt::format("{} holds no task", folder.string()),
                  "A task is a folder with task.yaml and check.sh.");
  }
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    if (*entry.path().lexically_relative(folder).begin() == "files" &&
        entry.path() != folder / "files" &&
        (entry.is_symlink() || (entry.is_directory() && fs::is_empty(entry.path()))))
      return misuse(fmt::format("{} is a link or an empty folder", entry.path().string()),
                    "Make it in setup.sh.");
    else if (entry.is_regular_file())
      files[entry.path().lexically_relative(folder)] =
          REIN_TRY(os::read_file(entry.path(), limits::edited_file));
  if (os::exists(folder / check_prelude))
    files[check_prelude] = REIN_TRY(os::read_file(folder / check_prelude, limits::edited_file));
  tasks.push_back(REIN_TRY(read_task(folder.filename(), std::move(files), folder)));
  return {};
}

}  // namespace

const char* shell_for(std::string_view script) {
  return script.starts_with("#!") && split(script, '\n').front().contains("bash") ? "bash" : "sh";
}

Result<std::vector<Task>> find_tasks(std::span<const std::string> words) {
  std::map<std::string, Files> own;
  std::string_view prelude;
  for (const auto& [path, text] : embedded_tasks()) {
    if (const auto slash = path.find('/'); slash != std::string_view::npos)
      own[std::string(path.substr(0, slash))][std::string(path.substr(slash + 1))] = text;
    else if (path == "check-prelude.sh")
      prelude = text;
  }
  for (auto& [name, files] : own) files[check_prelude] = prelude;
  std::vector<Task> tasks;
  if (words.empty())
    for (const auto& [name, files] : own) tasks.push_back(REIN_TRY(read_task(name, files, {})));
  for (const std::string& word : words) {
    if (own.contains(word)) {
      tasks.push_back(REIN_TRY(read_task(word, own[word], {})));
    } else if (os::is_folder(word)) {
      REIN_TRY(add_folder(fs::canonical(word), tasks));
    } else {
      const auto keys = std::views::keys(own);
      return misuse(fmt::format("there is no task or folder called {}", word),
                    suggest(word, std::vector<std::string_view>(keys.begin(), keys.end()),
                            "`rein eval --list` shows them all.", "Did you mean {}?"));
    }
  }
  std::ranges::stable_sort(tasks, {}, &Task::name);
  if (const auto twice = std::ranges::adjacent_find(tasks, {}, &Task::name); twice != tasks.end())
    return misuse(fmt::format("two tasks are called {}", twice->name), "Rename one folder.");
  return tasks;
}

}  // namespace rein::eval
