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
  const session::ProjectContext context =
      REIN_TRY(session::load_context(invocation, REIN_TRY(session::working_folder(invocation))));
  for (const std::string& warning : context.loaded.warnings)
    terminal.err.line("rein: " + warning, term::Style::warning);
  auto offers = session::list_models(context, {});
  if (!offers)
    return fail(context.secrets.redact(offers.error().message), offers.error().hint,
                offers.error().cause);
  json::Array items;
  Rows rows{{"PROVIDER", "MODEL", "WINDOW", "STATE"}};
  for (const session::ModelListing& offer : *offers) {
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
