#include "frontends/eval/summary.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace rein::eval {
namespace {

json::Object summary_of(const std::string& group, const std::vector<const TaskTrial*>& trials) {
  const auto sum = [&](auto measure) {
    double total = 0;
    for (const TaskTrial* trial : trials)
      total += static_cast<double>(std::invoke(measure, *trial));
    return total;
  };
  const auto mean = [&](auto measure) { return sum(measure) / static_cast<double>(trials.size()); };
  std::set<std::string_view> tasks;
  for (const TaskTrial* trial : trials) tasks.insert(trial->task);
  const auto [low, high] = interval(mean(&TaskTrial::passed), tasks.size());
  json::Object out{
      {"group", group},
      {"trials", trials.size()},
      {"passed", std::lround(sum(&TaskTrial::passed))},
      {"pass_rate", mean(&TaskTrial::passed)},
      {"interval", json::Array{low, high}},
      {"false_claims",
       std::lround(sum([](const TaskTrial& trial) { return trial.claimed && !trial.passed; }))},
      {"seconds", mean(&TaskTrial::seconds)}};
  if (sum(&TaskTrial::steps) == 0) return out;  // Steps and tokens are unknown for other agents.
  out["steps"] = mean(&TaskTrial::steps);
  out["input_tokens"] = mean(&TaskTrial::input_tokens);
  out["output_tokens"] = mean(&TaskTrial::output_tokens);
  if (sum(&TaskTrial::reused_tokens) > 0)
    out["cache_reuse"] = sum(&TaskTrial::reused_tokens) / sum(&TaskTrial::reusable_tokens);
  return out;
}

}  // namespace

std::pair<double, double> interval(double rate, std::size_t tasks) {
  constexpr double z = 1.96;
  const auto n = static_cast<double>(tasks);
  const double middle = rate + (z * z / (2 * n));
  const double reach = z * std::sqrt((rate * (1 - rate) / n) + (z * z / (4 * n * n)));
  const double scale = 1 + (z * z / n);
  return {std::max(0.0, (middle - reach) / scale), std::min(1.0, (middle + reach) / scale)};
}

json::Array summarise(std::span<const Task> tasks, std::span<const TaskTrial> trials) {
  std::map<std::pair<int, std::string>, std::vector<const TaskTrial*>> groups;
  for (const TaskTrial& trial : trials) {
    const auto task = std::ranges::find(tasks, trial.task, &Task::name);
    if (task == tasks.end()) continue;
    const int difficulty = task->level == "easy" ? 0 : task->level == "medium" ? 1 : 2;
    for (const auto& key : {std::pair<int, std::string>(0, "all"),
                            {task->held_out ? 2 : 1, task->set()},
                            {3, task->kind},
                            {4 + difficulty, task->level}})
      if (!key.second.empty()) groups[key].push_back(&trial);
  }
  json::Array summary;
  for (const auto& [key, members] : groups) summary.emplace_back(summary_of(key.second, members));
  return summary;
}

std::vector<std::vector<std::string>> as_table(const json::Array& summary) {
  std::vector<std::vector<std::string>> rows{{"", "passed", "rate (95%)", "false claims", "steps",
                                              "tokens in", "out", "cached", "seconds"}};
  for (const json::View group : summary) {
    const auto whole = [](json::View number, double scale = 1, const char* unit = "") {
      return number ? fmt::format("{:.0f}{}", *number.number() * scale, unit) : "-";
    };
    rows.push_back({group["group"].string(),
                    fmt::format("{}/{}", group["passed"].count(), group["trials"].count()),
                    fmt::format("{} ({} to {})", whole(group["pass_rate"], 100, "%"),
                                whole(group["interval"].first(), 100),
                                whole(group["interval"].items().back(), 100)),
                    whole(group["false_claims"]),
                    group["steps"] ? fmt::format("{:.1f}", *group["steps"].number()) : "-",
                    whole(group["input_tokens"]), whole(group["output_tokens"]),
                    whole(group["cache_reuse"], 100, "%"), whole(group["seconds"])});
  }
  return rows;
}

}  // namespace rein::eval
