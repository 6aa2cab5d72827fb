#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/net/http.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "models/local/model_serving.hpp"
#include "models/local/ollama_modelfile.hpp"

namespace rein::local {
namespace {

/// This file records the recipe of the last import. A changed recipe causes a new import.
std::string recipe_marker(const std::string& folder) { return folder + "/imported.json"; }

Result<std::string> sha256_of_file(const std::string& path, const std::stop_token& stop) {
  Digest digest(Digest::Kind::sha256);
  for (std::uint64_t at = 0; !stop.stop_requested(); at += limits::mib) {
    const std::string block = REIN_TRY(os::read_range(path, at, limits::mib));
    if (block.empty()) return digest.hex();
    digest.add(block);
  }
  return cancelled();
}

/// Links the model's files into Ollama's store, so that they need not be uploaded.
Result<json::Object> link_files(const ServeRequest& request, const std::string& store) {
  REIN_TRY(os::make_folders(store + "/blobs", os::private_folder));
  json::Object files;
  const auto add = [&](const std::string& name, const std::string& path) -> Result<> {
    const std::string sum = REIN_TRY(sha256_of_file(path, request.stop));
    const std::string blob = fmt::format("{}/blobs/sha256-{}", store, sum);
    REIN_TRY(os::remove_all(blob));
    // Ollama changes the times of its blobs, so the user's own file is copied instead of linked.
    std::error_code error;
    if (request.model.repository.empty())
      std::filesystem::copy_file(path, blob, error);
    else
      std::filesystem::create_hard_link(path, blob, error);
    if (error) return os::system_error("create", blob, error.value());
    files[name] = "sha256:" + sum;
    return {};
  };
  if (request.model.is_gguf()) {
    REIN_TRY(add("model.gguf", request.path));
    return files;
  }
  for (const std::string& name : REIN_TRY(os::list_folder(request.path)))
    REIN_TRY(add(name, fmt::format("{}/{}", request.path, name)));
  return files;
}

/// The digests of the blobs that the store's manifests refer to.
Result<std::set<std::string>> blobs_in_use(const std::string& store) {
  std::set<std::string> digests;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator it(store + "/manifests", error), end;
       !error && it != end; it.increment(error)) {
    if (!it->is_regular_file(error)) continue;
    const json::Value value = REIN_TRY(json::parse(REIN_TRY(os::read_file(it->path()))));
    const json::View manifest(value);
    digests.insert(manifest["config"]["digest"].string());
    for (const json::View layer : manifest["layers"].items())
      digests.insert(layer["digest"].string());
  }
  if (error) return os::system_error("list", store, error.value());
  return digests;
}

/// Deletes the source files and the unquantised copy that an import of safetensors leaves behind.
/// Together they take six times the model's size.
Result<> remove_leftovers(const ServeRequest& request, const std::string& store) {
  const std::set<std::string> in_use = REIN_TRY(blobs_in_use(store));
  for (const std::string& blob : REIN_TRY(os::list_folder(store + "/blobs")))
    if (!in_use.contains(replace_all(blob, "-", ":")))
      REIN_TRY(os::remove_all(fmt::format("{}/blobs/{}", store, blob)));
  if (request.model.is_gguf()) return {};
  for (const std::string& name : REIN_TRY(os::list_folder(request.path)))
    if (const std::string path = fmt::format("{}/{}", request.path, name);
        path != recipe_marker(request.path))
      REIN_TRY(os::remove_all(path));
  return {};
}

/// Ollama 0.24 does not know how SmolLM2 splits text, and writes "default" into the GGUF header.
/// That splits `=` from the space before it, so the model misreads code and garbles its own. The
/// name "exaone4" selects GPT-2's rule, which SmolLM2's extends, and has the same length.
Result<> fix_pretokenizer(const std::string& store) {
  using namespace std::string_view_literals;
  constexpr std::string_view wrong = "tokenizer.ggml.pre\x08\0\0\0\x07\0\0\0\0\0\0\0default"sv;
  constexpr std::string_view right = "exaone4";
  for (const std::string& blob : REIN_TRY(os::list_folder(store + "/blobs"))) {
    const std::string path = fmt::format("{}/blobs/{}", store, blob);
    const std::size_t at = REIN_TRY(os::read_range(path, 0, 8 * limits::mib)).find(wrong);
    if (at == std::string::npos) continue;
    const os::Fd file = REIN_TRY(os::open_file(path, O_WRONLY));
    lseek(file.get(), static_cast<off_t>(at + wrong.size() - right.size()), SEEK_SET);
    REIN_TRY(os::write_all(file.get(), right, path));
  }
  return {};
}

/// Ollama's name for the model, which cannot be a path.
std::string served_name(const LocalModel& model) {
  return model.name.contains('/') ? "model" : model.name;
}

Result<> import(const ServeRequest& request, const net::Url& address, const std::string& home) {
  const os::Fd lock = REIN_TRY(wait_for_lock(home + "/lock", request.stop));
  const bool gguf = request.model.is_gguf();
  const std::string store = home + "/models";
  const std::string name = served_name(request.model);
  json::Object create =
      gguf ? modelfile_for_gguf(request.path).value_or(json::Object()) : modelfile_for_smollm2();
  create["model"] = name;
  create["stream"] = false;
  const std::string marker_path = recipe_marker(gguf ? home : request.path);
  const std::string marker = json::dump(json::Object{
      {"version", 1}, {"recipe", create}, {"file", gguf ? request.file_identity() : ""}});
  if (os::read_file(marker_path) == marker) return {};
  if (!gguf && is_imported(request.path)) {
    create["from"] = name;
  } else {
    request.prompter.tell(Level::info,
                          fmt::format("importing {} into Ollama, once{}", request.model.name,
                                      gguf ? "" : "; this takes a few minutes"));
    create["files"] = REIN_TRY(link_files(request, store));
    if (!gguf) create["quantize"] = "q8_0";
  }
  const std::string body = json::dump(create);
  const net::HttpResponse response = REIN_TRY(net::HttpClient().fetch(
      {.url = address / "/api/create", .json = body}, std::chrono::hours(1), request.stop));
  const json::Value reply = json::parse(response.body).value_or(nullptr);
  if (!response.head.ok() || json::View(reply)["error"])
    return fail(fmt::format("Ollama could not import {}: {}", name, excerpt(response.body, 300)),
                "Check the free disk space (three times the download), and run the command again.");
  if (!gguf) REIN_TRY(fix_pretokenizer(store));
  REIN_TRY(os::replace_file(marker_path, marker));
  return remove_leftovers(request, store);
}

}  // namespace

