#pragma once

#include <memory>

#include "api/guidance.hpp"
#include "api/provider.hpp"

/// This folder gives tool calls to models that lack reliable native support for them. It recovers
/// calls that a model wrote as text (call_finder.hpp), maps other agents' tool names to rein's
/// (tool_aliases.hpp), and can replace native calls with schema-constrained JSON
/// (text_protocol.hpp).
namespace rein::text_calls {

/// Wraps a provider so that its replies hold structured tool calls, in whatever form the model
/// wrote them. It keeps call markup out of the stream and limits reasoning. It uses the text
/// protocol when a request demands a valid action or the model does not support tools.
std::unique_ptr<Provider> guide(std::unique_ptr<Provider> model, const Guidance& guidance);

}  // namespace rein::text_calls
