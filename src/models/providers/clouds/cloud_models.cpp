#include "models/providers/clouds/cloud_models.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "models/providers/clouds/clouds.hpp"
#include "models/providers/hosted_models.hpp"

namespace rein::providers {
namespace {

/// Returns the items of each page. The next page's token is in the member `next` of an answer, and
/// goes into the parameter `token`.
Result<json::Array> all_pages(const AskService& ask, net::Url url, const char* items,
                              const char* next, const char* token) {
  constexpr int most_pages = 20;
  const std::string query = url.query;
  json::Array all;
  for (int page = 0; page < most_pages; ++page) {
    const json::Value answer = REIN_TRY(ask(url));
    for (const json::Value& item : json::View(answer)[items].items()) all.push_back(item);
    const std::string_view more = json::View(answer)[next].text();
    if (more.empty()) break;
    url.query = fmt::format("{}&{}={}", query, token, net::escape(more));
  }
  return all;
}

/// Bedrock lists its profiles at another host than the one that runs the models.
net::Url bedrock_profiles(const CloudPlace& place) {
  net::Url url = place.root / "/inference-profiles";
  if (place.own_address)
    url.host = fmt::format("bedrock{}.{}.{}", url.host.contains("-fips") ? "-fips" : "",
                           place.region, aws_domain(place.region));
  return url;
}

/// The v1 API has no list of deployments, so this uses the last version that had one.
Result<json::Array> azure_deployments(const CloudPlace& place, const AskService& ask) {
  net::Url url = place.root / "/openai/deployments";
  url.query = "?api-version=2022-12-01";
  const json::Value answer = REIN_TRY(ask(url));
  json::Array all;
  for (const json::View deployment : json::View(answer)["data"].items())
    if (!RE2::PartialMatch(deployment["model"].text(),
                           "(?i)embed|whisper|tts|dall-e|image|audio|realtime|transcribe|sora"))
      all.push_back(deployment.value());
  return all;
}

/// A service that does not tell is no reason to stop, but one that cannot be reached is.
bool is_fatal(const Error& error) {
  return error.cause == Cause::unreachable || error.cause == Cause::cancelled ||
         error.cause == Cause::usage;
}

Result<> describe_deployment(Endpoint& endpoint, const AskService& ask) {
  const auto deployments = azure_deployments(endpoint.place, ask);
  if (!deployments && is_fatal(deployments.error())) return std::unexpected(deployments.error());
  std::string& name = endpoint.info.choice.model;
  for (const json::Value& item : deployments.value_or(json::Array())) {
    const json::View deployment(item);
    if (name.empty()) name = deployment["id"].string();
    if (name == deployment["id"].text()) endpoint.place.base_model = deployment["model"].string();
  }
  if (name.empty())
    return misuse(
        deployments ? "the Azure resource has no deployment" : deployments.error().message,
        "Name a deployment with --model.");
  choose_azure_api(endpoint, endpoint.place.base_model);
  // These models refuse a request for encrypted reasoning, and a null removes that field.
  if (endpoint.place.base_model.starts_with("gpt-4") && endpoint.preset->api == Api::responses)
    endpoint.settings.sampling.emplace("include", nullptr);
  return {};
}

}  // namespace

Result<std::vector<ListedModel>> list_cloud_models(const Endpoint& endpoint,
                                                   const AskService& ask) {
  const CloudPlace& place = endpoint.place;
  std::vector<ListedModel> found;
  const auto add = [&](std::string name, std::string_view model) {
    const auto known = find_hosted_model(model, endpoint.preset->name);
    found.push_back({std::move(name), known ? known->window : 0});
  };
  if (endpoint.preset->cloud == Cloud::azure) {
    const json::Array deployments = REIN_TRY(azure_deployments(place, ask));
    for (const json::View one : deployments) add(one["id"].string(), one["model"].text());
  } else if (endpoint.preset->cloud == Cloud::bedrock) {
    net::Url url = bedrock_profiles(place);
    url.query = "?maxResults=1000";
    const json::Array profiles =
        REIN_TRY(all_pages(ask, url, "inferenceProfileSummaries", "nextToken", "nextToken"));
    for (const json::View one : profiles)
      if (const std::string id = one["inferenceProfileId"].string();
          id.contains("anthropic.") || find_hosted_model(id, "bedrock"))
        add(id, id);
  } else {
    for (const std::string_view maker : {"anthropic", "google"}) {
      net::Url url =
          place.root.without("/v1") / fmt::format("/v1beta1/publishers/{}/models", maker);
      url.query = "?pageSize=100";
      const json::Array models =
          REIN_TRY(all_pages(ask, url, "publisherModels", "nextPageToken", "pageToken"));
      for (const json::View one : models) {
        const std::string_view path = one["name"].text();
        const std::string name(path.substr(path.rfind('/') + 1));
        if (name.starts_with("claude-")) add(name, name);
        if (name.starts_with("gemini-") && !RE2::PartialMatch(name, "embed|tts|image|audio|live"))
          add("google/" + name, "google/" + name);
      }
    }
  }
  return found;
}

Result<> describe_cloud_model(Endpoint& endpoint, const AskService& ask) {
  const std::string& model = endpoint.model();
  if (endpoint.preset->cloud == Cloud::azure) {
    // As elsewhere, a configured window saves the request, unless the price is wanted.
    if (model.empty() || endpoint.info.window == 0 || !endpoint.settings.price)
      REIN_TRY(describe_deployment(endpoint, ask));
  } else if (endpoint.preset->cloud == Cloud::bedrock &&
             model.contains(":application-inference-profile/")) {
    const auto profile = ask(bedrock_profiles(endpoint.place) / "/" / net::escape(model));
    if (!profile && profile.error().cause == Cause::cancelled) return cancelled();
    if (profile)
      endpoint.place.base_model = json::View(*profile)["models"].first()["modelArn"].string();
  }
  if (endpoint.place.base_model.empty()) return {};
  const auto known = endpoint.known_model();
  if (known) endpoint.adaptive_thinking = known->adaptive_thinking;
  return {};
}

}  // namespace rein::providers
