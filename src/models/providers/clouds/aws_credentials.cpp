// AWS's chain of credentials. Single sign-on and assumed roles are left to the AWS CLI.

#include <re2/re2.h>

#include <algorithm>

#include "base/fetched_keys.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "models/providers/clouds/clouds.hpp"
#include "models/providers/clouds/token_services.hpp"

namespace rein::providers {
namespace {

std::string aws_profile_name() {
  const std::string name = first_variable("AWS_PROFILE AWS_DEFAULT_PROFILE");
  return name.empty() ? "default" : name;
}

/// Returns the profile's values from both files. Those of the credentials file win.
Result<IniSection> read_aws_profile() {
  const std::string name = aws_profile_name();
  const std::string keys_path = REIN_TRY(
      credential_path("AWS_SHARED_CREDENTIALS_FILE", os::expand_home("~/.aws/credentials")));
  const std::string config_path =
      REIN_TRY(credential_path("AWS_CONFIG_FILE", os::expand_home("~/.aws/config")));
  IniSection values = REIN_TRY(read_ini_section(keys_path, {name}));
  std::vector<std::string> sections{"profile " + name};
  if (name == "default") sections.push_back(name);
  values.merge(REIN_TRY(read_ini_section(config_path, sections)));
  return values;
}

Result<Credential> complete_keys(Credential credential) {
  if (credential.access_key_id.empty() || credential.secret_access_key.empty())
    return fail("the access key's id or its secret is missing");
  return credential;
}

/// Reads the JSON of a credential process, a container or an instance.
Result<Credential> keys_in_json(std::string_view text) {
  const json::Value parsed = json::parse(text).value_or(nullptr);
  const json::View keys(parsed);
  return complete_keys({.token = keys[keys["Token"] ? "Token" : "SessionToken"].string(),
                        .access_key_id = keys["AccessKeyId"].string(),
                        .secret_access_key = keys["SecretAccessKey"].string(),
                        .expires = parse_expiry(keys["Expiration"].string())});
}

bool needs_aws_cli(const IniSection& profile) {
  return std::ranges::any_of(split("role_arn sso_session sso_start_url login_session", ' '),
                             [&](std::string_view key) { return profile.contains(key); });
}

/// Reads the files anew each time, since log-in tools write temporary keys into them.
Result<Credential> keys_of_profile(const std::stop_token& stop) {
  IniSection profile = REIN_TRY(read_aws_profile());
  const bool has_keys = profile.contains("aws_access_key_id");
  // Tools such as granted write a process beside the sign-on keys, and the CLI may be absent.
  if (needs_aws_cli(profile) &&
      (has_credential_program("aws") || !profile.contains("credential_process")))
    return keys_in_json(
        REIN_TRY(run_for_credential({"aws", "configure", "export-credentials", "--profile",
                                     aws_profile_name(), "--format", "process"},
                                    stop)));
  if (!has_keys && profile.contains("credential_process"))
    return keys_in_json(
        REIN_TRY(run_for_credential({"bash", "-c", profile["credential_process"]}, stop)));
  return complete_keys({.token = profile["aws_session_token"],
                        .access_key_id = profile["aws_access_key_id"],
                        .secret_access_key = profile["aws_secret_access_key"]});
}

Result<Credential> keys_of_web_identity(const std::string& region, const std::stop_token& stop) {
  const std::string path = REIN_TRY(credential_path("AWS_WEB_IDENTITY_TOKEN_FILE"));
  const std::string token(trim(REIN_TRY(read_credential_file(path))));
  hide_fetched_key(token);
  std::string address = first_variable("AWS_ENDPOINT_URL_STS");
  if (address.empty()) address = fmt::format("https://sts.{}.{}", region, aws_domain(region));
  std::string session = first_variable("AWS_ROLE_SESSION_NAME");
  if (session.empty()) session = "rein";
  const std::string role = first_variable("AWS_ROLE_ARN");
  const Result<std::string> answer = post_form(address,
                                               {{"Action", "AssumeRoleWithWebIdentity"},
                                                {"Version", "2011-06-15"},
                                                {"RoleArn", role},
                                                {"RoleSessionName", session},
                                                {"WebIdentityToken", token}},
                                               stop);
  if (!answer) return std::unexpected(answer.error());
  const auto element = [&](const char* name) {
    std::string text;
    RE2::PartialMatch(*answer, fmt::format(R"(<{}>\s*([^<\s]*))", name), &text);
    return text;
  };
  return complete_keys({.token = element("SessionToken"),
                        .access_key_id = element("AccessKeyId"),
                        .secret_access_key = element("SecretAccessKey"),
                        .expires = parse_expiry(element("Expiration"))});
}

Result<Credential> keys_of_container(const std::stop_token& stop) {
  const std::string relative = first_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string address = relative.empty()
                                  ? first_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                  : "http://169.254.170.2" + relative;
  const auto url = net::Url::parse(address);
  if (!url || !(url->secure || url->is_loopback() ||
                is_among(url->host, "169.254.170.2 169.254.170.23 fd00:ec2::23")))
    return fail("its address is neither https nor the container's own");
  const std::string path = REIN_TRY(credential_path("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"));
  std::string token = first_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  if (!path.empty()) token = trim(REIN_TRY(read_credential_file(path)));
  hide_fetched_key(token);
  std::vector<std::string> headers;
  if (!token.empty()) headers.push_back("Authorization: " + token);
  return keys_in_json(REIN_TRY(ask_metadata(address, headers, stop)));
}

/// Returns an empty text if this is no EC2 instance.
std::string ec2_metadata_address() {
  if (lower(first_variable("AWS_EC2_METADATA_DISABLED")) == "true") return "";
  if (const auto url = net::Url::parse(first_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT")))
    return url->full();
  const bool is_ec2 =
      firmware_says("sys_vendor", "amazon") || firmware_says("bios_version", "amazon");
  return is_ec2 ? "http://169.254.169.254" : "";
}

Result<Credential> keys_of_instance(const std::stop_token& stop) {
  const std::string root = ec2_metadata_address() + "/latest";
  const std::vector<std::string> lifetime{"x-aws-ec2-metadata-token-ttl-seconds: 60"};
  const std::string token = REIN_TRY(ask_metadata(root + "/api/token", lifetime, stop, "PUT"));
  const std::vector<std::string> headers{"x-aws-ec2-metadata-token: " + token};
  const std::string roles = root + "/meta-data/iam/security-credentials/";
  const std::string role(trim(REIN_TRY(ask_metadata(roles, headers, stop))));
  return keys_in_json(REIN_TRY(ask_metadata(roles + role, headers, stop)));
}

}  // namespace

Result<std::string> configured_aws_region() {
  std::string region = first_variable("AWS_REGION AWS_DEFAULT_REGION");
  if (!region.empty()) return region;
  IniSection profile = REIN_TRY(read_aws_profile());
  return profile["region"];
}

Result<CredentialSourcePtr> find_aws_credentials(const std::string& region) {
  if (!first_variable("AWS_ACCESS_KEY_ID").empty())
    return credential_source(
        "AWS_ACCESS_KEY_ID",
        "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.",
        [](const std::stop_token&) {
          return complete_keys({.token = first_variable("AWS_SESSION_TOKEN"),
                                .access_key_id = first_variable("AWS_ACCESS_KEY_ID"),
                                .secret_access_key = first_variable("AWS_SECRET_ACCESS_KEY")});
        });
  const std::string name = aws_profile_name();
  const IniSection profile = REIN_TRY(read_aws_profile());
  if (profile.empty() && name != "default")
    return misuse(fmt::format("there is no AWS profile `{}`", excerpt(name, 60)),
                  "Set AWS_PROFILE to one that `aws configure list-profiles` shows.");
  const char* check_role = "Check that the role may call Bedrock.";
  if (!needs_aws_cli(profile) && !first_variable("AWS_WEB_IDENTITY_TOKEN_FILE").empty())
    return credential_source(
        "AWS_WEB_IDENTITY_TOKEN_FILE", check_role,
        [region](const std::stop_token& stop) { return keys_of_web_identity(region, stop); });
  if (needs_aws_cli(profile) || profile.contains("aws_access_key_id") ||
      profile.contains("credential_process")) {
    const bool signs_on = profile.contains("sso_session") || profile.contains("sso_start_url");
    return credential_source(
        fmt::format("the AWS profile `{}`", name),
        signs_on
            ? fmt::format("Run `aws sso login --profile {}` with version 2 of the AWS CLI, and "
                          "check that the role may call Bedrock.",
                          name)
            : fmt::format("Check the AWS profile `{}`, and that it may call Bedrock.", name),
        keys_of_profile);
  }
  if (!first_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_CREDENTIALS_FULL_URI")
           .empty())
    return credential_source("the container's role", check_role, keys_of_container);
  if (!ec2_metadata_address().empty())
    return credential_source("the EC2 instance's role",
                             "Give the instance a role that may call Bedrock, or set AWS_PROFILE.",
                             keys_of_instance);
  return misuse("there are no AWS credentials",
                "Run `aws configure` or `aws sso login`, or export AWS_PROFILE or "
                "AWS_BEARER_TOKEN_BEDROCK.");
}

}  // namespace rein::providers
