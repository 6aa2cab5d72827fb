#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "base/program.hpp"
#include "base/result.hpp"

/// Loads, checks and runs WASI modules, for hooks and declared tools. The engine itself is a
/// library that is built from `wasmtime/` and loaded on first use.
namespace rein::wasm {

struct Mount {
  std::string host;   ///< Resolved.
  std::string guest;  ///< Such as "/notes".
  bool writable = false;
};

/// All that a guest gets, besides a clock and randomness.
struct ModuleCall {
  std::string name;  ///< Its argv.
  std::string input;
  std::vector<std::pair<std::string, std::string>> env;
  std::vector<Mount> mounts;
  Duration timeout{};
};

class CompiledModule;

/// A WASI command. Nothing of the engine is set up before the first call. Safe to use from several
/// threads; each call gets a fresh instance.
class Module {
 public:
  /// It keeps the bytes, so what runs is what was checked and trusted.
  explicit Module(std::string bytes) : bytes_(std::move(bytes)) {}

  /// Compiling, or loading the compiled form from `cache`, comes before the timeout starts.
  /// An error means that the guest never started.
  Result<Captured> run(ModuleCall call, const std::string& cache,
                       const std::stop_token& stop) const;

 private:
  Result<std::shared_ptr<const CompiledModule>> compiled(const std::string& cache,
                                                         const std::stop_token& stop) const;

  mutable std::mutex mutex_;
  mutable std::string bytes_;
  mutable std::shared_ptr<const CompiledModule> compiled_;
};

}  // namespace rein::wasm
