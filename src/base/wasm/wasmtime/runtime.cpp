#include "base/wasm/wasmtime/runtime.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/system_resources.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/wasm/engine.hpp"
#include "base/wasm/wasmtime/wasi_guest.hpp"

namespace rein::wasm {
namespace {

constexpr std::uint32_t most_guests = 32;

/// The pool reuses instances' memory, which is much faster than mapping it for each call.
void use_pool(wasm_config_t* config) {
  const Owned<wasmtime_pooling_allocation_config_t> pool(wasmtime_pooling_allocation_config_new(),
                                                         wasmtime_pooling_allocation_config_delete);
  wasmtime_pooling_allocation_config_total_core_instances_set(pool.get(), most_guests);
  wasmtime_pooling_allocation_config_total_memories_set(pool.get(), most_guests);
  wasmtime_pooling_allocation_config_total_tables_set(pool.get(), most_guests);
  wasmtime_pooling_allocation_config_total_stacks_set(pool.get(), 0);
  wasmtime_pooling_allocation_config_max_memory_size_set(pool.get(), limits::wasm_memory);
  wasmtime_pooling_allocation_config_table_elements_set(pool.get(), limits::wasm_table);
  wasmtime_pooling_allocation_config_max_core_instance_size_set(pool.get(), 16 * limits::mib);
  wasmtime_pooling_allocation_config_linear_memory_keep_resident_set(pool.get(), 256 * limits::kib);
  wasmtime_pooling_allocation_config_table_keep_resident_set(pool.get(), 4 * limits::kib);
  wasmtime_pooling_allocation_strategy_set(config, pool.get());
}

bool can_map(std::size_t size, int protection) {
  void* trial = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, size) == 0;
}

/// The pool reserves 4 GiB of addresses and a writable table for each guest. The engine aborts if
/// it cannot, as under `ulimit -v` or `ulimit -d`.
bool has_room_for_pool() {
  constexpr std::size_t addresses = (most_guests + 2) * (4096 + 64) * limits::mib;
  constexpr std::size_t tables = most_guests * limits::wasm_table * sizeof(void*);
  return can_map(addresses, PROT_NONE) &&
         can_map(tables + limits::wasm_memory, PROT_READ | PROT_WRITE);
}

/// Turns off the features that a WASI command does not need, so that a guest cannot reach their
/// code. With threads it could also wait where no epoch interrupts it.
void disable_unused_features([[maybe_unused]] wasm_config_t* config) {
#ifdef WASMTIME_FEATURE_THREADS
  wasmtime_config_wasm_threads_set(config, false);
#endif
#ifdef WASMTIME_FEATURE_GC
  wasmtime_config_gc_support_set(config, false);
#endif
#ifdef WASMTIME_FEATURE_COMPONENT_MODEL
  wasmtime_config_wasm_component_model_set(config, false);
#endif
}

/// Wasmtime reads RUST_LOG once, here, and would then log into rein's terminal. The user has set
/// that variable for other programs. Replacing its value moves no other variable, so threads that
/// read the environment meanwhile are safe.
wasm_engine_t* new_silent_engine(wasm_config_t* config) {
  const std::string log_level = os::env("RUST_LOG");
  if (!log_level.empty()) setenv("RUST_LOG", "off", 1);
  wasm_engine_t* made = wasm_engine_new_with_config(config);
  if (!log_level.empty()) setenv("RUST_LOG", log_level.c_str(), 1);
  return made;
}

const wasmtime_linker_t* linker() {
  static const wasmtime_linker_t* const one = [] {
    wasmtime_linker_t* made = wasmtime_linker_new(engine());
    define_imports(made);
    return made;
  }();
  return one;
}

class LinkedModule final : public CompiledModule {
 public:
  explicit LinkedModule(wasmtime_instance_pre_t* code)
      : code_(code, wasmtime_instance_pre_delete) {}

  [[nodiscard]] Result<Captured> run(const ModuleCall& call,
                                     const std::stop_token& stop) const override {
    return run_guest(code_.get(), call, stop);
  }

