#pragma once

#include "base/wasm/module.hpp"
#include "base/wasm/wasmtime/runtime.hpp"

namespace rein::wasm {

/// Defines the WASI functions in `linker`, with a sleep that can be interrupted.
void define_imports(wasmtime_linker_t* linker);

/// Runs a new instance of `code` on the calling thread, and captures its output.
Result<Captured> run_guest(const wasmtime_instance_pre_t* code, const ModuleCall& call,
                           const std::stop_token& stop);

}  // namespace rein::wasm
