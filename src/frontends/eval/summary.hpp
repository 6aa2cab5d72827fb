#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontends/eval/trial.hpp"

namespace rein::eval {

/// Wilson's 95% interval for a rate that was seen over `tasks` tasks. Repeats of one task are not
/// independent, so they do not narrow it.
std::pair<double, double> interval(double rate, std::size_t tasks);

/// Returns one summary for all trials of `tasks`, and one for each set, kind and level among them.
json::Array summarise(std::span<const Task> tasks, std::span<const TaskTrial> trials);

std::vector<std::vector<std::string>> as_table(const json::Array& summary);

}  // namespace rein::eval
