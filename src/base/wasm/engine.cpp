#include "base/wasm/engine.hpp"

#include <dlfcn.h>

#include "base/os/files.hpp"

namespace rein::wasm {
namespace {

Result<const WasmEngine*> load() {
  const std::string folder = os::parent_of(REIN_TRY(os::resolve("/proc/self/exe", "/")));
  std::string path = folder + "/rein-wasmtime.so";
  if (std::string installed = folder + "/../lib/rein/rein-wasmtime.so";
      !os::exists(path) && os::exists(installed))
    path = std::move(installed);
  const std::string hint =
      "Keep rein-wasmtime.so and libwasmtime-*.so beside rein, or in ../lib/rein from it.";
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr)
    return fail(fmt::format("cannot load the WASM engine: {}", dlerror()), hint);
  const auto* engine = static_cast<const WasmEngine*>(dlsym(library, "rein_wasm_engine"));
  if (engine == nullptr || std::string_view(engine->rein_version) != REIN_VERSION)
    return fail(fmt::format("{} belongs to another version of rein", path), hint);
  return engine;
}

}  // namespace

Result<const WasmEngine*> load_engine() {
  static const Result<const WasmEngine*> engine = load();
  return engine;
}

}  // namespace rein::wasm
