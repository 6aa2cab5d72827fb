#include "models/local/engine_choice.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/system_resources.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "models/local/llama_release.hpp"

namespace rein::local {
namespace {

using Kind = InferenceEngine::Kind;

std::string folder_of(std::string_view package, const std::string& cache) {
  return fmt::format("{}/engines/{}", cache, package);
}

/// The marker is written last, so that an interrupted install does not count.
std::string marker_in(const std::string& folder) { return folder + "/.installed"; }

std::optional<std::string> installed(const std::string& folder, const char* program) {
  std::string path = folder + program;
  return os::exists(marker_in(folder)) && os::exists(path) ? std::optional(path) : std::nullopt;
}

/// Runs llama-server on an invalid model: it lists its devices and instruction sets before loading.
InferenceEngine examine_llama_server(std::string program) {
  static const RE2 gpu_device(R"(\b(CUDA|Vulkan|ROCm|SYCL|MUSA)\d)");
  const auto ran =
      os::capture({.argv = {program, "--verbose", "--port", "0", "--model", "/dev/null"},
                   .timeout = std::chrono::seconds(30)},
                  limits::mib, {});
  const std::string log = ran ? ran->out + ran->err : "";
  InferenceEngine engine{Kind::llama_server, std::move(program),
                         RE2::PartialMatch(log, gpu_device)};
  engine.slow = !engine.gpu && os::this_machine().avx2 && log.contains("system_info:") &&
                !log.contains("AVX2 = 1");
  return engine;
}

/// Ollama is never slow: it ships a library for each kind of CPU, and picks one at startup.
InferenceEngine ollama_at(std::string program) {
  return {Kind::ollama, std::move(program), os::this_machine().nvidia_gpu};
}

std::optional<std::string> conda_client() {
  for (const char* name : {"micromamba", "mamba", "conda"})
    if (auto client = os::find_program(name)) return client;
  return std::nullopt;
}

Result<> install_from_conda(std::string_view package, const std::string& cache,
                            UserPrompter& prompter, const std::stop_token& stop) {
  const std::optional<std::string> client = conda_client();
  if (!client) return fail(fmt::format("there is no conda client to get {} with", package));
  const std::string prefix = folder_of(package, cache);
  std::string log;
  const auto keep_end = [&](std::string_view bytes) {
    log = cut_start(log.append(bytes), 600);
    return true;
  };
  for (const std::string& spec : conda_specs(package, os::this_machine())) {
    prompter.tell(Level::info, fmt::format("installing {} from conda-forge into {}", spec, prefix));
    REIN_TRY(os::remove_all(prefix));
    const Program create{.argv = {*client, "create", "--yes", "--quiet", "--prefix", prefix,
                                  "--override-channels", "--channel", "conda-forge", spec}};
    const Exit exit = REIN_TRY(os::run(create, keep_end, stop));
    if (stop.stop_requested()) return cancelled();
    if (exit.ok()) return os::replace_file(marker_in(prefix), spec);
  }
  return fail(fmt::format("conda-forge's {} did not install: {}", package, excerpt(log, 600)));
}

Result<> install_release(const std::string& cache, UserPrompter& prompter,
                         const std::stop_token& stop) {
  const std::string folder = folder_of(llama_release_name, cache);
  REIN_TRY(unpack_llama_release(folder, prompter, stop));
  return os::replace_file(marker_in(folder), llama_release_name);
}

}  // namespace

std::optional<InferenceEngine> find_engine(EngineChoice choice, const std::string& cache) {
  struct KnownEngine {
    Kind kind;
    std::optional<std::string> program;
  };
  std::optional<InferenceEngine> slow;
  for (const auto& [kind, program] :
       {KnownEngine{Kind::llama_server, os::find_program("llama-server")},
        {Kind::ollama, os::find_program("ollama")},
        {Kind::llama_server, installed(folder_of(llama_release_name, cache), "/llama-server")},
        {Kind::ollama, installed(folder_of("ollama", cache), "/bin/ollama")},
        {Kind::llama_server, installed(folder_of("llama.cpp", cache), "/bin/llama-server")}}) {
    if (!program || !(kind == Kind::ollama ? choice.ollama : choice.llama_server)) continue;
    InferenceEngine engine =
        kind == Kind::ollama ? ollama_at(*program) : examine_llama_server(*program);
    if (!engine.slow) return engine;
    if (!slow) slow = std::move(engine);
  }
  return slow;
}

std::vector<std::string> conda_specs(std::string_view package, const os::SystemResources& machine) {
  std::vector<std::string> specs{fmt::format("{}=*=cpu*", package)};
  if (machine.nvidia_gpu) specs.insert(specs.begin(), fmt::format("{}=*=cuda*", package));
  return specs;
}

std::string describe_install(EngineChoice choice) {
  if (!choice.llama_server) return "Ollama from conda-forge";
  return fmt::format("llama-server from ggml-org's releases (or else {} from conda-forge)",
                     choice.ollama ? "Ollama" : "llama.cpp");
}

bool can_install(EngineChoice choice) {
  return (choice.llama_server && os::find_program("tar")) || conda_client();
}

Result<InferenceEngine> install(EngineChoice choice, const std::string& cache,
                                UserPrompter& prompter, const std::stop_token& stop) {
  REIN_TRY(os::make_folders(cache + "/engines", os::private_folder));
  const os::Fd lock = REIN_TRY(os::open_file(cache + "/engines/lock", O_WRONLY | O_CREAT));
  if (!os::try_lock(lock))
    return fail("another rein is installing a model server", "Wait for it to finish.");

  std::vector<std::string> problems;
  const auto succeeds = [&](const Result<>& done) {
    if (!done) problems.push_back(done.error().message);
    return done.has_value();
  };
  if (!choice.llama_server || !succeeds(install_release(cache, prompter, stop))) {
    if (stop.stop_requested()) return cancelled();
    if (!problems.empty()) prompter.tell(Level::info, problems.back());
    // conda-forge's llama.cpp does not use AVX2, so install it only if Ollama cannot run the model.
    if (choice.ollama || !find_engine(choice, cache))
      succeeds(install_from_conda(choice.ollama ? "ollama" : "llama.cpp", cache, prompter, stop));
  }
  if (stop.stop_requested()) return cancelled();
  if (auto engine = find_engine(choice, cache)) return *engine;
  return fail(
      "rein cannot get a model server: " + join(problems, "; and "),
      fmt::format("Put {} on PATH, or install micromamba (https://mamba.readthedocs.io) and "
                  "run this again. A key such as ANTHROPIC_API_KEY works too.",
                  choice.llama_server
                      ? "llama-server (https://github.com/ggml-org/llama.cpp/releases)"
                      : "ollama (https://ollama.com/download)"));
}

}  // namespace rein::local
