#include "tools/mcp/oauth_issuer.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::mcp {
namespace {

using json::View;

/// A remote server must not make rein send tokens unencrypted, or contact services on this machine.
Result<net::Url> safe_url(std::string_view text, bool on_this_machine) {
  const auto url = net::Url::parse_page(text);
  if (url && (url->is_loopback() ? on_this_machine : url->secure)) return *url;
  return fail(fmt::format("signs in at `{}`, which is no https address", excerpt(text, 200)));
}

std::string bare_path(const net::Url& url) {
  return url.path.substr(0, url.path.find_last_not_of('/') + 1);
}

/// Returns the first document found at one of `places`, or null.
Result<json::Value> first_found(const std::vector<std::string>& places, bool on_this_machine,
                                const std::stop_token& stop) {
  for (const std::string& place : places) {
    net::Url url = REIN_TRY(safe_url(place, on_this_machine));
    if (auto found = fetch_json({.url = std::move(url)}, stop)) return found;
    if (stop.stop_requested()) return cancelled();
  }
  return nullptr;
}

std::vector<std::string> resource_places(const net::Url& server, std::string_view challenge) {
  if (std::string named = challenge_field(challenge, "resource_metadata"); !named.empty())
    return {std::move(named)};
  const std::string root = origin_of(server) + "/.well-known/oauth-protected-resource";
  if (bare_path(server).empty()) return {root};
  return {root + bare_path(server), root};
}

std::vector<std::string> issuer_places(const net::Url& issuer) {
  const std::string origin = origin_of(issuer);
  const std::string path = bare_path(issuer);
  std::vector places{origin + "/.well-known/oauth-authorization-server" + path,
                     origin + "/.well-known/openid-configuration" + path};
  if (!path.empty()) places.push_back(origin + path + "/.well-known/openid-configuration");
  return places;
}

/// Without this check, a server could collect tokens that are meant for another.
bool covers(std::string_view resource, const net::Url& server) {
  const auto url = net::Url::parse_page(resource);
  return url && origin_of(*url) == origin_of(server) &&
         (bare_path(server) + "/").starts_with(bare_path(*url) + "/");
}

/// Metadata that bears another issuer's name could send the user there, and collect the code
/// itself. A copy of that issuer's own, which many servers keep, sends the code there too.
bool impersonates(View metadata, const net::Url& found_at) {
  const auto named = net::Url::parse_page(metadata["issuer"].text());
  if (!named || origin_of(*named) == origin_of(found_at)) return false;
  const auto token = net::Url::parse_page(metadata["token_endpoint"].text());
  return !token || origin_of(*token) != origin_of(*named);
}

/// The metadata must bear the name under which it was looked up. A host may also answer for one of
/// its paths under its own name, as servers of the earlier revisions do, if it takes the tokens'
/// requests itself. Otherwise one tenant of a host could collect the credentials that are meant for
/// the host.
bool bears_name(View metadata, const net::Url& found_at) {
  const auto named = net::Url::parse_page(metadata["issuer"].text());
  if (!named || origin_of(*named) != origin_of(found_at)) return false;
  if (bare_path(*named) == bare_path(found_at)) return true;
  const auto token = net::Url::parse_page(metadata["token_endpoint"].text());
  return bare_path(*named).empty() && token && origin_of(*token) == origin_of(found_at);
}

}  // namespace

Result<net::Url> OAuthIssuer::endpoint(std::string_view kind) const {
  return safe_url(View(metadata)[fmt::format("{}_endpoint", kind)].text(), on_this_machine);
}

bool OAuthIssuer::lists(std::string_view key, std::string_view word) const {
  return std::ranges::any_of(View(metadata)[key].items(),
                             [&](View one) { return one.text() == word; });
}

Result<OAuthIssuer> find_issuer(const net::Url& server, std::string_view challenge,
                                const std::string& configured, const std::stop_token& stop) {
  const std::string origin = origin_of(server);
  OAuthIssuer found{.resource = origin + bare_path(server),
                    .scope = challenge_field(challenge, "scope"),
                    .on_this_machine = server.is_loopback()};
  const json::Value about =
      REIN_TRY(first_found(resource_places(server, challenge), found.on_this_machine, stop));
  if (const View resource = View(about)["resource"]) found.resource = resource.text();
  if (!covers(found.resource, server))
    return fail(fmt::format("wants a token for another server, {}", excerpt(found.resource, 200)));
  if (found.scope.empty())
    for (const View scope : View(about)["scopes_supported"].items())
      found.scope += (found.scope.empty() ? "" : " ") + scope.string();

  const std::string named =
      configured.empty() ? View(about)["authorization_servers"].first().string() : configured;
  const net::Url issuer = REIN_TRY(safe_url(named.empty() ? origin : named, found.on_this_machine));
  found.metadata = REIN_TRY(first_found(issuer_places(issuer), found.on_this_machine, stop));
  found.name = View(found.metadata)["issuer"].text();
  // Under revision 2025-03-26 a server names no issuer, and may keep a copy of one's metadata.
  if (named.empty() ? impersonates(found.metadata, issuer)
                    : !found.metadata.is_null() && !bears_name(found.metadata, issuer))
    return fail(fmt::format("signs in at {}, which claims to be another issuer, `{}`",
                            issuer.shown(), excerpt(found.name, 200)),
                "If you know the right issuer, set it as `oauth.issuer`.");
  if (found.name.empty()) found.name = origin;
  if (!found.metadata.is_null()) return found;
  if (!named.empty())
    return fail(fmt::format("signs in at {}, which does not say how", issuer.shown()));
  // Revision 2025-03-26 has these defaults.
  found.metadata = json::Object{{"authorization_endpoint", origin + "/authorize"},
                                {"token_endpoint", origin + "/token"},
                                {"registration_endpoint", origin + "/register"},
                                {"code_challenge_methods_supported", json::Array(1, "S256")}};
  return found;
}

std::string challenge_field(std::string_view challenge, std::string_view name) {
  static const RE2 field(R"re(([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))re");
  re2::StringPiece rest(challenge);
  for (std::string key, quoted, bare; RE2::FindAndConsume(&rest, field, &key, &quoted, &bare);)
    if (lower(key) == name) return quoted + bare;
  return {};
}

std::string origin_of(const net::Url& url) {
  return (url.secure ? "https://" : "http://") + url.authority();
}

std::string encode_form(const Form& form) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : form)
    if (!value.empty()) pairs.push_back(name + "=" + net::escape(value));
  return join(pairs, "&");
}

Result<json::Value> fetch_json(net::HttpRequest request, const std::stop_token& stop) {
  request.headers.emplace_back("Accept: application/json");
  const auto response = net::HttpClient().fetch(request, std::chrono::seconds(30), stop);
  if (stop.stop_requested()) return cancelled();
  if (!response) return fail("cannot be signed in to: " + response.error().message);
  json::Value value = json::parse(response->body).value_or(nullptr);
  if (response->head.ok() && value.is_object()) return value;
  const View error(value);
  return fail(fmt::format(
      "cannot be signed in to: {} answered with status {} {}", request.url.shown(),
      response->head.status,
      excerpt(error["error"].string() + " " + error["error_description"].string(), 200)));
}

}  // namespace rein::mcp
