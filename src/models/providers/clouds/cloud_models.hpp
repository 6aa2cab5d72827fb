#pragma once

#include <functional>
#include <vector>

#include "base/json.hpp"
#include "models/providers/server_probe.hpp"

/// Asks a cloud about its models. None of them tells a model's window or price.
namespace rein::providers {

using AskService = std::function<Result<json::Value>(const net::Url&)>;

/// Lists Bedrock's inference profiles, Vertex's Claude and Gemini models, or Azure's deployments.
Result<std::vector<ListedModel>> list_cloud_models(const Endpoint& endpoint, const AskService& ask);

/// Finds out which model is behind a name that the user chose: an Azure deployment or a Bedrock
/// application profile. Takes Azure's first deployment if no model is named.
Result<> describe_cloud_model(Endpoint& endpoint, const AskService& ask);

}  // namespace rein::providers
