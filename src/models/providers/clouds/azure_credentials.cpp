// Microsoft Entra tokens for Azure OpenAI: an application's, the user's, or a managed identity's.

#include "base/fetched_keys.hpp"
#include "base/text.hpp"
#include "models/providers/clouds/clouds.hpp"
#include "models/providers/clouds/token_services.hpp"

namespace rein::providers {
namespace {

constexpr const char* azure_resource = "https://cognitiveservices.azure.com";
constexpr std::string_view azure_role = "has the role Cognitive Services OpenAI User.";

Result<Credential> token_of_application(const std::stop_token& stop) {
  std::string authority = first_variable("AZURE_AUTHORITY_HOST");
  if (authority.empty()) authority = "login.microsoftonline.com";
  if (!authority.contains("://")) authority.insert(0, "https://");
  if (authority.ends_with('/')) authority.pop_back();
  const std::string address = fmt::format("{}/{}/oauth2/v2.0/token", authority,
                                          net::escape(first_variable("AZURE_TENANT_ID")));
  const std::string client = first_variable("AZURE_CLIENT_ID");
  const std::string scope = fmt::format("{}/.default", azure_resource);

  std::string proof = first_variable("AZURE_CLIENT_SECRET");
  const bool is_federated = proof.empty();
  if (is_federated) {
    const std::string path = REIN_TRY(credential_path("AZURE_FEDERATED_TOKEN_FILE"));
    proof = trim(REIN_TRY(read_credential_file(path)));
  }
  hide_fetched_key(proof);
  FormFields fields{{"grant_type", "client_credentials"}, {"client_id", client}, {"scope", scope}};
  fields.emplace_back(is_federated ? "client_assertion" : "client_secret", proof);
  if (is_federated)
    fields.emplace_back("client_assertion_type",
                        "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
  return oauth_token(REIN_TRY(post_form(address, fields, stop)));
}

Result<Credential> token_of_azure_cli(const std::stop_token& stop) {
  const std::vector<std::string> argv{"az",   "account",    "get-access-token", "--output",
                                      "json", "--resource", azure_resource};
  return oauth_token(REIN_TRY(run_for_credential(argv, stop)));
}

/// Returns a virtual machine's metadata service, or an empty text if this machine is not Azure's.
std::string azure_metadata_address() {
  if (const auto url = net::Url::parse(first_variable("AZURE_POD_IDENTITY_AUTHORITY_HOST")))
    return url->full();
  return firmware_says("chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77")
             ? "http://169.254.169.254"
             : "";
}

Result<Credential> token_of_managed_identity(const std::stop_token& stop) {
  // App Service and Container Apps have a service of their own, which takes a secret.
  const std::string secret = first_variable("IDENTITY_HEADER");
  hide_fetched_key(secret);
  std::string address =
      secret.empty()
          ? azure_metadata_address() + "/metadata/identity/oauth2/token?api-version=2018-02-01"
          : first_variable("IDENTITY_ENDPOINT") + "?api-version=2019-08-01";
  address += "&resource=" + net::escape(azure_resource);
  if (const std::string client = first_variable("AZURE_CLIENT_ID"); !client.empty())
    address += "&client_id=" + net::escape(client);
  const std::vector<std::string> headers{secret.empty() ? "Metadata: true"
                                                        : "X-IDENTITY-HEADER: " + secret};
  return oauth_token(REIN_TRY(ask_metadata(address, headers, stop)));
}

}  // namespace

Result<CredentialSourcePtr> find_azure_credentials() {
  if (!first_variable("AZURE_CLIENT_SECRET AZURE_FEDERATED_TOKEN_FILE").empty()) {
    for (const char* variable : {"AZURE_TENANT_ID", "AZURE_CLIENT_ID"})
      if (first_variable(variable).empty())
        return misuse(fmt::format("{} is not set", variable),
                      "An application's secret or federated token needs it. Export it.");
    return credential_source(
        "the application in AZURE_CLIENT_ID",
        fmt::format("Check the application's secret, and that it {}", azure_role),
        token_of_application);
  }
  auto from_cli = credential_source(
      "the Azure CLI", fmt::format("Run `az login`, and check that the account {}", azure_role),
      token_of_azure_cli);
  const bool has_cli = has_credential_program("az");
  if (first_variable("IDENTITY_HEADER").empty() && azure_metadata_address().empty()) {
    if (has_cli) return from_cli;
    return misuse("there are no Azure credentials",
                  "Export AZURE_OPENAI_API_KEY, or install the Azure CLI and run `az login`.");
  }
  // Many of Azure's machines have no identity, and their user has logged in instead.
  return credential_source(
      has_cli ? "the managed identity or the Azure CLI" : "the managed identity",
      fmt::format("Check that the machine's identity or your `az login` {}", azure_role),
      [has_cli](const std::stop_token& stop) {
        Result<Credential> token = token_of_managed_identity(stop);
        return token || !has_cli ? token : token_of_azure_cli(stop);
      });
}

}  // namespace rein::providers
