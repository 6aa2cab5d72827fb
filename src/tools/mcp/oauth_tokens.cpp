#include "tools/mcp/oauth_tokens.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "tools/mcp/client_assertion.hpp"
#include "tools/mcp/oauth_redirect.hpp"

namespace rein::mcp {
namespace {

using json::View;

constexpr std::size_t grant_version = 1;

std::string pkce_challenge(std::string_view verifier) {
  return base64url(Digest(Digest::Kind::sha256).add(verifier).bytes());
}

std::string united(const std::string& scopes, std::string_view more) {
  std::string all = scopes;
  for (const std::string_view scope : split(more, ' '))
    if (!scope.empty() && !is_among(scope, all)) all.append(" ").append(scope);
  return std::string(trim(all));
}

/// Picks the first suitable client authentication method that the issuer supports.
std::string method_for(const OAuthIssuer& issuer, bool has_secret) {
  if (!has_secret) return "none";
  const bool posts = issuer.lists("token_endpoint_auth_methods_supported", "client_secret_post") &&
                     !issuer.lists("token_endpoint_auth_methods_supported", "client_secret_basic");
  return posts ? "client_secret_post" : "client_secret_basic";
}

/// Posts `form` to a token endpoint. `method` says how the client authenticates with `secret`.
Result<json::Value> request_token(const net::Url& url, Form form, const std::string& client_id,
                                  const std::string& secret, std::string_view method,
                                  const std::stop_token& stop) {
  net::HttpRequest request{.url = url, .content_type = "application/x-www-form-urlencoded"};
  if (method == "client_secret_basic")
    request.headers.push_back("Authorization: Basic " +
                              base64(net::escape(client_id) + ":" + net::escape(secret)));
  else
    form["client_id"] = client_id;
  if (method == "client_secret_post") form["client_secret"] = secret;
  const std::string body = encode_form(form);
  request.json = body;
  json::Value reply = REIN_TRY(fetch_json(std::move(request), stop));
  if (View(reply)["access_token"].text().empty()) return fail("gave rein no token");
  return reply;
}

}  // namespace

bool wants_sign_in(const net::ResponseHead& head) {
  return head.status == 401 ||
         (head.status == 403 &&
          challenge_field(head.header("www-authenticate"), "error") == "insufficient_scope");
}

OAuthTokens::OAuthTokens(const config::McpServer& server, const config::Folders& folders)
    : url_(net::Url::parse_page(server.url)),
      settings_(server.oauth),
      path_(fmt::format("{}/mcp/{}.json", folders.state, sha256(server.url))) {}

OAuthTokens::Grant OAuthTokens::load() const {
  const json::Value value = json::parse(os::read_file(path_).value_or("")).value_or(nullptr);
  const View record(value);
  if (record["version"].count() != grant_version) return {};
  return {
      record["token_url"].string(),
      record["resource"].string(),
      {record["client_id"].string(), record["client_secret"].string(), record["method"].string()},
      record["scope"].string(),
      record["access_token"].string(),
      record["refresh_token"].string(),
      record["issuer"].string()};
}

std::string OAuthTokens::token() {
  const std::scoped_lock lock(mutex_);
  if (!token_) token_ = load().access_token;
  return *token_;
}

Result<> OAuthTokens::sign_out() {
  const std::scoped_lock lock(mutex_);
  token_ = "";
  return os::remove_all(path_);
}

bool OAuthTokens::renew(const net::ResponseHead& refusal, const std::string& refused,
                        const std::stop_token& stop) {
  const std::scoped_lock one_at_a_time(renewing_);
  // Another thread or rein process may already have renewed the token.
  Grant grant = load();
  {
    const std::scoped_lock lock(mutex_);
    challenge_ = refusal.header("www-authenticate");
    token_ = grant.access_token;
  }
  if (!grant.access_token.empty() && grant.access_token != refused) return true;
  if (!settings_.needs_browser()) return sign_in_alone(stop).has_value();
  if (refusal.status != 401 || grant.refresh_token.empty()) return false;
  // Once the user has set another issuer, the configured secret is that issuer's.
  const auto configured = net::Url::parse_page(settings_.issuer);
  const auto stored = net::Url::parse_page(grant.issuer);
  if (configured && stored && origin_of(*configured) != origin_of(*stored)) return false;
  Form form{{"grant_type", "refresh_token"}, {"refresh_token", grant.refresh_token}};
  return redeem(std::move(grant), std::move(form), stop).has_value();
}

Result<OAuthIssuer> OAuthTokens::issuer(const std::stop_token& stop) {
  if (!url_) return fail("has no `url`, so there is nothing to sign in to");
  std::unique_lock lock(mutex_);
  const std::string challenge = challenge_;
  lock.unlock();
  return find_issuer(*url_, challenge, settings_.issuer, stop);
}

Result<OAuthTokens::Grant> OAuthTokens::begin_grant(const OAuthIssuer& issuer) {
  Grant grant{.token_url = REIN_TRY(issuer.endpoint("token")).full()};
  grant.resource = issuer.resource;
  grant.client = {settings_.id, settings_.secret, method_for(issuer, !settings_.secret.empty())};
  if (!settings_.private_key.empty()) grant.client.method = "private_key_jwt";
  grant.issuer = issuer.name;
  const Grant earlier = load();
  const bool renamed = !earlier.issuer.empty() && earlier.issuer != grant.issuer;
  // The name alone proves little, since the tenants of one host may all give the host's name.
  const bool moved = renamed || earlier.token_url != grant.token_url;
  // Another issuer must not get the credentials that were registered with the first.
  if (moved && !settings_.id.empty() && earlier.client.id == settings_.id &&
      settings_.issuer.empty())
    return fail(fmt::format("now signs in at {}, but its `oauth.clientId` belongs to {}",
                            excerpt(renamed ? grant.issuer : grant.token_url, 200),
                            excerpt(renamed ? earlier.issuer : earlier.token_url, 200)),
                "If the move is right, set the new one as `oauth.issuer`.");
  // New scopes are requested in addition to those already granted.
  grant.scope =
      united(settings_.scope.empty() ? issuer.scope : settings_.scope, moved ? "" : earlier.scope);
  const std::scoped_lock lock(mutex_);
  grant.scope = united(grant.scope, challenge_field(challenge_, "scope"));
  return grant;
}

Result<OAuthTokens::Client> OAuthTokens::register_at(const OAuthIssuer& issuer,
                                                     const std::string& redirect,
                                                     const std::stop_token& stop) const {
  if (!settings_.metadata_url.empty() &&
      View(issuer.metadata)["client_id_metadata_document_supported"].is_true())
    return Client{.id = settings_.metadata_url, .method = "none"};
  const auto url = issuer.endpoint("registration");
  if (!url)
    return fail("lets no client register itself", "Register rein there, and set `oauth.clientId`.");
  const std::string method =
      method_for(issuer, View(issuer.metadata)["token_endpoint_auth_methods_supported"] &&
                             !issuer.lists("token_endpoint_auth_methods_supported", "none"));
  const std::string body =
      json::dump(json::Object{{"client_name", "rein"},
                              {"application_type", "native"},
                              {"redirect_uris", json::Array(1, json::Value(redirect))},
                              {"grant_types", json::Array{"authorization_code", "refresh_token"}},
                              {"response_types", json::Array(1, "code")},
                              {"token_endpoint_auth_method", method}});
  const json::Value reply = REIN_TRY(fetch_json({.url = *url, .json = body}, stop));
  Client client{View(reply)["client_id"].string(), View(reply)["client_secret"].string(),
                View(reply)["token_endpoint_auth_method"].string()};
  if (client.method.empty())
    client.method = method_for(issuer, !client.secret.empty() && method != "none");
  if (client.id.empty()) return fail("gave rein no client id");
  return client;
}

Result<> OAuthTokens::redeem(Grant grant, Form form, const std::stop_token& stop) {
  // A secret from the settings is not copied to the disk.
  const bool configured = grant.client.id == settings_.id;
  const std::string secret = configured ? settings_.secret : grant.client.secret;
  if (grant.client.method == "private_key_jwt") {
    form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    form["client_assertion"] =
        REIN_TRY(client_assertion(settings_.private_key, grant.client.id, grant.issuer));
  }
  form["resource"] = grant.resource;
  const json::Value value =
      REIN_TRY(request_token(net::Url::parse_page(grant.token_url).value_or(net::Url()),
                             std::move(form), grant.client.id, secret, grant.client.method, stop));
  const View reply(value);
  if (reply["refresh_token"]) grant.refresh_token = reply["refresh_token"].text();
  const json::Object record{{"version", grant_version},
                            {"issuer", grant.issuer},
                            {"token_url", grant.token_url},
                            {"resource", grant.resource},
                            {"client_id", grant.client.id},
                            {"client_secret", configured ? "" : secret},
                            {"method", grant.client.method},
                            {"scope", grant.scope},
                            {"access_token", reply["access_token"].text()},
                            {"refresh_token", grant.refresh_token}};
  REIN_TRY(os::make_folders(os::parent_of(path_), os::private_folder));
  REIN_TRY(os::replace_file(path_, json::dump(record) + "\n", os::private_file));
  const std::scoped_lock lock(mutex_);
  token_ = reply["access_token"].text();
  return {};
}

/// Exchanges the user's ID token at the company's identity provider for a grant that is valid only
/// at this server's issuer (RFC 8693).
Result<std::string> OAuthTokens::identity_assertion(const Grant& grant,
                                                    const std::stop_token& stop) const {
  const config::IdentityProvider& company = settings_.identity_provider;
  const auto url = net::Url::parse_page(company.token_url);
  if (!url || !(url->secure || url->is_loopback()))
    return fail("has an `identityProvider` whose `tokenUrl` is no https address");
  Form form{{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
            {"requested_token_type", "urn:ietf:params:oauth:token-type:id-jag"},
            {"subject_token_type", "urn:ietf:params:oauth:token-type:id_token"},
            {"subject_token", std::string(trim(company.id_token))},
            {"audience", grant.issuer},
            {"resource", grant.resource},
            {"scope", grant.scope}};
  const json::Value reply = REIN_TRY(request_token(
      *url, std::move(form), company.client_id, company.client_secret, "client_secret_post", stop));
  // Any other kind of token could give the issuer the user's rights elsewhere.
  if (View(reply)["issued_token_type"].text() != "urn:ietf:params:oauth:token-type:id-jag")
    return fail("cannot be signed in to: the identity provider issued another kind of token");
  return View(reply)["access_token"].string();
}

Result<> OAuthTokens::sign_in_alone(const std::stop_token& stop) {
  Grant grant = REIN_TRY(begin_grant(REIN_TRY(issuer(stop))));
  Form form{{"grant_type", "client_credentials"}, {"scope", grant.scope}};
  if (!settings_.identity_provider.token_url.empty()) {
    form["grant_type"] = "urn:ietf:params:oauth:grant-type:jwt-bearer";
    form["assertion"] = REIN_TRY(identity_assertion(grant, stop));
  }
  return redeem(std::move(grant), std::move(form), stop);
}

Result<> OAuthTokens::sign_in(const Show& show, const std::stop_token& stop) {
  if (!settings_.needs_browser()) return sign_in_alone(stop);
  const OAuthIssuer found = REIN_TRY(issuer(stop));
  if (!found.lists("code_challenge_methods_supported", "S256"))
    return fail("signs in without PKCE, which rein refuses");
  Grant grant = REIN_TRY(begin_grant(found));
  if (!grant.scope.empty() && found.lists("scopes_supported", "offline_access"))
    grant.scope = united(grant.scope, "offline_access");
  const auto redirect = REIN_TRY(OAuthRedirect::listen(static_cast<int>(settings_.callback_port)));
  if (grant.client.id.empty()) grant.client = REIN_TRY(register_at(found, redirect->url(), stop));

  const std::string verifier = random_id(64);
  net::Url page = REIN_TRY(found.endpoint("authorization"));
  page.query +=
      (page.query.empty() ? "?" : "&") + encode_form({{"response_type", "code"},
                                                      {"client_id", grant.client.id},
                                                      {"redirect_uri", redirect->url()},
                                                      {"state", redirect->state()},
                                                      {"code_challenge", pkce_challenge(verifier)},
                                                      {"code_challenge_method", "S256"},
                                                      {"resource", grant.resource},
                                                      {"scope", grant.scope}});
  show(page.full());
  open_in_browser(page.full());
  Form answer = REIN_TRY(redirect->await(stop));
  const View about(found.metadata);
  if ((answer.contains("iss") ||
       about["authorization_response_iss_parameter_supported"].is_true()) &&
      answer["iss"] != about["issuer"].text())
    return fail("had its sign-in answered by another issuer");
  if (answer["code"].empty())
    return fail("refused the sign-in: " +
                excerpt(answer["error"] + " " + answer["error_description"], 200));
  return redeem(std::move(grant),
                {{"grant_type", "authorization_code"},
                 {"code", answer["code"]},
                 {"redirect_uri", redirect->url()},
                 {"code_verifier", verifier}},
                stop);
}

}  // namespace rein::mcp
