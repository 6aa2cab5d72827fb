#include "frontends/web/access_control.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/socket.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::web {
namespace {

constexpr std::size_t token_length = 32;

}  // namespace

Result<std::string> lasting_token(const std::string& state_folder, bool fresh) {
  const std::string path = state_folder + "/web.json";
  if (!fresh && os::exists(path)) {
    const json::Value value =
        json::parse(REIN_TRY(os::read_file(path, limits::kib))).value_or(nullptr);
    const json::View record(value);
    if (record["version"].count() == 1 && record["token"].text().size() >= token_length)
      return record["token"].string();
    return misuse(fmt::format("{} is damaged, or of a newer rein", path),
                  "--new-token replaces it.");
  }
  std::string token = random_id(token_length);
  REIN_TRY(os::save_record(path, json::Object{{"version", 1}, {"token", token}}));
  return token;
}

AccessControl::AccessControl(const std::string& token, std::vector<net::Url> origins,
                             bool by_address)
    : token_(token),
      // The cookie's name derives from the token, since servers on other ports share the cookie
      // jar.
      cookie_(fmt::format("rein-{}={}", sha256("name " + token).substr(0, 8),
                          sha256("cookie " + token))),
      key_(sha256("key " + token)),
      origins_(std::move(origins)),
      by_address_(by_address) {}

net::Served<> AccessControl::check_place(const net::IncomingRequest& asked) const {
  const std::string host = lower(asked.header("host"));
  const std::string origin = lower(asked.header("origin"));
  const auto url = net::Url::parse("http://" + host);
  const auto named = [&](const auto& is_it) { return std::ranges::any_of(origins_, is_it); };
  // Accept any port, so that `ssh -L` works.
  const bool known = url && host.find_first_of("/@?#; ") == std::string::npos &&
                     (url->host == "localhost" ||
                      (os::is_address_literal(url->host) && (by_address_ || url->is_loopback())) ||
                      named([&](const net::Url& one) { return one.host == url->host; }));
  if (!known)
    return net::refuse(
        403, "this server does not go by that name. Give it to `rein web` with --origin.");
  if (origin.empty() || origin == "http://" + host ||
      named([&](const net::Url& one) { return one.shown() == origin; }))
    return {};
  return net::refuse(403,
                     "the request comes from another origin. If that is your proxy, give it to "
                     "`rein web` with --origin.");
}

net::Served<> AccessControl::check_token(const net::IncomingRequest& asked) const {
  const std::string cookies = asked.header("cookie");
  const auto is_ours = [&](std::string_view cookie) { return same_secret(trim(cookie), cookie_); };
  if (std::ranges::any_of(split(cookies, ';'), is_ours) &&
      same_secret(asked.header("x-rein-key"), key_))
    return {};
  return net::refuse(401, "open the link that `rein web` prints");
}

std::string AccessControl::proof(std::string_view nonce) const {
  return sha256(fmt::format("{} {}", nonce, key_));
}

net::Served<AccessControl::Pass> AccessControl::exchange(const net::IncomingRequest& asked,
                                                         std::string_view token) const {
  if (!same_secret(token, token_))
    return net::refuse(401, "that token is wrong. Open the link that `rein web` prints.");
  return Pass{
      fmt::format("Set-Cookie: {}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Strict{}\r\n",
                  cookie_, asked.header("origin").starts_with("https:") ? "; Secure" : ""),
      key_};
}

}  // namespace rein::web
