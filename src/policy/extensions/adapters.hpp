#pragma once

#include "api/provider.hpp"
#include "config/settings.hpp"
#include "policy/extensions/extension.hpp"

/// Adapters that present an extension to a session as a tool, a guard, a provider or a provider
/// wrapper.
namespace rein::extensions {

using Members = std::vector<std::shared_ptr<Extension>>;

std::shared_ptr<Tool> make_tool(std::shared_ptr<Extension> extension, ToolOffer offer);

/// Converts the `content` and `is_error` of an extension's result, within the call's output limit.
Result<ToolOutput> output_of(json::View result, const ToolContext& context);

/// Makes a guard that sends each tool call to the extension. Without an answer the call is denied,
/// unless the manifest lets it pass.
std::shared_ptr<Interceptor> make_guard(std::shared_ptr<Extension> extension);

/// Sends one `event_intercept` and waits for the reply.
Result<json::Value> intercept(Extension& extension, std::string_view event, json::Object fields,
                              const std::stop_token& stop);

/// Whether a reply to `event_intercept` blocks the action.
bool blocks(json::View reply);

/// Makes the provider for the model that `settings` name. Each request goes to the first of
/// `members` that has registered that model, so the provider outlasts a reload.
Result<std::unique_ptr<Provider>> make_provider(
    config::ModelSettings settings, std::string key,
    std::function<Members(const std::stop_token&)> members, const std::stop_token& stop);

/// Wraps the provider in the request transforms of the extensions that are running at each request.
std::unique_ptr<Provider> transformed(std::unique_ptr<Provider> model,
                                      std::function<Members(const std::stop_token&)> members);

}  // namespace rein::extensions
