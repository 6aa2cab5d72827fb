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

  /// One fresh instance, from `_start` to its end, on the calling thread.
  [[nodiscard]] virtual Result<Captured> run(const ModuleCall& call,
                                             const std::stop_token& stop) const = 0;
};

/// What rein-wasmtime.so offers. It is a library of its own, loaded on first use, because merely
/// relocating Wasmtime would cost every start 2 MB and a millisecond or two.
struct WasmEngine {
  const char* rein_version;

  /// Named for the module's content, the engine's version and the processor.
  std::string (*cache_path)(std::string_view bytes, const std::string& cache);

  /// Null if it is absent or damaged.
  std::shared_ptr<const CompiledModule> (*load_cached)(const std::string& path);

  /// Also stores the result at `path`, if it can.
  Result<std::shared_ptr<const CompiledModule>> (*compile)(std::string_view bytes,
                                                           const std::string& path);
};

/// Never unloaded, since an abandoned guest may outlive main.
Result<const WasmEngine*> load_engine();

}  // namespace rein::wasm
