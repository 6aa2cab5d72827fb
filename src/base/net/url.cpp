#include "base/net/url.hpp"

#include <arpa/inet.h>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::net {
namespace {

namespace urls = boost::urls;

/// Percent-encodes each byte that is not in `allowed`, and keeps the escapes that `text` has.
std::string encode_except(std::string_view text, const urls::grammar::lut_chars& allowed) {
  std::string out;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_escape = text[0] == '%' && urls::make_pct_string_view(text.substr(0, 3));
    out += is_escape ? "%" : urls::encode(text.substr(0, 1), allowed);
  }
  return out;
}

/// Boost.URL accepts only RFC 3986, but people and web pages also write `|`, `é` or a lone `%` in a
/// path, and `@` in a password. This encodes those and drops the fragment. Returns nothing for
/// white space, control characters, and a host with escapes, which would hide its real name.
std::optional<std::string> to_rfc3986(std::string_view text) {
  static const RE2 parts(R"((\w+://)(?:([^/?#]*)@)?([^/?#%"<>\\^`{|}]*)([/?][^#]*)?(?:#.*)?)",
                         RE2::Latin1);
  std::string scheme;
  std::string login;
  std::string host;
  std::string rest;
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c == 0x7F; }) ||
      !RE2::FullMatch(text, parts, &scheme, &login, &host, &rest))
    return std::nullopt;
  // Boost 1.81 ends a host after a leading IPv4 address, so it takes 127.0.0.1.example.org for
  // 127.0.0.1. With its dots encoded, a host is always read whole.
  if (!host.starts_with('[')) host = encode_except(host, urls::pchars - '.');
  return fmt::format("{}{}@{}{}", scheme, encode_except(login, urls::pchars - '@'), host,
                     encode_except(rest, urls::pchars + "/?"));
}

std::string without_dot_segments(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view part : split(path, '/')) {
    if (part == ".." && kept.size() > 1) kept.pop_back();
    if (part != "." && part != "..") kept.push_back(part);
  }
  return join(kept, "/");
}

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  auto url = parse_page(text);
  while (url && url->path.ends_with('/')) url->path.pop_back();
  return url;
}

std::optional<Url> Url::parse_page(std::string_view text) {
  const auto strict = to_rfc3986(text);
  if (!strict) return std::nullopt;
  const auto parsed = urls::parse_uri(*strict);
  if (!parsed || parsed->encoded_host().empty() ||
      parsed->host_type() == urls::host_type::ipvfuture)
    return std::nullopt;
  const bool secure = parsed->scheme_id() == urls::scheme::https;
  if (!secure && parsed->scheme_id() != urls::scheme::http) return std::nullopt;
  const int default_port = secure ? 443 : 80;
  const std::int64_t port =
      parsed->has_port() ? parse_integer(parsed->port()).value_or(0) : default_port;
  if (port < 1 || port > 65535) return std::nullopt;
  // Boost 1.81 takes text after the host or the port, as in `host:80x`, for a path.
  if (!parsed->encoded_path().empty() && !parsed->is_path_absolute()) return std::nullopt;
  return Url{.secure = secure,
             .credentials = std::string(parsed->encoded_userinfo()),
             .host = lower(parsed->host_address()),
             .port = static_cast<int>(port),
             .path = std::string(parsed->encoded_path()),
             .query = parsed->has_query() ? "?" + std::string(parsed->encoded_query()) : ""};
}

// This avoids urls::resolve, which in Boost 1.81 turns %2F into a slash and so changes the target.
std::optional<Url> Url::follow(std::string_view reference) const {
  static const RE2 absolute(R"(^[a-zA-Z][\w+.-]*:)");
  const std::string text = replace_all(reference, " ", "%20");
  if (RE2::PartialMatch(text, absolute)) return parse_page(text);
  if (text.starts_with("//")) return parse_page((secure ? "https:" : "http:") + text);
  std::string start = path.empty() ? "/" : path.substr(0, path.rfind('/') + 1);
  if (text.starts_with('/')) start.clear();
  if (text.starts_with('?')) start = path;
  auto url = parse_page(Url{.secure = secure, .host = host, .port = port}.full() + start + text);
  if (url) url->path = without_dot_segments(url->path);
  return url;
}

Url Url::operator/(std::string_view suffix) const {
  Url url = *this;
  url.path += suffix;
  return url;
}

Url Url::without(std::string_view suffix) const {
  Url url = *this;
  if (path.ends_with(suffix)) url.path.resize(path.size() - suffix.size());
  return url;
}

bool Url::is_loopback() const {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> 24U == 127 || v4.s_addr == 0;
  return host == "localhost" || host == "::1";
}

bool Url::is_nearby() const {
  if (is_loopback()) return true;
  static const RE2 nearby(
      R"((10|127|192\.168|169\.254|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))(\.\d+)+|)"
      R"((f[cd]..|fe80):.*|[^.:]+|.*\.(local|localhost|lan|internal|home\.arpa))");
  return RE2::FullMatch(host, nearby);
}

std::string Url::authority() const {
  std::string name = host.contains(':') ? "[" + host + "]" : host;
  return port == (secure ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
}

std::string Url::full() const {
  return fmt::format("{}://{}{}{}{}{}", secure ? "https" : "http", credentials,
                     credentials.empty() ? "" : "@", authority(), path, query);
}

std::string Url::shown() const {
  return Url{.secure = secure, .host = host, .port = port, .path = path}.full();
}

std::string escape(std::string_view text) { return urls::encode(text, urls::unreserved_chars); }

std::string unescape(std::string_view text) {
  return urls::pct_string_view(encode_except(text, urls::pchars)).decode();
}

}  // namespace rein::net
