#include "session/knowledge_sources.hpp"

#include <re2/re2.h>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "models/providers/endpoint.hpp"
#include "models/providers/service_request.hpp"
#include "session/agent_setup.hpp"
#include "storage/recall/recall_service.hpp"
#include "storage/session_catalog.hpp"

namespace rein::session {
namespace {

/// The embedding model is on the chat model's server, unless its settings name another.
Result<recall::EmbeddingModel> embedding_model(const ProjectContext& context) {
  const config::Settings& settings = context.loaded.settings;
  config::ModelSettings model = settings.model;
  model.overlay(settings.embeddings->model);
  if (!settings.embeddings->model.base_url.empty()) model = settings.embeddings->model;
  if ((model.provider.empty() && model.base_url.empty()) ||
      is_among(model.provider, "local anthropic bedrock"))
    return misuse("`embeddings` has no server", "Give it a `provider` or a `baseUrl`.");
  const providers::Endpoint endpoint = REIN_TRY(providers::make_endpoint(model, context.secrets));
  const auto fetch = [endpoint](net::HttpClient& client, const net::HttpRequest& request,
                                Duration timeout, const std::stop_token& stop) {
    return providers::fetch_from(endpoint, client, request, timeout, stop);
  };
  return recall::EmbeddingModel{endpoint.base, endpoint.preset->api == providers::Api::ollama,
                                fetch, endpoint.model(), settings.embeddings->dimensions};
}

std::vector<Item> hooks_of(const config::LoadedSettings& loaded) {
  std::vector<Item> items;
  const auto add = [&](const auto& hook, const std::string& what) {
    items.push_back({hook.event, hook.event,
                     hook.matcher ? fmt::format("{} (for {})", what,
                                                replace_all(hook.matcher->pattern(), "(?i)", ""))
                                  : what});
  };
  for (const config::HookDeclaration& hook : loaded.settings.hooks) add(hook, hook.name);
  for (const config::ClaudeHook& hook : loaded.claude_hooks) add(hook, hook.command);
  return items;
}

}  // namespace

config::Skills skills_of(const ProjectContext& context) {
  const config::Settings& settings = context.loaded.settings;
  if (!settings.skills_dir && !settings.is_general()) return {};
  return config::load_skills(context.folders, setup_reader(context), settings.skills_dir,
                             context.loaded.extensions.all);
}

std::string skills_prompt(std::span<const Skill> skills) {
  std::string text;
  for (const Skill& skill : skills)
    if (skill.for_model) text += fmt::format("\n- {}: {}", skill.name, skill.description);
  return text.empty() ? "" : "\n\nSkills, which the skill tool loads:" + text;
}

Result<> ReloadableLibrary::load(const ProjectContext& context) {
  const config::Settings& settings = context.loaded.settings;
  recall::RecallOptions options{
      .sessions = storage::SessionCatalog(context.folders.sessions()).folder_of(context.cwd),
      .current = session_path_,
      .indexes =
          session_path_.empty() ? "" : recall::indexes_of(context.folders.cache, context.cwd)};
  const auto apply_settings = [&]() -> Result<> {
    if (const std::string docs = settings.docs_dir.value_or(""); !docs.empty())
      options.docs = REIN_TRY(existing_folder(docs, "docsDir"));
    if (settings.embeddings) options.embedding = REIN_TRY(embedding_model(context));
    return {};
  };
  Result<> applied = apply_settings();
  const std::scoped_lock lock(mutex_);
  current_.reset();  // Its worker must end before the next one opens the same indexes.
  current_ = recall::make_recall_service(std::move(options));
  return applied;
}

std::shared_ptr<RecallService> ReloadableLibrary::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

agent::Knowledge make_knowledge(const ProjectContext& context, std::span<const Skill> skills,
                                std::shared_ptr<RecallService> library) {
  const config::Recall recall = context.loaded.settings.recall.value_or(config::Recall());
  agent::Knowledge knowledge{.library = std::move(library),
                             .recall_hits = recall.enabled ? recall.hits : 0,
                             .recall_score = recall.least_score,
                             .hooks = hooks_of(context.loaded)};
  for (const Skill& skill : skills)
    knowledge.skills.push_back({skill.name, "/" + skill.name, skill.description});
  return knowledge;
}

}  // namespace rein::session
