#pragma once

#include "api/provider.hpp"

/// The frames with which an extension serves a model. No I/O.
namespace rein::extensions {

/// Returns the fields of a `model_request` that come from the conversation.
json::Object encode_model_request(const ModelRequest& request, const ModelInfo& model);

/// Completes `streamed`, which holds the deltas, with a `model_response`. An error's message
/// completes "the extension".
ModelResult<Reply> decode_model_response(json::View response, AssistantMessage streamed);

}  // namespace rein::extensions
