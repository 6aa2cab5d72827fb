#include <algorithm>

#include "base/net/transports.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "frontends/rooms/crypto.hpp"
#include "harness/harness_choice.hpp"
#include "models/local/engine_choice.hpp"
#include "models/local/local_provider.hpp"
#include "models/providers/server_probe.hpp"
#include "session/model_choice.hpp"
#include "session/workspace_choice.hpp"

namespace rein::cli {
namespace {

/// Runs the checks, and collects what they find. It downloads nothing and spends no tokens.
class Doctor final : public UserPrompter {
 public:
  struct Finding {
    std::string check;
    Level level;
    std::string detail;
    bool unused = false;  ///< The feature does not work, but nothing needs it.
  };
  std::vector<Finding> findings;

  void note(std::string check, Level level, std::string detail) {
    findings.push_back({std::move(check), level, std::move(detail)});
  }

  void note(std::string check, const Result<std::string>& result) {
    note(std::move(check), result ? Level::info : Level::error,
         result ? *result : result.error().text());
  }

  void examine_machine() {
    const os::SystemResources machine = os::this_machine();
    note("machine", fmt::format("{} of memory, {}, {}", format_size(machine.memory),
                                plural(machine.cores, "core"),
                                machine.nvidia_gpu || machine.other_gpu ? "a GPU" : "no GPU"));
    examine_program("bash", "without it the model cannot run commands");
    examine_program("rg", "without ripgrep, searches are slow and ignore .gitignore");
    if (const auto curl = net::make_curl_transport(); !curl)
      note("libcurl", Level::warn, curl.error().text());
    if (const auto loaded = rooms::load_cryptography(); !loaded)
      note("OpenSSL", Level::warn, loaded.error().text());
    note("sessions", writable(config::Folders::from_environment().sessions()));
  }

  void examine(const session::ProjectContext& context) {
    std::vector<std::string> paths;
    paths.reserve(context.loaded.files.size());
    for (const auto& file : context.loaded.files) paths.push_back(file.path);
    note("settings", paths.empty() ? "no agent file; the defaults apply" : join(paths, ", "));
    for (const std::string& warning : context.loaded.warnings)
      note("settings", Level::warn, warning);
    examine_sandboxes(context);
    const auto model = examine_model(context);
    remarks_.insert(remarks_.begin(), model ? *model : model.error().text());
    if (const auto wanted = context.loaded.settings.harness)
      note("harness", fmt::format("{}, as the settings say", name_of(*wanted)));
    else if (model_info_)
      note("harness", fmt::format("{}, since {}", name_of(harness::kind_for(*model_info_)),
                                  harness::reason_for(*model_info_)));
    else if (model)
      note("harness", "chosen by the model's size, once its server has started");
    note("model", model ? model_level_ : Level::error, join(remarks_, "; "));
    for (Finding& finding : findings)
      finding.detail = context.secrets.redact(std::move(finding.detail));
  }

  void tell(Level level, std::string message) override {
    model_level_ = std::max(model_level_, level);
    remarks_.push_back(std::move(message));
  }
  void progress(std::string /*label*/, std::uint64_t /*done*/, std::uint64_t /*total*/) override {}
  std::optional<bool> confirm(std::string /*question*/, const std::stop_token& /*stop*/) override {
    return std::nullopt;
  }

 private:
  Level model_level_ = Level::info;
  std::vector<std::string> remarks_;
  std::optional<ModelInfo> model_info_;

  void examine_program(const char* name, const char* why) {
    const auto path = os::find_program(name);
    note(name, path ? Level::info : Level::warn,
         path.value_or(fmt::format("not on PATH; {}", why)));
  }

  void examine_sandboxes(const session::ProjectContext& context) {
    using config::Backend;
    const Backend chosen = context.loaded.settings.sandbox.chosen();
    std::optional<Backend> in_use;
    for (const Backend backend :
         {Backend::bwrap, Backend::landlock, Backend::podman, Backend::docker, Backend::multipass,
          Backend::ssh, Backend::kubernetes}) {
      const auto gaps = session::try_backend(backend, context);
      const bool wanted =
          backend == chosen || (chosen == Backend::auto_ && !in_use && !config::is_remote(backend));
      if (gaps && wanted) in_use = backend;
      std::string detail = gaps ? "works" : gaps.error().text();
      if (gaps && !gaps->empty()) detail += ", but cannot " + *gaps;
      note(fmt::format("sandbox {}", name_of(backend)), gaps ? Level::info : Level::warn,
           std::move(detail));
      findings.back().unused = !gaps && !wanted;
    }
    if (in_use)
      note("sandbox", fmt::format("sessions use {}", name_of(*in_use)));
    else if (chosen == Backend::off || chosen == Backend::auto_)
      note("sandbox", Level::warn,
           "none, so commands run with your rights, and ask first unless you pass --yolo");
    else
      note("sandbox", Level::error,
           fmt::format("{} is chosen, and does not work", name_of(chosen)));
  }

