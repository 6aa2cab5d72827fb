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
  std::uint64_t size = 0;  ///< Of the download, roughly.
  std::uint64_t least_memory = 0;
  unsigned least_cores = 1;  ///< For a bearable speed without a GPU.
  std::uint64_t parameters = 0;
  std::size_t window = 16'384;

  [[nodiscard]] bool is_gguf() const { return !file.empty(); }
  [[nodiscard]] bool fits(const os::SystemResources& machine) const;
};

/// Best first: the GGUF picks, then the safetensors fallbacks.
const std::vector<LocalModel>& catalog();

/// The models of the catalog that suit a machine, best first. The smallest suits any.
std::vector<LocalModel> picks_for(const os::SystemResources& machine);

/// A name of the catalog, or OWNER/REPOSITORY/FILE.gguf on the hub.
Result<LocalModel> model_named(std::string_view name);

}  // namespace rein::local
