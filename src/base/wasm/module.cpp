#include "base/wasm/module.hpp"

#include "base/abandonable_task.hpp"
#include "base/wasm/engine.hpp"

namespace rein::wasm {

Result<std::shared_ptr<const CompiledModule>> Module::compiled(const std::string& cache,
                                                               const std::stop_token& stop) const {
  const std::scoped_lock lock(mutex_);
  if (compiled_) return compiled_;
  const WasmEngine* engine = REIN_TRY(load_engine());
  const std::string path = engine->cache_path(bytes_, cache);
  compiled_ = engine->load_cached(path);
  if (!compiled_) {
    const auto made =
        abandonable([engine, bytes = bytes_, path] { return engine->compile(bytes, path); },
                    after(std::chrono::hours(1)), stop);
    if (!made) return cancelled();
    compiled_ = REIN_TRY(*made);
  }
  std::string().swap(bytes_);
  return compiled_;
}

Result<Captured> Module::run(ModuleCall call, const std::string& cache,
                             const std::stop_token& stop) const {
  const auto code = REIN_TRY(compiled(cache, stop));
  if (call.mounts.empty()) return code->run(call, stop);
  // A guest with a mounted folder can block in the kernel, on a FIFO or a dead mount. An epoch
  // cannot interrupt that, so the guest runs on a thread that can be abandoned.
  const Deadline deadline = after(call.timeout + std::chrono::milliseconds(100));
  auto output = abandonable([code, call = std::move(call), stop] { return code->run(call, stop); },
                            deadline, stop);
  if (output) return std::move(*output);
  return Captured{.exit = {stop.stop_requested() ? Exit::Kind::stopped : Exit::Kind::timed_out}};
}

}  // namespace rein::wasm
