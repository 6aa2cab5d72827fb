#pragma once

#include <map>

#include "base/json.hpp"
#include "base/net/http.hpp"

/// Discovers and talks to the authorisation server of an MCP server.
namespace rein::mcp {

struct OAuthIssuer {
  json::Value metadata;
  std::string name;      ///< The issuer identifier.
  std::string resource;  ///< The resource for which tokens are requested.
  std::string scope;     ///< The scope that the MCP server asks for.
  bool on_this_machine = false;

  /// `kind` is `authorization`, `token` or `registration`.
  [[nodiscard]] Result<net::Url> endpoint(std::string_view kind) const;
  [[nodiscard]] bool lists(std::string_view key, std::string_view word) const;
};

/// `challenge` is the WWW-Authenticate header of a rejected request, if there was one. Unless
/// `configured` is empty, that issuer is used, whichever the server names.
Result<OAuthIssuer> find_issuer(const net::Url& server, std::string_view challenge,
                                const std::string& configured, const std::stop_token& stop);

std::string challenge_field(std::string_view challenge, std::string_view name);
std::string origin_of(const net::Url& url);

using Form = std::map<std::string, std::string>;

/// Encodes a form, omitting empty values.
std::string encode_form(const Form& form);

/// Fails unless the response has a success status and a JSON object as its body.
Result<json::Value> fetch_json(net::HttpRequest request, const std::stop_token& stop);

}  // namespace rein::mcp
