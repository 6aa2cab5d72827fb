#include "base/wasm/wasmtime/wasi_guest.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "base/limits.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/text.hpp"
#include "base/wasm/wasmtime/guest_timer.hpp"

namespace rein::wasm {
namespace {

/// The state of a running instance that the host's callbacks use.
struct WasiGuest {
  WasiGuest(Duration timeout, const std::stop_token& stop)
      : forward(stop, Forward{interrupt}), timer(started + timeout, interrupt.get_token()) {}

  struct Forward {
    std::stop_source to;
    void operator()() const { to.request_stop(); }
  };

  Clock::time_point started = Clock::now();
  std::stop_source interrupt;  ///< Stopped by the caller, or by too much output.
  std::stop_callback<Forward> forward;
  GuestTimer timer;
  Captured output;
};

template <std::string Captured::* stream>
std::ptrdiff_t take_output(void* context, const unsigned char* data, std::size_t size) {
  auto& guest = *static_cast<WasiGuest*>(context);
  Captured& output = guest.output;
  const std::size_t room = limits::wasm_output - output.out.size() - output.err.size();
  (output.*stream).append(reinterpret_cast<const char*>(data), std::min(size, room));
  if (size <= room) return static_cast<std::ptrdiff_t>(size);
  output.fault = "it printed more than the limit of 1 MiB";
  guest.interrupt.request_stop();
  return -EFBIG;
}

/// A generic lambda, since the context is const only in newer versions of Wasmtime.
constexpr auto on_epoch = [](auto* /*context*/, void* guest, std::uint64_t* delta,
                             wasmtime_update_deadline_kind_t* /*kind*/) -> wasmtime_error_t* {
  *delta = 1;
  return static_cast<WasiGuest*>(guest)->timer.expired() ? wasmtime_error_new("interrupted")
                                                         : nullptr;
};

// WASI's records for poll_oneoff, which are little-endian like every machine that rein runs on.
struct Subscription {
  std::uint64_t userdata;
  std::uint8_t type;  ///< 0 for a clock.
  alignas(8) std::uint32_t clock;
  std::uint64_t nanoseconds;
  std::uint64_t precision;
  std::uint16_t absolute;
};
struct PollEvent {
  std::uint64_t userdata;
  std::uint16_t error;
  std::uint8_t type;
  std::uint64_t bytes;
  std::uint16_t flags;
};
static_assert(sizeof(Subscription) == 48 && sizeof(PollEvent) == 32);

/// When a subscription is ready. A guest's descriptors always are, so only clocks cause a wait.
Deadline due(const Subscription& wanted, Clock::time_point now, const WasiGuest& guest) {
  if (wanted.type != 0) return now;
  const std::chrono::nanoseconds time(std::min<std::uint64_t>(wanted.nanoseconds, 1ULL << 62U));
  if ((wanted.absolute & 1U) == 0) return now + time;
  if (wanted.clock != 0) return guest.started + time;
  return now + (time - std::chrono::system_clock::now().time_since_epoch());
}

/// Replaces Wasmtime's poll_oneoff, whose sleep an epoch cannot interrupt.
wasm_trap_t* poll_oneoff(void* /*unused*/, wasmtime_caller_t* caller,
                         const wasmtime_val_t* arguments, std::size_t /*count*/,
                         wasmtime_val_t* results, std::size_t /*count*/) {
  const auto trap = [](std::string_view why) { return wasmtime_trap_new(why.data(), why.size()); };
  wasmtime_context_t* context = wasmtime_caller_context(caller);
  const auto& guest = *static_cast<WasiGuest*>(wasmtime_context_get_data(context));
  wasmtime_extern_t exported;
  if (!wasmtime_caller_export_get(caller, "memory", 6, &exported) ||
      exported.kind != WASMTIME_EXTERN_MEMORY)
    return trap("the module exports no memory");
  const std::span memory(wasmtime_memory_data(context, &exported.of.memory),
                         wasmtime_memory_data_size(context, &exported.of.memory));
  const auto argument = [&](int at) -> std::size_t {
    return static_cast<std::uint32_t>(arguments[at].of.i32);
  };
  const std::size_t count = argument(2);
  if (count == 0 || count > 1024 || argument(0) + (count * sizeof(Subscription)) > memory.size() ||
      argument(1) + (count * sizeof(PollEvent)) > memory.size() || argument(3) + 4 > memory.size())
    return trap("poll_oneoff was given wrong arguments");

  std::vector<Subscription> wanted(count);
  std::memcpy(wanted.data(), &memory[argument(0)], count * sizeof(Subscription));
  const auto now = Clock::now();
  Deadline first = never;
  for (const Subscription& one : wanted) first = std::min(first, due(one, now, guest));
  guest.timer.sleep_until(first);
  if (guest.timer.expired()) return trap("interrupted");

  std::uint32_t ready = 0;
  for (const Subscription& one : wanted) {
    if (due(one, now, guest) > std::max(first, now)) continue;
    // Start from zeroed bytes, so that no host memory leaks to the guest through padding.
    std::array<std::uint8_t, sizeof(PollEvent)> event{};
    std::memcpy(event.data(), &one.userdata, sizeof one.userdata);
    event[offsetof(PollEvent, type)] = one.type;
    std::ranges::copy(event, &memory[argument(1) + (ready++ * sizeof(PollEvent))]);
  }
  std::memcpy(&memory[argument(3)], &ready, sizeof ready);
  results[0] = {.kind = WASMTIME_I32, .of = {.i32 = 0}};
  return nullptr;
}

Result<Owned<wasi_config_t>> wasi_config_for(const ModuleCall& call, WasiGuest& guest) {
  Owned<wasi_config_t> config(wasi_config_new(), wasi_config_delete);
  const char* name = call.name.c_str();
  wasi_config_set_argv(config.get(), 1, &name);
  // Go finds its working folder only through PWD.
  std::vector<const char*> names{"PWD"};
  std::vector<const char*> values{"/"};
  for (const auto& [key, value] : call.env) {
    names.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  wasi_config_set_env(config.get(), names.size(), names.data(), values.data());
  wasm_byte_vec_t input;
  wasm_byte_vec_new(&input, call.input.size(), call.input.data());
  wasi_config_set_stdin_bytes(config.get(), &input);
  wasi_config_set_stdout_custom(config.get(), take_output<&Captured::out>, &guest, nullptr);
  wasi_config_set_stderr_custom(config.get(), take_output<&Captured::err>, &guest, nullptr);
  for (const Mount& mount : call.mounts) {
    // Open by descriptor, since a command could replace the checked folder with a link.
    const os::Fd folder =
        REIN_TRY(REIN_TRY(os::SafePath::of(mount.host)).open(O_RDONLY | O_DIRECTORY));
    if (!wasi_config_preopen_dir(config.get(),
                                 fmt::format("/proc/self/fd/{}", folder.get()).c_str(),
                                 mount.guest.c_str(), mount.writable))
      return fail(fmt::format("cannot open the folder {} for the module", mount.host));
  }
  return config;
}

/// Returns why the guest failed, or nothing if it exited and set `code`. Frees `error` and `trap`.
std::string failure_of(wasmtime_error_t* error, wasm_trap_t* trap, int& code) {
  if (error != nullptr && wasmtime_error_exit_status(error, &code)) {
    wasmtime_error_delete(error);
    return {};
  }
  if (error != nullptr) return message_of(error);
  if (trap == nullptr) return {};
  wasm_message_t text;
  wasm_trap_message(trap, &text);
  std::string message = excerpt(split(trim({text.data, text.size - 1}), '\n').back(), 300);
  wasm_byte_vec_delete(&text);
  wasm_trap_delete(trap);
  return message;
}

}  // namespace

void define_imports(wasmtime_linker_t* linker) {
  constexpr std::string_view wasi = "wasi_snapshot_preview1";
  constexpr std::string_view name = "poll_oneoff";
  std::array parameters{wasm_valtype_new(WASM_I32), wasm_valtype_new(WASM_I32),
                        wasm_valtype_new(WASM_I32), wasm_valtype_new(WASM_I32)};
  wasm_valtype_t* result = wasm_valtype_new(WASM_I32);
  wasm_valtype_vec_t takes;
  wasm_valtype_vec_t gives;
  wasm_valtype_vec_new(&takes, parameters.size(), parameters.data());
  wasm_valtype_vec_new(&gives, 1, &result);
  const Owned<wasm_functype_t> type(wasm_functype_new(&takes, &gives), wasm_functype_delete);

  // With shadowing allowed, neither definition can fail.
  wasmtime_linker_allow_shadowing(linker, true);
  wasmtime_linker_define_wasi(linker);
  wasmtime_linker_define_func(linker, wasi.data(), wasi.size(), name.data(), name.size(),
                              type.get(), poll_oneoff, nullptr, nullptr);
}

Result<Captured> run_guest(const wasmtime_instance_pre_t* code, const ModuleCall& call,
                           const std::stop_token& stop) {
  WasiGuest guest(call.timeout, stop);
  const Owned<wasmtime_store_t> store(wasmtime_store_new(engine(), &guest, nullptr),
                                      wasmtime_store_delete);
  wasmtime_context_t* context = wasmtime_store_context(store.get());
  wasmtime_store_limiter(store.get(), limits::wasm_memory, limits::wasm_table, 1, 1, 1);
  wasmtime_store_epoch_deadline_callback(store.get(), on_epoch, &guest, nullptr);
  wasmtime_context_set_epoch_deadline(context, 1);
  if (wasmtime_error_t* error =
          wasmtime_context_set_wasi(context, REIN_TRY(wasi_config_for(call, guest)).release()))
    return fail(message_of(error));

  wasmtime_instance_t instance;
  wasmtime_extern_t item;
  wasm_trap_t* trap = nullptr;
  wasmtime_error_t* error = wasmtime_instance_pre_instantiate(code, context, &instance, &trap);
  const bool started = error == nullptr && trap == nullptr;
  if (started && wasmtime_instance_export_get(context, &instance, "_start", 6, &item))
    error = wasmtime_func_call(context, &item.of.func, nullptr, 0, nullptr, 0, &trap);

  Captured& output = guest.output;
  std::string why = failure_of(error, trap, output.exit.code);
  if (!output.fault.empty()) {
    output.exit.code = 1;
  } else if (!why.empty() && guest.timer.expired()) {
    output.exit = {stop.stop_requested() ? Exit::Kind::stopped : Exit::Kind::timed_out};
  } else if (!why.empty()) {
    output.exit.code = 1;
    output.fault = fmt::format("it crashed ({}); a module may use at most 256 MiB of memory", why);
  }
  return std::move(output);
}

}  // namespace rein::wasm
