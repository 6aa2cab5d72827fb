#pragma once

#include <wasmtime.h>

#include <memory>
#include <string>

/// The process's one Wasmtime engine, and the cache of what it compiles.
namespace rein::wasm {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// The engine is created on first use and never destroyed, since an abandoned guest may outlive
/// main.
wasm_engine_t* engine();

/// Returns the error's cause as one line, and frees `error`.
std::string message_of(wasmtime_error_t* error);

}  // namespace rein::wasm
