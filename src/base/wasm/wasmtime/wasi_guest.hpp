#pragma once

#include "base/wasm/module.hpp"
#include "base/wasm/wasmtime/runtime.hpp"

namespace rein::wasm {

/// Gives a linker WASI, with a sleep that can be interrupted.
void define_imports(wasmtime_linker_t* linker);

Result<Captured> run_guest(const wasmtime_instance_pre_t* code, const ModuleCall& call,
                           const std::stop_token& stop);

}  // namespace rein::wasm
