#include "models/providers/clouds/token_services.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ctime>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::providers {
namespace {

using namespace std::chrono_literals;

/// Returns only the explanation in an error's body, since the rest may repeat the request.
std::string explanation_in(const std::string& body) {
  const json::Value parsed = json::parse(body).value_or(nullptr);
  const json::View answer(parsed);
  for (const json::View field : {answer["error_description"], answer["error"],
                                 answer["error"]["message"], answer["message"]})
    if (!field.text().empty()) return field.string();
  std::string message;
  RE2::PartialMatch(body, "<Message>([^<]*)", &message);
  return message;
}

Result<std::string> ask_token_service(const net::HttpRequest& request, Duration timeout,
                                      const std::stop_token& stop) {
  auto response = net::HttpClient().fetch(request, timeout, stop);
  if (!response) return fail(response.error().message, {}, Cause::unreachable);
  if (response->head.ok()) return std::move(response->body);
  const int status = response->head.status;
  const std::string said = excerpt(explanation_in(response->body), 600);
  return fail(fmt::format("{} answered {}{}{}", request.url.shown(), status,
                          said.empty() ? "" : ": ", said),
              {}, status == 429 || status >= 500 ? Cause::unreachable : Cause::other);
}

}  // namespace

std::string first_variable(std::string_view names) {
  for (const std::string_view name : split(names, ' '))
    if (std::string value(trim(os::env(name))); !value.empty()) return value;
  return "";
}

Result<std::string> credential_path(std::string_view variable, std::string usual) {
  std::string path = os::env(variable);
  if (path.empty()) return usual;
  if (path.starts_with('/')) return path;
  return misuse(fmt::format("{} is not an absolute path, so the sandbox cannot hide it", variable),
                "Set it to the full path.");
}

Result<std::string> read_credential_file(const std::string& path) {
  const auto bytes = os::read_file(path, limits::mib);
  if (!bytes) return misuse(bytes.error().message, bytes.error().hint);
  const auto text = clean_text(*bytes);
  if (!text) return misuse(fmt::format("{}: {}", path, text.error().message), text.error().hint);
  return *text;
}

Result<IniSection> read_ini_section(const std::string& path,
                                    const std::vector<std::string>& names) {
  IniSection values;
  if (!os::exists(path)) return values;
  const std::string text = REIN_TRY(read_credential_file(path));
  bool wanted = false;
  std::size_t indent = std::string_view::npos;  // That of the section's last key.
  for (const std::string_view whole : split_lines(text)) {
    const std::string_view line = trim(whole.substr(0, whole.find(" #")));
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      std::string name(trim(line.substr(1, line.find(']') - 1)));
      RE2::GlobalReplace(&name, R"(["'])", "");
      RE2::GlobalReplace(&name, R"(\s+)", " ");
      wanted = std::ranges::count(names, name) > 0;
      indent = std::string_view::npos;
      continue;
    }
    // A line that is indented further belongs to the key above it.
    const std::size_t equals = line.find_first_of("=:");
    if (!wanted || equals == std::string_view::npos || whole.find_first_not_of(" \t") > indent)
      continue;
    indent = whole.find_first_not_of(" \t");
    values[lower(trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
  }
  return values;
}

bool firmware_says(std::string_view field, std::string_view text) {
  const auto value = os::read_file(fmt::format("/sys/class/dmi/id/{}", field), limits::mib);
  return value && lower(*value).contains(text);
}

Result<std::string> post_form(const std::string& address, const FormFields& fields,
                              const std::stop_token& stop) {
  const auto url = net::Url::parse(address);
  if (!url || !(url->secure || url->is_loopback()))
    return fail("the address of the token service is not an https address");
  std::string form;
  for (const auto& [name, value] : fields)
    form += fmt::format("{}{}={}", form.empty() ? "" : "&", name, net::escape(value));
  return ask_token_service(
      {.url = *url, .json = form, .content_type = "application/x-www-form-urlencoded"}, 30s, stop);
}

Result<std::string> ask_metadata(const std::string& address, std::vector<std::string> headers,
                                 const std::stop_token& stop, std::string_view method) {
  const auto url = net::Url::parse_page(address);
  if (!url) return fail("the address of the metadata service is not valid");
  net::HttpRequest request{
      .url = *url, .headers = std::move(headers), .method = method, .without_proxy = true};
  if (!method.empty()) request.json = "";
  return ask_token_service(request, 10s, stop);
}

Result<Credential> oauth_token(std::string_view body) {
  const json::Value parsed = json::parse(body).value_or(nullptr);
  const json::View answer(parsed);
  Credential credential{.token = answer["access_token"].string()};
  if (credential.token.empty()) credential.token = answer["accessToken"].string();
  if (credential.token.empty()) return fail("the answer has no access token");
  // Azure writes these numbers as text in some answers.
  const auto seconds = [&](const char* key) {
    return answer[key].number() ? answer[key].number() : parse_number(answer[key].text());
  };
  const WallTime now = std::chrono::system_clock::now();
  if (const auto at = seconds("expires_on"))
    credential.expires =
        now + from_seconds(std::max(0.0, *at - static_cast<double>(unix_milliseconds(now)) / 1000));
  else if (const auto left = seconds("expires_in"))
    credential.expires = now + from_seconds(*left);
  return credential;
}

std::optional<WallTime> parse_expiry(std::string text) {
  RE2::Replace(&text, R"(\.\d+)", "");
  std::tm time{};
  // A far later time would overflow the clock, and is as good as none.
  if (strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &time) == nullptr || time.tm_year > 300 ||
      time.tm_year < 70)
    return std::nullopt;
  const long offset = time.tm_gmtoff;
  return std::chrono::system_clock::from_time_t(timegm(&time) - offset);
}

}  // namespace rein::providers
