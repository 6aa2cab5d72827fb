#pragma once

#include "api/provider.hpp"
#include "policy/extensions/extension.hpp"

/// An extension, as each of the things that a session knows.
namespace rein::extensions {

using Members = std::vector<std::shared_ptr<Extension>>;

std::shared_ptr<Tool> make_tool(std::shared_ptr<Extension> extension, ToolOffer offer);

/// Puts each call to it. Without an answer the call is denied, unless the manifest lets it pass.
std::shared_ptr<Interceptor> make_guard(std::shared_ptr<Extension> extension);

/// One `event_intercept`, and its reply.
Result<json::Value> intercept(Extension& extension, std::string_view event, json::Object fields,
                              const std::stop_token& stop);

/// Whether that reply blocks.
bool blocks(json::View reply);

/// Has each request go through the transforms of the extensions that there are at that time.
std::unique_ptr<Provider> transformed(std::unique_ptr<Provider> model,
                                      std::function<Members(const std::stop_token&)> members);

}  // namespace rein::extensions
