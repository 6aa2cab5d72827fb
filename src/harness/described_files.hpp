#pragma once

#include <string>
#include <vector>

#include "harness/step_context.hpp"

/// Finds the files that a step refers to in ordinary words instead of by their paths.
namespace rein::harness {

/// Returns the one file whose name the step spells out, as "the invoice export module" does for
/// `invoice_export.py`. Empty if there is none, or if several fit equally well.
std::string described_file(const StepContext& context, ProjectView& project);

/// Returns the data files whose paths share the most words with a step that names no input, such as
/// "the March export".
std::vector<std::string> described_inputs(const StepContext& context, ProjectView& project);

/// Returns the one path that shares the most words with the step; empty if none or several do.
std::string best_described(const std::vector<std::string>& paths, const StepContext& context);

}  // namespace rein::harness
