#pragma once

#include <map>

#include "base/json.hpp"
#include "base/net/http.hpp"

/// Finding, and talking to, the authorisation server that stands behind an MCP server.
namespace rein::mcp {

struct OAuthIssuer {
  json::Value metadata;
  std::string resource;  ///< What its tokens are asked for.
  std::string scope;     ///< What the MCP server wants.
  bool on_this_machine = false;

  /// `authorization`, `token` or `registration`.
  [[nodiscard]] Result<net::Url> endpoint(std::string_view kind) const;
  [[nodiscard]] bool lists(std::string_view key, std::string_view word) const;
};

/// `challenge` is the WWW-Authenticate of a refusal, if there was one.
Result<OAuthIssuer> find_issuer(const net::Url& server, std::string_view challenge,
                                const std::stop_token& stop);

std::string challenge_field(std::string_view challenge, std::string_view name);
std::string origin_of(const net::Url& url);

using Form = std::map<std::string, std::string>;

/// Leaves out the empty values.
std::string encode_form(const Form& form);
Form decode_form(std::string_view text);

/// Fails unless it gets a JSON object under a good status.
Result<json::Value> fetch_json(net::HttpRequest request, const std::stop_token& stop);

}  // namespace rein::mcp
