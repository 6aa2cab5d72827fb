#include "base/net/url.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace rein::net {
namespace {

/// Removes and returns the end of `text` from `at` on.
std::string_view cut_from(std::string_view& text, std::size_t at) {
  const std::string_view rest = text.substr(std::min(at, text.size()));
  text.remove_suffix(rest.size());
  return rest;
}

std::string without_dots(std::string_view path) {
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

std::optional<Url> Url::follow(std::string_view reference) const {
  static const RE2 absolute(R"(^[a-zA-Z][\w+.-]*:)");
  const std::string text = replace_all(reference, " ", "%20");
  if (RE2::PartialMatch(text, absolute)) return parse_page(text);
  if (text.starts_with("//")) return parse_page((secure ? "https:" : "http:") + text);
  std::string start = path.empty() ? "/" : path.substr(0, path.rfind('/') + 1);
  if (text.starts_with('/')) start.clear();
  if (text.starts_with('?')) start = path;
  auto url = parse_page(Url{.secure = secure, .host = host, .port = port}.full() + start + text);
  if (url) url->path = without_dots(url->path);
  return url;
}

std::optional<Url> Url::parse_page(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c == 0x7F; }))
    return std::nullopt;
  const auto scheme_end = text.find("://");
  const std::string scheme = lower(text.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || (scheme != "http" && scheme != "https"))
    return std::nullopt;
  text.remove_prefix(scheme_end + 3);

  Url url{.secure = scheme == "https"};
  url.port = url.secure ? 443 : 80;
  cut_from(text, text.find('#'));
  url.query = cut_from(text, text.find('?'));
  url.path = cut_from(text, text.find('/'));
  if (const auto at = text.rfind('@'); at != std::string_view::npos) {
    url.credentials = text.substr(0, at);
    text.remove_prefix(at + 1);
  }
  if (!text.ends_with(']') && text.contains(':')) {
    const auto port = parse_integer(cut_from(text, text.rfind(':')).substr(1));
    if (!port || *port < 1 || *port > 65535) return std::nullopt;
    url.port = static_cast<int>(*port);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  url.host = lower(text);
  if (url.host.empty()) return std::nullopt;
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
  static const RE2 nearby(
      R"((10|127|192\.168|169\.254|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7]))(\.\d+)+|)"
      R"((f[cd]..|fe80):.*|[^.:]+|.*\.(local|localhost|lan|internal|home\.arpa))");
  return is_loopback() || RE2::FullMatch(host, nearby);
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

std::string escape(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || std::string_view("-._~").contains(c))
      out += c;
    else
      out += fmt::format("%{:02X}", byte);
  }
  return out;
}

std::string unescape(std::string_view text) {
  std::string out;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = 0;
    const bool coded = text.size() > 2 && text[0] == '%' &&
                       std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    out += coded ? static_cast<char>(byte) : text[0];
    if (coded) text.remove_prefix(2);
  }
  return out;
}

}  // namespace rein::net
