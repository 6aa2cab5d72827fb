#include "models/local/model_catalog.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::local {
namespace {

constexpr std::uint64_t million = 1'000'000;
constexpr std::uint64_t mb = million;
constexpr std::uint64_t gb = 1000 * mb;

}  // namespace

bool LocalModel::fits(const os::SystemResources& machine) const {
  return machine.memory >= least_memory && (machine.cores >= least_cores || machine.nvidia_gpu);
}

// All models are under Apache 2.0. The Qwen models are trained to call tools in a format that
// llama-server parses. The memory figures allow for the context window and the user's other
// programs.
const std::vector<LocalModel>& catalog() {
  static const std::vector<LocalModel> models{
      {"qwen3.5-9b", "unsloth/Qwen3.5-9B-GGUF", "Qwen3.5-9B-Q4_K_M.gguf", 5700 * mb, 15 * gb, 16,
       9000 * million},
      {"qwen3.5-4b", "unsloth/Qwen3.5-4B-GGUF", "Qwen3.5-4B-Q4_K_M.gguf", 2700 * mb, 7 * gb, 4,
       4000 * million},
      {"qwen3-4b", "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf", 2500 * mb, 10 * gb, 4,
       4000 * million},
      {"qwen3.5-2b", "unsloth/Qwen3.5-2B-GGUF", "Qwen3.5-2B-Q4_K_M.gguf", 1300 * mb, 3500 * mb, 2,
       2000 * million},
      {"qwen3-1.7b", "Qwen/Qwen3-1.7B-GGUF", "Qwen3-1.7B-Q8_0.gguf", 1800 * mb, 6 * gb, 2,
       1700 * million},
      {"qwen3-0.6b", "Qwen/Qwen3-0.6B-GGUF", "Qwen3-0.6B-Q8_0.gguf", 640 * mb, 2 * gb, 1,
       600 * million, 8192},
      {"smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "", 3400 * mb, 7 * gb, 2,
       1700 * million, 8192},
      {"smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "", 730 * mb, 0, 1, 360 * million,
       8192},
  };
  return models;
}

std::vector<LocalModel> picks_for(const os::SystemResources& machine) {
  std::vector<LocalModel> picks = catalog();
  std::erase_if(picks, [&](const LocalModel& model) { return !model.fits(machine); });
  return picks;
}

Result<LocalModel> model_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const LocalModel& model : catalog()) {
    if (model.name == lower(name)) return model;
    names.emplace_back(model.name);
  }
  LocalModel custom{.name = std::string(name)};
  if (RE2::FullMatch(name, R"((\w[\w.-]*/\w[\w.-]*)/(\w[\w.+-]*\.(?i:gguf)))", &custom.repository,
                     &custom.file))
    return custom;
  return misuse(
      fmt::format("the `local` provider has no model `{}`", name),
      fmt::format(
          "Give one of {}, the path of a .gguf file, or OWNER/REPOSITORY/FILE.gguf on the hub.",
          join(names, ", ")));
}

}  // namespace rein::local
