// Declares the part of Wasmtime's C API that rein uses. The makers' wheel has the library but no
// headers, and only Rust's tools can fetch those. A build with their C API archive does not use
// this file.
//
// To upgrade, change the version here and in requirements.txt, and compile this file after the
// makers' header of that version. Any function, size or constant that differs is then an error:
//
//   g++ -fsyntax-only -I C_API/include -include C_API/include/wasmtime.h -x c++ wasmtime.h

#include <stddef.h>
#include <stdint.h>

#ifndef WASMTIME_API_H
#define WASMTIME_API_H

#define WASMTIME_VERSION "51.0.0"
#define WASMTIME_FEATURE_COMPONENT_MODEL
#define WASMTIME_FEATURE_GC
#define WASMTIME_FEATURE_THREADS

struct wasi_config_t;
struct wasm_config_t;
struct wasm_engine_t;
struct wasm_functype_t;
struct wasm_trap_t;
struct wasm_valtype_t;
struct wasmtime_pooling_allocation_config_t;
using wasmtime_caller_t = struct wasmtime_caller;
using wasmtime_context_t = struct wasmtime_context;
using wasmtime_error_t = struct wasmtime_error;
using wasmtime_instance_pre_t = struct wasmtime_instance_pre;
using wasmtime_linker_t = struct wasmtime_linker;
using wasmtime_module_t = struct wasmtime_module;
using wasmtime_store_t = struct wasmtime_store;

enum { WASM_I32 = 0, WASMTIME_I32 = 0, WASMTIME_EXTERN_MEMORY = 3 };

struct wasm_byte_vec_t {
  size_t size;
  char* data;
};
struct wasm_valtype_vec_t {
  size_t size;
  wasm_valtype_t** data;
};

// Handles, whose contents only Wasmtime reads.
struct wasmtime_func_t {
  uint64_t opaque[2];
};
struct wasmtime_instance_t {
  uint64_t opaque[2];
};
struct wasmtime_memory_t {
  uint64_t opaque[3];
};

struct wasmtime_extern_t {
  uint8_t kind;
  union {
    wasmtime_func_t func;
    wasmtime_memory_t memory;
  } of;
};
struct wasmtime_val_t {
  uint8_t kind;
  union {
    int32_t i32;
    uint64_t opaque[3];
  } of;
};

#endif

static_assert(WASM_I32 == 0 && WASMTIME_I32 == 0 && WASMTIME_EXTERN_MEMORY == 3);
static_assert(sizeof(wasm_byte_vec_t) == 16 && offsetof(wasm_byte_vec_t, data) == 8);
static_assert(sizeof(wasm_valtype_vec_t) == 16 && sizeof(wasmtime_instance_t) == 16);
static_assert(sizeof(wasmtime_extern_t) == 32 && offsetof(wasmtime_extern_t, of) == 8);
static_assert(sizeof(wasmtime_val_t) == 32 && offsetof(wasmtime_val_t, of) == 8);

using wasm_byte_t = char;
using wasm_message_t = wasm_byte_vec_t;
using wasm_name_t = wasm_byte_vec_t;
using wasm_valkind_t = uint8_t;
using wasmtime_update_deadline_kind_t = uint8_t;
using wasmtime_func_callback_t = wasm_trap_t* (*)(void* env, wasmtime_caller_t* caller,
                                                  const wasmtime_val_t* args, size_t nargs,
                                                  wasmtime_val_t* results, size_t nresults);

