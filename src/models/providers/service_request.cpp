#include "models/providers/service_request.hpp"

#include <functional>

#include "models/providers/clouds/aws_event_stream.hpp"
#include "models/providers/clouds/aws_signature.hpp"
#include "models/providers/clouds/cloud_messages.hpp"
#include "models/providers/credentials.hpp"

namespace rein::providers {
namespace {

/// AWS reports an expired credential with 403.
bool refuses_credential(const Endpoint& endpoint, int status) {
  return status == 401 || (status == 403 && endpoint.preset->cloud == Cloud::bedrock);
}

config::RequestHeaders key_headers(const Endpoint& endpoint, const net::Url& url,
                                   const std::string& key) {
  const Preset& preset = *endpoint.preset;
  config::RequestHeaders bearer{{"authorization", "Bearer " + key}};
  if (preset.cloud == Cloud::azure) {
    // An Entra token is a JSON Web Token, and a resource's key never is.
    const bool is_token = key.starts_with("eyJ") || endpoint.key_variable == preset.key_variable ||
                          (endpoint.credentials && !endpoint.settings.key_command);
    return is_token ? bearer : config::RequestHeaders{{"api-key", key}};
  }
  // Gemini's own routes, unlike its chat completions, take no key as a bearer token.
  if (preset.name == "gemini" && !url.path.starts_with(endpoint.base.path) &&
      url.path.contains("/models/"))
    return {{"x-goog-api-key", key}};
  if (preset.api != Api::anthropic || preset.cloud != Cloud::none ||
      endpoint.key_variable == preset.second_key_variable)
    return bearer;
  // A command's key may be of either kind, and gateways differ in which header they read.
  if (!endpoint.settings.key_command || endpoint.official()) bearer.clear();
  bearer.emplace("x-api-key", key);
  return bearer;
}

net::HttpRequest authorized(const Endpoint& endpoint, net::HttpRequest request,
                            const Credential& credential) {
  const Preset& preset = *endpoint.preset;
  config::RequestHeaders headers;
  if (!credential.access_key_id.empty())
    headers = aws_signature(request, credential, endpoint.place.region, "bedrock",
                            std::chrono::system_clock::now());
  else if (!credential.token.empty())
    headers = key_headers(endpoint, request.url, credential.token);
  if (preset.api == Api::anthropic && preset.cloud == Cloud::none)
    headers["anthropic-version"] = "2023-06-01";
  // A model's own address names the project. Elsewhere Google needs it from a user's credentials.
  if (!request.url.path.contains("/projects/"))
    headers["x-goog-user-project"] = credential.quota_project;
  for (const auto& [name, value] : endpoint.custom_headers) headers[name] = value;
  for (const auto& [name, value] : headers)
    if (!value.empty()) request.headers.push_back(fmt::format("{}: {}", name, value));
  return request;
}

/// Calls `exchange` with the authorized request, and once more if a new credential replaces one
/// that was refused. `exchange` returns the response's status.
Result<> with_credentials(const Endpoint& endpoint, const net::HttpRequest& request,
                          const std::stop_token& stop,
                          const std::function<Result<int>(const net::HttpRequest&)>& exchange) {
  Credential credential{.token = endpoint.key};
  if (endpoint.credentials) credential = REIN_TRY(endpoint.credentials->get(stop));
  const int status = REIN_TRY(exchange(authorized(endpoint, request, credential)));
  if (!endpoint.credentials || !refuses_credential(endpoint, status)) return {};
  const Credential fresh = REIN_TRY(endpoint.credentials->get(stop, &credential));
  if (!fresh.same_as(credential)) REIN_TRY(exchange(authorized(endpoint, request, fresh)));
  return {};
}

/// Holds back the body of a refused credential, since the request may be repeated. Passes AWS's
/// event stream on as server-sent events.
class ServiceReceiver final : public net::Receiver {
 public:
  ServiceReceiver(const Endpoint& endpoint, net::Receiver& next)
      : endpoint_(endpoint), next_(next) {}

  bool on_body(const net::ResponseHead& head, std::string_view bytes) override {
    if (refuses_credential(endpoint_, head.status)) return refusal.append(bytes).size() < 65'536;
    if (!head.ok() || !head.header("content-type").starts_with(AwsEventStream::content_type))
      return next_.on_body(head, bytes);
    return next_.on_body(head, events_.feed(bytes));
  }

  [[nodiscard]] Deadline deadline() const override { return next_.deadline(); }

  std::string refusal;

 private:
  const Endpoint& endpoint_;
  net::Receiver& next_;
  AwsEventStream events_;
};

}  // namespace

Result<net::ResponseHead> send_to(const Endpoint& endpoint, net::HttpClient& client,
                                  net::HttpRequest request, net::Receiver& receiver,
                                  const std::stop_token& stop) {
  std::string body;
  if (const auto url = cloud_messages_url(endpoint); url && request.json) {
    body = cloud_messages_body(endpoint.preset->cloud, *request.json);
    request.url = *url;
    request.json = body;
  }
  ServiceReceiver between(endpoint, receiver);
  net::ResponseHead head;
  REIN_TRY(
      with_credentials(endpoint, request, stop, [&](const net::HttpRequest& ready) -> Result<int> {
        between.refusal.clear();
        head = REIN_TRY(client.send(ready, between, stop));
        return head.status;
      }));
  if (!between.refusal.empty()) receiver.on_body(head, between.refusal);
  return head;
}

Result<net::HttpResponse> fetch_from(const Endpoint& endpoint, net::HttpClient& client,
                                     const net::HttpRequest& request, Duration timeout,
                                     const std::stop_token& stop) {
  net::HttpResponse response;
  REIN_TRY(
      with_credentials(endpoint, request, stop, [&](const net::HttpRequest& ready) -> Result<int> {
        response = REIN_TRY(client.fetch(ready, timeout, stop));
        return response.head.status;
      }));
  return response;
}

}  // namespace rein::providers
