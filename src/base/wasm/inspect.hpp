#pragma once

#include <string_view>

#include "base/result.hpp"

namespace rein::wasm {

/// Whether `bytes` are a WASI preview 1 command: a module that exports `_start` and imports nothing
/// but WASI's functions. It reads only those two sections, and needs no engine.
Result<> check_command(std::string_view bytes);

}  // namespace rein::wasm
