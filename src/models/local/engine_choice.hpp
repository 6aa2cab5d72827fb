#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "api/provider.hpp"
#include "base/os/linux/system_resources.hpp"

/// Finds and installs the fastest inference engine that can serve a model on this machine.
namespace rein::local {

struct InferenceEngine {
  enum class Kind { llama_server, ollama };
  Kind kind = Kind::llama_server;
  std::string program;  ///< The executable's path.
  bool gpu = false;     ///< The build can use this machine's GPU.
  bool slow = false;    ///< The build uses neither the GPU nor the CPU's vector instructions.

  [[nodiscard]] const char* name() const {
    return kind == Kind::ollama ? "ollama" : "llama-server";
  }
};

/// Which engines can run a model.
struct EngineChoice {
  bool llama_server = true;
  bool ollama = true;
};

/// Finds the best engine on PATH or installed in the cache. A slow one is the last resort.
std::optional<InferenceEngine> find_engine(EngineChoice choice, const std::string& cache);

/// Describes what `install` would download, for the confirmation prompt.
std::string describe_install(EngineChoice choice);

/// The builds of a conda-forge package to try, best first.
std::vector<std::string> conda_specs(std::string_view package, const os::SystemResources& machine);

/// Whether this machine has the programs that `install` needs.
bool can_install(EngineChoice choice);

/// Tries ggml-org's release of llama-server, and then conda-forge.
Result<InferenceEngine> install(EngineChoice choice, const std::string& cache,
                                UserPrompter& prompter, const std::stop_token& stop);

}  // namespace rein::local