extern "C" {
void wasi_config_delete(wasi_config_t*);
wasi_config_t* wasi_config_new();
bool wasi_config_preopen_dir(wasi_config_t* config, const char* host_path, const char* guest_path,
                             bool fs_mutable);
bool wasi_config_set_argv(wasi_config_t* config, size_t argc, const char* argv[]);
bool wasi_config_set_env(wasi_config_t* config, size_t envc, const char* names[],
                         const char* values[]);
void wasi_config_set_stderr_custom(wasi_config_t* config,
                                   ptrdiff_t (*callback)(void*, const unsigned char*, size_t),
                                   void* data, void (*finalizer)(void*));
void wasi_config_set_stdin_bytes(wasi_config_t* config, wasm_byte_vec_t* binary);
void wasi_config_set_stdout_custom(wasi_config_t* config,
                                   ptrdiff_t (*callback)(void*, const unsigned char*, size_t),
                                   void* data, void (*finalizer)(void*));
void wasm_byte_vec_delete(wasm_byte_vec_t*);
void wasm_byte_vec_new(wasm_byte_vec_t* out, size_t, wasm_byte_t const[]);
wasm_config_t* wasm_config_new();
wasm_engine_t* wasm_engine_new_with_config(wasm_config_t*);
void wasm_functype_delete(wasm_functype_t*);
wasm_functype_t* wasm_functype_new(wasm_valtype_vec_t* params, wasm_valtype_vec_t* results);
void wasm_trap_delete(wasm_trap_t*);
void wasm_trap_message(const wasm_trap_t*, wasm_message_t* out);
wasm_valtype_t* wasm_valtype_new(wasm_valkind_t);
void wasm_valtype_vec_new(wasm_valtype_vec_t* out, size_t, wasm_valtype_t* const[]);
wasmtime_context_t* wasmtime_caller_context(wasmtime_caller_t* caller);
bool wasmtime_caller_export_get(wasmtime_caller_t* caller, const char* name, size_t name_len,
                                wasmtime_extern_t* item);
void wasmtime_config_epoch_interruption_set(wasm_config_t*, bool);
void wasmtime_config_gc_support_set(wasm_config_t*, bool);
void wasmtime_config_memory_reservation_set(wasm_config_t*, uint64_t);
void wasmtime_config_native_unwind_info_set(wasm_config_t*, bool);
void wasmtime_config_wasm_component_model_set(wasm_config_t*, bool);
void wasmtime_config_wasm_threads_set(wasm_config_t*, bool);
void* wasmtime_context_get_data(const wasmtime_context_t* context);
void wasmtime_context_set_epoch_deadline(wasmtime_context_t* context,
                                         uint64_t ticks_beyond_current);
wasmtime_error_t* wasmtime_context_set_wasi(wasmtime_context_t* context, wasi_config_t* wasi);
void wasmtime_engine_increment_epoch(const wasm_engine_t* engine);
void wasmtime_error_delete(wasmtime_error_t* error);
bool wasmtime_error_exit_status(const wasmtime_error_t*, int* status);
void wasmtime_error_message(const wasmtime_error_t* error, wasm_name_t* message);
wasmtime_error_t* wasmtime_error_new(const char*);
wasmtime_error_t* wasmtime_func_call(wasmtime_context_t* store, const wasmtime_func_t* func,
                                     const wasmtime_val_t* args, size_t nargs,
                                     wasmtime_val_t* results, size_t nresults, wasm_trap_t** trap);
bool wasmtime_instance_export_get(wasmtime_context_t* store, const wasmtime_instance_t* instance,
                                  const char* name, size_t name_len, wasmtime_extern_t* item);
void wasmtime_instance_pre_delete(wasmtime_instance_pre_t* instance_pre);
wasmtime_error_t* wasmtime_instance_pre_instantiate(const wasmtime_instance_pre_t* instance_pre,
                                                    wasmtime_context_t* store,
                                                    wasmtime_instance_t* instance,
                                                    wasm_trap_t** trap_ptr);
void wasmtime_linker_allow_shadowing(wasmtime_linker_t* linker, bool allow_shadowing);
wasmtime_error_t* wasmtime_linker_define_func(wasmtime_linker_t* linker, const char* module,
                                              size_t module_len, const char* name, size_t name_len,
                                              const wasm_functype_t* ty,
                                              wasmtime_func_callback_t cb, void* data,
                                              void (*finalizer)(void*));
wasmtime_error_t* wasmtime_linker_define_wasi(wasmtime_linker_t* linker);
wasmtime_error_t* wasmtime_linker_instantiate_pre(const wasmtime_linker_t* linker,
                                                  const wasmtime_module_t* module,
                                                  wasmtime_instance_pre_t** instance_pre);
wasmtime_linker_t* wasmtime_linker_new(wasm_engine_t* engine);
uint8_t* wasmtime_memory_data(wasmtime_context_t* store, const wasmtime_memory_t* memory);
size_t wasmtime_memory_data_size(const wasmtime_context_t* store, const wasmtime_memory_t* memory);
void wasmtime_module_delete(wasmtime_module_t* m);
wasmtime_error_t* wasmtime_module_deserialize_file(wasm_engine_t* engine, const char* path,
                                                   wasmtime_module_t** ret);
wasmtime_error_t* wasmtime_module_new(wasm_engine_t* engine, const uint8_t* wasm, size_t wasm_len,
                                      wasmtime_module_t** ret);
wasmtime_error_t* wasmtime_module_serialize(const wasmtime_module_t* module, wasm_byte_vec_t* ret);
void wasmtime_pooling_allocation_config_delete(wasmtime_pooling_allocation_config_t*);
void wasmtime_pooling_allocation_config_linear_memory_keep_resident_set(
    wasmtime_pooling_allocation_config_t*, size_t);
void wasmtime_pooling_allocation_config_max_core_instance_size_set(
    wasmtime_pooling_allocation_config_t*, size_t);
void wasmtime_pooling_allocation_config_max_memory_size_set(wasmtime_pooling_allocation_config_t*,
                                                            size_t);
wasmtime_pooling_allocation_config_t* wasmtime_pooling_allocation_config_new();
void wasmtime_pooling_allocation_config_table_elements_set(wasmtime_pooling_allocation_config_t*,
                                                           size_t);
void wasmtime_pooling_allocation_config_table_keep_resident_set(
    wasmtime_pooling_allocation_config_t*, size_t);
void wasmtime_pooling_allocation_config_total_core_instances_set(
    wasmtime_pooling_allocation_config_t*, uint32_t);
void wasmtime_pooling_allocation_config_total_memories_set(wasmtime_pooling_allocation_config_t*,
                                                           uint32_t);
void wasmtime_pooling_allocation_config_total_stacks_set(wasmtime_pooling_allocation_config_t*,
                                                         uint32_t);
void wasmtime_pooling_allocation_config_total_tables_set(wasmtime_pooling_allocation_config_t*,
                                                         uint32_t);
void wasmtime_pooling_allocation_strategy_set(wasm_config_t*,
                                              const wasmtime_pooling_allocation_config_t*);
wasmtime_context_t* wasmtime_store_context(wasmtime_store_t* store);
void wasmtime_store_delete(wasmtime_store_t* store);
void wasmtime_store_epoch_deadline_callback(
    wasmtime_store_t* store,
    wasmtime_error_t* (*func)(const wasmtime_context_t* context, void* data,
                              uint64_t* epoch_deadline_delta,
                              wasmtime_update_deadline_kind_t* update_kind),
    void* data, void (*finalizer)(void*));
void wasmtime_store_limiter(wasmtime_store_t* store, int64_t memory_size, int64_t table_elements,
                            int64_t instances, int64_t tables, int64_t memories);
wasmtime_store_t* wasmtime_store_new(wasm_engine_t* engine, void* data, void (*finalizer)(void*));
wasm_trap_t* wasmtime_trap_new(const char* msg, size_t msg_len);
}
