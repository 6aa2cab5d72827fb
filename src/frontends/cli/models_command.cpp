#include "base/text.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "models/local/local_provider.hpp"
#include "models/local/server_lease.hpp"
#include "session/model_choice.hpp"

namespace rein::cli {
namespace {

Result<ExitCode> unload(const Invocation& invocation, StandardStreams& terminal) {
  if (invocation.words != std::vector<std::string>{"unload"})
    return misuse(fmt::format("unexpected `{}`", invocation.words.back()),
                  "See `rein models --help`.");
  const std::vector<std::string> models =
      local::unload_all(config::Folders::from_environment().cache);
  if (invocation.json)
    terminal.out.data(json::dump(json::Object{{"unloaded", json::strings(models)}}) + '\n');
  else
    terminal.out.line(models.empty() ? "No model is loaded."
                                     : fmt::format("Unloaded {}.", join(models, ", ")));
  return ExitCode::finished;
}

}  // namespace

Result<ExitCode> run_models(const Invocation& invocation, StandardStreams& terminal) {
  if (!invocation.words.empty()) return unload(invocation, terminal);
  const session::ProjectContext context = REIN_TRY(load_project(invocation, terminal.err));
  const auto offers = REIN_TRY(session::list_models(context, {}));
  json::Array items;
  Rows rows{{"PROVIDER", "MODEL", "WINDOW", "STATE"}};
  for (const session::ModelListing& offer : offers) {
    json::Object item{{"provider", offer.provider}, {"model", offer.model}, {"state", offer.state}};
    if (offer.window > 0) item["context_window"] = offer.window;
    items.emplace_back(std::move(item));
    rows.push_back({offer.provider, offer.model,
                    offer.window > 0 ? std::to_string(offer.window) : "-", offer.state});
  }
  if (invocation.json)
    terminal.out.data(json::dump(items) + '\n');
  else
    print_table(terminal.out, std::move(rows));
  return ExitCode::finished;
}

}  // namespace rein::cli
