#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/wasm/module.hpp"

namespace rein::wasm {

/// A module, linked and ready to be instantiated.
class CompiledModule {
 public:
  virtual ~CompiledModule() = default;

  /// Runs `_start` of a new instance on the calling thread.
  [[nodiscard]] virtual Result<Captured> run(const ModuleCall& call,
                                             const std::stop_token& stop) const = 0;
};

/// The functions that rein-wasmtime.so exports. That library is loaded on first use, because
/// relocating Wasmtime would cost every start 2 MB and a millisecond or two.
struct WasmEngine {
  const char* rein_version;

  /// The compiled module's file, named for its content, the engine's version and the processor.
  std::string (*cache_path)(std::string_view bytes, const std::string& cache);

  /// Returns null if the file is absent or damaged.
  std::shared_ptr<const CompiledModule> (*load_cached)(const std::string& path);

  /// Compiles a module, and tries to cache the result at `path`.
  Result<std::shared_ptr<const CompiledModule>> (*compile)(std::string_view bytes,
                                                           const std::string& path);
};

/// Loads the library once. It is never unloaded, since an abandoned guest may outlive main.
Result<const WasmEngine*> load_engine();

}  // namespace rein::wasm