 private:
  Owned<wasmtime_instance_pre_t> code_;
};

Result<std::shared_ptr<const CompiledModule>> link(const wasmtime_module_t* module) {
  wasmtime_instance_pre_t* instance = nullptr;
  if (wasmtime_error_t* error = wasmtime_linker_instantiate_pre(linker(), module, &instance))
    return fail(fmt::format("cannot link the module: {}", message_of(error)));
  return std::make_shared<const LinkedModule>(instance);
}

/// A cached file ends with the SHA-256 of the rest, since the engine runs what it is given
/// unchecked. The file is an ELF image, whose reader ignores that tail.
constexpr std::size_t checksum_size = 64;

bool is_intact(const os::Fd& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || status.st_uid != geteuid()) return false;
  const auto size = static_cast<std::size_t>(status.st_size);
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(), 0);
  if (mapped == MAP_FAILED) return false;
  const std::string_view bytes(static_cast<const char*>(mapped), size);
  const bool intact =
      size > checksum_size && bytes.ends_with(sha256(bytes.substr(0, size - checksum_size)));
  munmap(mapped, size);
  return intact;
}

Result<> store(const wasmtime_module_t* module, const std::string& path) {
  wasm_byte_vec_t image{};
  if (wasmtime_error_t* error = wasmtime_module_serialize(module, &image))
    return fail(message_of(error));
  std::string bytes(image.data, image.size);
  wasm_byte_vec_delete(&image);
  bytes += sha256(bytes);
  REIN_TRY(os::make_folders(os::parent_of(path), os::private_folder));
  REIN_TRY(os::remove_all(path));  // A file or link that is there failed to load.
  return os::replace_file(path, bytes, os::private_file);
}

std::string cache_path(std::string_view bytes, const std::string& cache) {
  return fmt::format("{}/wasm/{}-{}-{}.cwasm", cache, sha256(bytes), WASMTIME_VERSION,
                     fingerprint(os::processor_features()));
}

std::shared_ptr<const CompiledModule> load_cached(const std::string& path) {
  const auto file = os::open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (!file || !is_intact(*file)) return nullptr;
  wasmtime_module_t* loaded = nullptr;
  if (wasmtime_error_t* error = wasmtime_module_deserialize_file(engine(), path.c_str(), &loaded)) {
    wasmtime_error_delete(error);
    return nullptr;
  }
  const Owned<wasmtime_module_t> module(loaded, wasmtime_module_delete);
  return link(module.get()).value_or(nullptr);
}

Result<std::shared_ptr<const CompiledModule>> compile(std::string_view bytes,
                                                      const std::string& path) {
  wasmtime_module_t* made = nullptr;
  if (wasmtime_error_t* error = wasmtime_module_new(
          engine(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), &made))
    return fail(fmt::format("cannot compile the module: {}", message_of(error)));
  const Owned<wasmtime_module_t> module(made, wasmtime_module_delete);
  std::ignore = store(module.get(), path);  // On failure the next run compiles again.
  return link(module.get());
}

}  // namespace

wasm_engine_t* engine() {
  static wasm_engine_t* const one = [] {
    wasm_config_t* config = wasm_config_new();
    wasmtime_config_epoch_interruption_set(config, true);
    wasmtime_config_native_unwind_info_set(config, false);
    disable_unused_features(config);
    if (has_room_for_pool())
      use_pool(config);
    else
      wasmtime_config_memory_reservation_set(config, limits::wasm_memory);
    return new_silent_engine(config);
  }();
  return one;
}

std::string message_of(wasmtime_error_t* error) {
  wasm_name_t text{};
  wasmtime_error_message(error, &text);
  // The cause comes last, after a backtrace.
  const auto lines = split(trim({text.data, text.size}), '\n');
  std::string message = excerpt(lines.back(), 300);
  wasm_byte_vec_delete(&text);
  wasmtime_error_delete(error);
  return message;
}

extern "C" [[gnu::visibility("default")]] const WasmEngine rein_wasm_engine{
    REIN_VERSION, cache_path, load_cached, compile};

}  // namespace rein::wasm