  static Result<std::string> writable(const std::string& folder) {
    REIN_TRY(os::make_folders(folder, os::private_folder));
    const std::string trial = fmt::format("{}/.{}", folder, random_id(8));
    REIN_TRY(os::replace_file(trial, "trial"));
    REIN_TRY(os::remove_all(trial));
    return fmt::format("{}, {} free", folder, format_size(REIN_TRY(os::free_space(folder))));
  }

  Result<std::string> examine_model(const session::ProjectContext& context) {
    const config::ModelSettings& settings = context.loaded.settings.model;
    if (settings.provider == extensions::provider_name)
      return "an extension serves it, which only a session starts";
    session::ModelSelection choice =
        REIN_TRY(session::choose_provider(settings, context.secrets, {}));
    const std::string why = choice.why.empty() ? "" : fmt::format(" ({})", choice.why);
    if (!choice.endpoint) return REIN_TRY(examine_local(settings, context.folders.cache)) + why;

    providers::Endpoint& endpoint = *choice.endpoint;
    net::HttpClient client;
    const auto listed = providers::list_models(endpoint, client, {});
    // At a cloud, the right to call a model is often given without the right to list them.
    if (!listed &&
        (endpoint.preset->cloud == providers::Cloud::none || listed.error().cause != Cause::other))
      return std::unexpected(listed.error());
    if (!listed) tell(Level::warn, "cannot list the models: " + listed.error().text());
    REIN_TRY(providers::complete(endpoint, client, *this, {}));
    model_info_ = endpoint.info;
    if (listed && std::ranges::none_of(
                      *listed, [&](const auto& model) { return model.is(endpoint.model()); })) {
      const std::string problem =
          fmt::format("{} does not list {}", endpoint.base.shown(), endpoint.model());
      // Other servers take aliases, or any name at all.
      if (endpoint.preset->api == providers::Api::ollama)
        return fail(problem, fmt::format("Run `ollama pull {}`.", endpoint.model()));
      tell(Level::warn, problem + "; see `rein models`");
    }
    if (!endpoint.info.tools)
      tell(Level::warn, fmt::format("{} has no support for tools, so it needs the guided harness",
                                    endpoint.model()));
    return fmt::format("{} on {}, with a window of {} tokens{}", endpoint.model(),
                       endpoint.preset->name, endpoint.info.window, why);
  }

  Result<std::string> examine_local(const config::ModelSettings& settings,
                                    const std::string& cache) {
    const local::LocalModel model = REIN_TRY(local::candidates(settings.model, cache)).front();
    if (model.parameters > 0) model_info_ = {.nearby = true, .parameters = model.parameters};
    const local::EngineChoice choice = local::engines_for(model, cache);
    const auto engine = local::find_engine(choice, cache);
    if (engine && !engine->slow)
      note(engine->name(), engine->program);
    else
      note("model server", Level::warn,
           fmt::format("{}; with your consent, rein will get {}",
                       engine ? engine->program + " was built without AVX2" : "none is installed",
                       local::describe_install(choice)));
    if (!local::is_downloaded(model, cache))
      tell(Level::warn,
           fmt::format("{} is not downloaded; a run asks first, or pass --download", model.name));
    return fmt::format("{} on local", model.name);
  }
};

}  // namespace

Result<ExitCode> run_doctor(const Invocation& invocation, StandardStreams& terminal) {
  const auto context =
      session::load_context(invocation, REIN_TRY(session::working_folder(invocation)));
  Doctor doctor;
  doctor.examine_machine();
  if (context)
    doctor.examine(*context);
  else
    doctor.note("settings", Level::error, context.error().text());

  json::Array items;
  Rows rows;
  for (const auto& [check, level, detail, unused] : doctor.findings) {
    const std::string status(unused ? "-" : level == Level::info ? "ok" : name_of(level));
    items.emplace_back(json::Object{
        {"check", check}, {"status", unused ? "unavailable" : status}, {"detail", detail}});
    rows.push_back({status, check, detail});
  }
  if (invocation.json)
    terminal.out.data(json::dump(items) + '\n');
  else
    print_table(terminal.out, std::move(rows));
  if (!context) return ExitCode::usage;
  return std::ranges::count(doctor.findings, Level::error, &Doctor::Finding::level) > 0
             ? ExitCode::failed
             : ExitCode::finished;
}

}  // namespace rein::cli
