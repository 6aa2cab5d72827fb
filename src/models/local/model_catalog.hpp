#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/linux/system_resources.hpp"

namespace rein::local {

/// An open model that rein can fetch and serve by itself.
struct LocalModel {
  std::string name;
  std::string repository;
  std::string file;        ///< A GGUF file. Empty for safetensors, which Ollama must import.
  std::uint64_t size = 0;  ///< The approximate download size.
  std::uint64_t least_memory = 0;
  unsigned least_cores = 1;  ///< The cores needed for an acceptable speed without a GPU.
  std::uint64_t parameters = 0;
  std::size_t window = 16'384;

  [[nodiscard]] bool is_gguf() const { return !file.empty(); }
  [[nodiscard]] bool fits(const os::SystemResources& machine) const;
};

/// Returns the known models, best first: the GGUF models, then the safetensors fallbacks.
const std::vector<LocalModel>& catalog();

/// Returns the catalog models that fit a machine, best first. The smallest fits any machine.
std::vector<LocalModel> picks_for(const os::SystemResources& machine);

/// Resolves a catalog name, or OWNER/REPOSITORY/FILE.gguf on the hub.
Result<LocalModel> model_named(std::string_view name);

}  // namespace rein::local
