#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "api/provider.hpp"
#include "base/os/linux/system_resources.hpp"

/// Finding and installing the fastest program that can serve a model on this machine.
namespace rein::local {

struct InferenceEngine {
  enum class Kind { llama_server, ollama };
  Kind kind = Kind::llama_server;
  std::string program;  ///< Its path.
  bool gpu = false;     ///< It was built to use this machine's GPU.
  bool slow = false;    ///< It uses neither that nor the processor's vector units.

  [[nodiscard]] const char* name() const {
    return kind == Kind::ollama ? "ollama" : "llama-server";
  }
};

/// Which engines can run a model.
struct EngineChoice {
  bool llama_server = true;
  bool ollama = true;
};

/// The best of those on PATH and those that `install` has put in the cache. A slow one is last.
std::optional<InferenceEngine> find_engine(EngineChoice choice, const std::string& cache);

/// What `install` would download, for the question that comes before it.
std::string describe_install(EngineChoice choice);

/// The builds of a conda-forge package to try, best first.
std::vector<std::string> conda_specs(std::string_view package, const os::SystemResources& machine);

/// Tries ggml-org's release of llama-server, and then conda-forge.
Result<InferenceEngine> install(EngineChoice choice, const std::string& cache,
                                UserPrompter& prompter, const std::stop_token& stop);

}  // namespace rein::local
