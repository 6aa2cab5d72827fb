#include "models/providers/clouds/aws_signature.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace rein::providers {
namespace {

/// Returns HMAC-SHA-256 of RFC 2104, for the caller to read as bytes or in hexadecimal.
Digest hmac(std::string key, std::string_view text) {
  constexpr std::size_t block = 64;
  if (key.size() > block) key = Digest(Digest::Kind::sha256).add(key).bytes();
  key.resize(block, '\0');
  const auto keyed = [&](char pad) {
    std::string padded = key;
    for (char& byte : padded) byte = static_cast<char>(byte ^ pad);
    Digest digest(Digest::Kind::sha256);
    digest.add(padded);
    return digest;
  };
  return keyed(0x5C).add(keyed(0x36).add(text).bytes());
}

/// Each segment is escaped a second time, as all services but S3 expect.
std::string canonical_path(std::string_view path) {
  std::string escaped;
  for (const std::string_view segment : split(path, '/'))
    if (!segment.empty()) escaped += "/" + net::escape(segment);
  return escaped.empty() ? "/" : escaped;
}

std::string canonical_query(std::string_view query) {
  if (query.size() < 2) return "";
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const std::string_view parameter : split(query.substr(1), '&')) {
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    parameters.emplace_back(
        net::escape(net::unescape(parameter.substr(0, equals))),
        net::escape(net::unescape(parameter.substr(std::min(equals + 1, parameter.size())))));
  }
  std::ranges::sort(parameters);
  std::string text;
  for (const auto& [name, value] : parameters)
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, value);
  return text;
}

}  // namespace

config::RequestHeaders aws_signature(const net::HttpRequest& request, const Credential& credential,
                                     std::string_view region, std::string_view service,
                                     WallTime now) {
  const std::string time = replace_all(replace_all(format_time(now), "-", ""), ":", "");
  config::RequestHeaders added{{"x-amz-date", time}};
  if (!credential.token.empty()) added["x-amz-security-token"] = credential.token;

  config::RequestHeaders covered = added;
  covered["host"] = request.url.authority();
  if (request.json) covered["content-type"] = request.content_type;
  std::string lines;
  for (const auto& [name, value] : covered) lines += fmt::format("{}:{}\n", name, value);
  const std::string header_names = join(std::views::keys(covered), ";");
  const std::string canonical = fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}", request.json ? "POST" : "GET", canonical_path(request.url.path),
      canonical_query(request.url.query), lines, header_names, sha256(request.json.value_or("")));

  const std::string scope =
      fmt::format("{}/{}/{}/aws4_request", time.substr(0, 8), region, service);
  std::string key = "AWS4" + credential.secret_access_key;
  for (const std::string_view part : split(scope, '/')) key = hmac(key, part).bytes();
  const std::string signature =
      hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, sha256(canonical))).hex();
  added["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credential.access_key_id, scope, header_names, signature);
  return added;
}

}  // namespace rein::providers
