#include "models/local/servable_models.hpp"

#include <algorithm>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "models/local/hugging_face.hpp"
#include "models/local/local_provider.hpp"

namespace rein::local {
namespace {

/// The folder may not exist yet. If the space is unknown, the download checks it again.
std::uint64_t space_for(std::string folder) {
  while (!os::exists(folder) && folder.size() > 1) folder = os::parent_of(folder);
  return os::free_space(folder).value_or(UINT64_MAX);
}

Result<> check_offered(ModelHub& hub, const LocalModel& model, const std::stop_token& stop) {
  const std::vector<HubFile> files = REIN_TRY(hub.files(model.repository, stop));
  if (std::ranges::any_of(files, [&](const HubFile& file) {
        return model.is_gguf() ? file.name == model.file : file.name.ends_with(".safetensors");
      }))
    return {};
  return fail("the repository has no weights", {}, Cause::missing);
}

}  // namespace

Result<std::vector<LocalModel>> servable_models(const std::string& cache, const Secrets& secrets,
                                                const std::stop_token& stop) {
  ModelHub hub = REIN_TRY(ModelHub::from_environment(secrets));
  std::vector<LocalModel> servable;
  std::optional<Error> hub_error;
  Error why_none{fmt::format("{} offers none of the models that fit this machine", hub.host()),
                 "Name another hub in HF_ENDPOINT, or pass --model PATH.gguf."};
  for (LocalModel& model : picks_for(os::this_machine())) {
    const bool downloaded = is_downloaded(model, cache);
    if (!downloaded) {
      const Result<> offered =
          hub_error ? fail("", {}, Cause::missing) : check_offered(hub, model, stop);
      if (stop.stop_requested()) return cancelled();
      if (!offered && offered.error().cause != Cause::missing) hub_error = offered.error();
      if (!offered) continue;
    }
    const EngineChoice engines = engines_for(model, cache);
    // Importing safetensors takes three times their size for a moment.
    const std::uint64_t needed = downloaded ? 0 : model.size * (model.is_gguf() ? 1 : 3);
    if (!can_install(engines) && !find_engine(engines, cache))
      why_none = {fmt::format("{} needs a model server that rein cannot install here", model.name),
                  "Put ollama or micromamba on PATH."};
    else if (space_for(cache) < needed)
      why_none = {
          fmt::format("{} needs {} of free space in {}", model.name, format_size(needed), cache),
          "Make room there."};
    else
      servable.push_back(std::move(model));
  }
  if (servable.empty()) return std::unexpected(hub_error.value_or(why_none));
  return servable;
}

}  // namespace rein::local
