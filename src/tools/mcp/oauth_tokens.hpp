#pragma once

#include <functional>
#include <mutex>

#include "config/declarations.hpp"
#include "config/folders.hpp"
#include "tools/mcp/oauth_issuer.hpp"

namespace rein::mcp {

/// Whether a response asks for a token, or for one with more scopes.
bool wants_sign_in(const net::ResponseHead& head);

/// The OAuth tokens for one server, stored on disk. Thread-safe.
class OAuthTokens {
 public:
  /// Receives the URL at which the user signs in.
  using Show = std::function<void(const std::string& url)>;

  OAuthTokens(const config::McpServer& server, const config::Folders& folders);

  /// Returns the access token, or an empty string.
  std::string token();

  /// Gets a new token after the server has rejected `refused`, if that is possible without the
  /// user.
  bool renew(const net::ResponseHead& refusal, const std::string& refused,
             const std::stop_token& stop);

  /// Signs in through the user's browser, with PKCE.
  Result<> sign_in(const Show& show, const std::stop_token& stop);
  Result<> sign_out();

 private:
  struct Client {
    std::string id;
    std::string secret;
    std::string method;  ///< The client authentication method.
  };

  /// The stored state, which is all that is needed to get the next token.
  struct Grant {
    std::string token_url;
    std::string resource;
    Client client;
    std::string scope;
    std::string access_token;
    std::string refresh_token;
    std::string issuer;  ///< Empty in a grant that an earlier release stored.
  };

  [[nodiscard]] Grant load() const;
  Result<Grant> begin_grant(const OAuthIssuer& issuer);
  Result<Client> register_at(const OAuthIssuer& issuer, const std::string& redirect,
                             const std::stop_token& stop) const;
  Result<> redeem(Grant grant, Form form, const std::stop_token& stop);
  Result<OAuthIssuer> issuer(const std::stop_token& stop);
  Result<std::string> identity_assertion(const Grant& grant, const std::stop_token& stop) const;
  Result<> sign_in_alone(const std::stop_token& stop);

  const std::optional<net::Url> url_;
  const config::OAuthClient settings_;
  const std::string path_;

  std::mutex renewing_;  ///< A refresh token may work only once.
  std::mutex mutex_;
  std::optional<std::string> token_;
  std::string challenge_;  ///< The WWW-Authenticate header of the last rejected request.
};

}  // namespace rein::mcp
