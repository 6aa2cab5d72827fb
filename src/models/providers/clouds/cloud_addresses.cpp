// Where each cloud serves a model, and through which API.

#include <re2/re2.h>

#include "base/text.hpp"
#include "models/providers/clouds/cloud_messages.hpp"
#include "models/providers/clouds/clouds.hpp"
#include "models/providers/clouds/token_services.hpp"
#include "models/providers/hosted_models.hpp"

namespace rein::providers {
namespace {

// A looser pattern would accept an S3 bucket's host, such as bedrock-runtime.s3.amazonaws.com.
constexpr std::string_view aws_region_pattern = R"([a-z]{2,4}(?:-[a-z]+)+-\d+)";

void use_api(Endpoint& endpoint, Api api, std::string_view path) {
  endpoint.preset = &with_api(*endpoint.preset, api);
  endpoint.base = endpoint.place.root / path;
}

net::Url https_url(std::string host, std::string path = {}) {
  return {.secure = true, .host = std::move(host), .port = 443, .path = std::move(path)};
}

/// Bedrock serves Claude through inference profiles. One that keeps requests within the region's
/// part of the world is preferred to the global one.
std::string inference_profile(const std::string& model, std::string_view region) {
  std::string area(region.substr(0, region.starts_with("us-gov-") ? 6 : region.find('-')));
  if (area == "ap") area = "apac";
  const std::string near = fmt::format("{}.anthropic.{}", area, model);
  const std::string global = "global.anthropic." + model;
  if (is_among(area, "us us-gov eu")) return std::string(find_bedrock_id(near).value_or(near));
  return std::string(find_bedrock_id(near).value_or(find_bedrock_id(global).value_or(global)));
}

}  // namespace

std::string_view aws_domain(std::string_view region) {
  if (region.starts_with("cn-")) return "amazonaws.com.cn";
  return region.starts_with("eusc-") ? "amazonaws.eu" : "amazonaws.com";
}

Result<> locate_bedrock(Endpoint& endpoint, const std::optional<net::Url>& given) {
  CloudPlace& place = endpoint.place;
  const RE2 own_host(fmt::format(R"((?:vpce-[\w-]+\.)?bedrock-runtime(?:-fips)?\.({})(?:\.vpce)?\.)"
                                 R"((?:amazonaws\.(?:com|com\.cn|eu)|api\.aws))",
                                 aws_region_pattern));
  // A signature must name the region of the address.
  place.own_address =
      !given || (given->secure && RE2::FullMatch(given->host, own_host, &place.region));
  if (place.region.empty()) place.region = endpoint.settings.region;
  if (place.region.empty()) place.region = REIN_TRY(configured_aws_region());
  if (place.region.empty())
    return misuse("Bedrock needs a region",
                  "Set `region` in the agent file or in your AWS profile, or export AWS_REGION.");
  if (!RE2::FullMatch(place.region, std::string(aws_region_pattern)))
    return misuse(fmt::format("`{}` is not an AWS region", excerpt(place.region, 40)),
                  "It should look like us-east-1.");
  place.root =
      given
          ? given->without("/openai/v1")
          : https_url(fmt::format("bedrock-runtime.{}.{}", place.region, aws_domain(place.region)));

  std::string& model = endpoint.info.choice.model;
  if (model.starts_with("claude-")) model = inference_profile(model, place.region);
  // The ARN of an application's profile does not name its model, which is most often Claude.
  const bool is_opaque =
      model.starts_with("arn:") && !model.substr(model.rfind('/') + 1).contains('.');
  if (model.contains("anthropic.") || is_opaque)
    use_api(endpoint, Api::anthropic, "");
  else
    use_api(endpoint, RE2::PartialMatch(model, R"(openai\.gpt-\d)") ? Api::responses : Api::chat,
            "/openai/v1");
  return {};
}

Result<> locate_vertex(Endpoint& endpoint, const std::optional<net::Url>& given) {
  CloudPlace& place = endpoint.place;
  std::string regional;
  std::string continental;
  place.own_address =
      !given ||
      (given->secure &&
       RE2::FullMatch(given->host,
                      R"((?:([a-z0-9-]+)-)?aiplatform(?:\.(us|eu)\.rep)?\.googleapis\.com)",
                      &regional, &continental));
  place.region = regional + continental;
  if (place.region.empty()) place.region = endpoint.settings.region;
  if (place.region.empty()) place.region = first_variable("CLOUD_ML_REGION GOOGLE_CLOUD_LOCATION");
  if (place.region.empty()) place.region = "global";
  if (!RE2::FullMatch(place.region, "[a-z][a-z0-9-]*"))
    return misuse(fmt::format("`{}` is not a location of Vertex", excerpt(place.region, 40)),
                  "It should look like global, eu or us-east5.");

  place.project = endpoint.settings.cloud_project;
  if (place.project.empty()) place.project = REIN_TRY(configured_google_project());
  if (place.project.empty())
    return misuse("Vertex needs a Google Cloud project",
                  "Set `cloudProject` in the agent file, or export GOOGLE_CLOUD_PROJECT.");
  if (!RE2::FullMatch(place.project, R"(\w[\w.:-]*)"))
    return misuse(fmt::format("`{}` is not a project's id", excerpt(place.project, 40)),
                  "Give the id, and not the name, that `gcloud projects list` shows.");

  std::string host = fmt::format("{}-aiplatform.googleapis.com", place.region);
  if (place.region == "global") host = "aiplatform.googleapis.com";
  if (is_among(place.region, "us eu"))
    host = fmt::format("aiplatform.{}.rep.googleapis.com", place.region);
  place.root = given.value_or(https_url(host));
  if (place.root.path.empty()) place.root.path = "/v1";

  std::string& model = endpoint.info.choice.model;
  if (model.starts_with("anthropic/")) model.erase(0, model.find('/') + 1);
  if (model.starts_with("claude-")) {
    use_api(endpoint, Api::anthropic, "");
    return {};
  }
  if (!model.contains('/')) model.insert(0, "google/");
  use_api(endpoint, Api::chat,
          fmt::format("/projects/{}/locations/{}/endpoints/openapi", place.project, place.region));
  return {};
}

Result<> locate_azure(Endpoint& endpoint, const std::optional<net::Url>& given) {
  if (!given)
    return misuse("Azure OpenAI needs the address of your resource",
                  fmt::format("Export AZURE_OPENAI_ENDPOINT or set `baseUrl`, such as {}.",
                              endpoint.preset->base_url));
  CloudPlace& place = endpoint.place;
  place.own_address =
      given->secure &&
      RE2::FullMatch(given->host,
                     R"([\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn))");
  // The portal shows a resource's address, and each deployment's with its route and API version.
  place.root = *given;
  place.root.query.clear();
  const std::size_t own_part = (given->path + "/").rfind("/openai/");
  if (own_part != std::string::npos) place.root.path.resize(own_part);
  const std::string route = given->path.substr(place.root.path.size());
  const bool is_dated = given->query.contains("api-version=20");

  std::string& model = endpoint.info.choice.model;
  if (std::string deployment; RE2::PartialMatch(route, "/deployments/([^/]+)", &deployment)) {
    if (model.empty()) model = net::unescape(deployment);
    use_api(endpoint, Api::chat,
            is_dated ? "/openai/deployments/" + path_segment(model) : "/openai/v1");
  } else {
    use_api(endpoint, route.ends_with("/chat/completions") ? Api::chat : Api::responses,
            is_dated && !route.starts_with("/openai/v1") ? "/openai" : "/openai/v1");
  }
  endpoint.base.query = given->query;
  choose_azure_api(endpoint, model);
  return {};
}

void choose_azure_api(Endpoint& endpoint, std::string_view model) {
  if (endpoint.base.path.ends_with("/v1") &&
      RE2::PartialMatch(model,
                        "(?i)cohere|deepseek|gpt-35|gpt-oss|grok|kimi|llama|stral|phi-|qwen"))
    endpoint.preset = &with_api(*endpoint.preset, Api::chat);
}

}  // namespace rein::providers
