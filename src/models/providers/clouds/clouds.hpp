#pragma once

#include <optional>
#include <string>

#include "models/providers/credentials.hpp"
#include "models/providers/endpoint.hpp"

/// This folder holds what is particular to Amazon Bedrock, Google Vertex AI and Azure OpenAI. Each
/// serves several makers' models through the usual dialects, so what differs is the address, the
/// credentials and, for Claude, a few fields. The functions here read only variables and files.
namespace rein::providers {

/// Each of these sets the endpoint's API, address, place and model, from its settings and from
/// `given`, the address that the user chose.
Result<> locate_bedrock(Endpoint& endpoint, const std::optional<net::Url>& given);
Result<> locate_vertex(Endpoint& endpoint, const std::optional<net::Url>& given);
Result<> locate_azure(Endpoint& endpoint, const std::optional<net::Url>& given);

/// Each of these picks a source in the order of the cloud's own SDKs, and fails if there is none.
Result<CredentialSourcePtr> find_aws_credentials(const std::string& region);
Result<CredentialSourcePtr> find_google_credentials();
Result<CredentialSourcePtr> find_azure_credentials();

/// These return an empty text if the cloud's variables and files name none.
Result<std::string> configured_aws_region();
Result<std::string> configured_google_project();

/// The domain of AWS's services in that region.
std::string_view aws_domain(std::string_view region);

/// Sets the endpoint's API for a model with that name, unless the address decides it.
void choose_azure_api(Endpoint& endpoint, std::string_view model);

}  // namespace rein::providers