bool is_imported(const std::string& folder) { return os::exists(recipe_marker(folder)); }

Result<Serving> serve_with_ollama(const ServeRequest& request) {
  // Each model has a store of its own, so that no other model's import can disturb it.
  const std::string home = request.model.is_gguf() ? fmt::format("{}/ollama/{}", request.cache,
                                                                 fingerprint(request.path))
                                                   : request.path + ".ollama";
  REIN_TRY(os::make_folders(home + "/models", os::private_folder));
  ServerLaunch launch = REIN_TRY(request.launch({}));
  launch.health = "/api/version";
  launch.program = {
      .argv = {request.engine.program, "serve"},
      .env = {"HOME=" + home, fmt::format("OLLAMA_HOST=127.0.0.1:{}", launch.port),
              "OLLAMA_MODELS=" + home + "/models", "OLLAMA_NO_CLOUD=1", "OLLAMA_NOPRUNE=1",
              "OLLAMA_NUM_PARALLEL=1", "OLLAMA_KEEP_ALIVE=-1", "OLLAMA_ORIGINS="}};
  Serving serving{.settings = request.settings};
  serving.server = REIN_TRY(ServerLease::hold(launch, request.cache, request.stop));
  REIN_TRY(import(request, serving.server->address, home));
  serving.settings.provider = "ollama";
  serving.settings.model = served_name(request.model);
  serving.settings.base_url = serving.server->address.full();
  return serving;
}

}  // namespace rein::local
