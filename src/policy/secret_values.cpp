#include "policy/secret_values.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace rein::policy {
namespace {

// The environment and `.env` are searched before the first request. Compiling patterns would delay
// it, so word lists and cheap checks come first.

bool contains_any(std::string_view text, std::string_view words) {
  return std::ranges::any_of(split(words, ' '), [&](auto word) { return text.contains(word); });
}

bool ends_with_any(std::string_view text, std::string_view words) {
  return std::ranges::any_of(split(words, ' '), [&](auto word) { return text.ends_with(word); });
}

/// Whether a lower-case name only describes a secret, or just resembles the name of one.
bool is_about_secret(std::string_view name) {
  constexpr std::string_view properties =
      "path file dir sock host domain port name user username type method provider header prefix "
      "ttl timeout length size limit count enabled algorithm parallelism";
  const std::string_view last_key = name.substr(name.find_last_of(".-") + 1);
  const auto is_expiry = [](std::string_view word) { return word.starts_with("expir"); };
  return is_among(name, "pwd oldpwd") || contains_any(name, "public publishable") ||
         ends_with_any(name, "askpass bypass compass") || name.starts_with("git_config_key") ||
         is_among(split(last_key, '_').back(), properties) ||
         std::ranges::any_of(split(last_key, '_'), is_expiry) ||
         last_key.find("tokens", last_key.find("max")) != std::string_view::npos;
}

/// Whether a name, or a text with names in it, has a word that marks a secret.
bool mentions_secret(std::string_view text) {
  // Here `_` stands for the edge of a word, and `_;` for the end of a name.
  constexpr std::string_view signs =
      "passwd password passphrase secret token credential apikey privatekey accesskey accountkey "
      "masterkey signingkey encryptionkey _pass_ _pw_ _pwd_ _key_ _keys_ "
      "_auth_ _salt_ _pat_ _cookie_ _webhook_ pass_; authorization_;";
  std::string words = "_";
  for (const char c : lower(text)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0)
      words += c;
    else
      words += std::string_view("_.-").contains(c) ? "_" : "_;_";
  }
  return contains_any(words + "_;", signs);
}

bool has_secret_name(std::string_view name) {
  return mentions_secret(name) && !is_about_secret(lower(name));
}

bool is_plain_setting(std::string_view value) {
  if (is_among(lower(value), "true false yes no on off null none")) return true;
  if (value.size() > 6 && !std::string_view("$<~./").contains(value[0])) return false;
  static const RE2 plain(
      R"([\d.]{0,5}[a-z]?|\$[A-Z_]+|\$\{.*\}|\$\(.*\)|<.*>|(~|\.\.?)/.*|/(home|etc|usr|var|run|tmp|opt|root)/.*)");
  return RE2::FullMatch(value, plain);
}

/// Whether the value is one token of letters and digits, with 16 of them in a row.
bool looks_generated(std::string_view value) {
  std::size_t run = 0;
  std::size_t longest_run = 0;
  for (const unsigned char c : value) {
    run = std::isalnum(c) != 0 || c == '+' ? run + 1 : 0;
    if (run == 0 && !std::string_view("_/=.-").contains(static_cast<char>(c))) return false;
    longest_run = std::max(longest_run, run);
  }
  return value.size() >= 20 && longest_run >= 16 &&
         std::ranges::any_of(value, [](unsigned char c) { return std::isdigit(c) != 0; }) &&
         std::ranges::any_of(value, [](unsigned char c) { return std::isalpha(c) != 0; });
}

bool is_weak(std::string_view value) {
  constexpr std::size_t longest_match = 36;
  if (value.size() > longest_match) return false;
  static const RE2 word(R"([A-Z]?[a-z]{0,11}([_.-][a-z]{1,11}){0,2}|[A-Z]{0,11}|\d{0,9}|.{0,5})");
  return RE2::FullMatch(value, word);
}

/// A weak password such as `postgres` also occurs in code, and redacting it everywhere would
/// corrupt what the model writes. Such a value is therefore hidden only where it follows `lead`.
void hide(std::string_view lead, std::string_view value, Secrets& secrets) {
  secrets.hide(value, is_weak(value) ? lead : "");
}

/// Hides the passwords in a URL. `with_tokens` also hides each part that looks randomly generated,
/// such as a token used as the user name.
void hide_in_address(std::string_view address, bool with_tokens, Secrets& secrets) {
  if (!with_tokens && !contains_any(address, "@ =")) return;
  static const RE2 named(
      R"((?i)(://[^/:@\s]*:)(\S+)@|([?&;](?:password|pwd|token|secret|sig|\w*key)=)([^&;\s]+))");
  static const RE2 part(R"(([\w+-]{20,}))");
  re2::StringPiece rest(address);
  for (std::string user, password, query, token;
       RE2::FindAndConsume(&rest, named, &user, &password, &query, &token);)
    if (!is_plain_setting(password + token)) hide(user + query, password + token, secrets);
  rest = address;
  for (std::string token; with_tokens && RE2::FindAndConsume(&rest, part, &token);)
    if (looks_generated(token)) secrets.hide(token);
}

/// Hides all that follows the host, since a token there may be short or look like a word. The
/// well-known endpoints of a login service are public.
void hide_path(std::string_view address, Secrets& secrets) {
  static const RE2 path(R"((://(?:[^/\s]*@)?[\w.-]+(?::\d+)?[/?#])([^\s"',;]+))");
  static const RE2 endpoint(R"((?i)(^|/)(api|v\d|o?auth2?|authorize|token|login|callback)/?$)");
  re2::StringPiece rest(address);
  for (std::string host, tail; RE2::FindAndConsume(&rest, path, &host, &tail);)
    if (!RE2::PartialMatch(tail, endpoint)) secrets.hide(tail, host);
}

/// `lead` is the text that precedes the value in its assignment.
void hide_value(std::string_view name, std::string_view lead, std::string_view value, bool in_file,
                Secrets& secrets) {
  const bool is_address = value.contains("://");
  if (is_address) hide_in_address(value, in_file || has_secret_name(name), secrets);
  if (is_address && (has_secret_name(name) || lower(name).contains("hook") ||
                     value.contains("://hooks.") || value.contains("hooks/")))
    hide_path(value, secrets);
  if ((is_address && !lower(name).contains("webhook")) ||
      !(has_secret_name(name) || (in_file && looks_generated(value))) || is_plain_setting(value))
    return;
  // Hide each line of a private key separately, since grep shows one line at a time.
  const std::string lines = replace_all(value, "\\n", "\n");
  if (!lines.contains('\n')) {
    hide(lead, value, secrets);
    if (!lead.ends_with('=')) hide(fmt::format("{}=", name), value, secrets);
  }
  for (const std::string_view line : split_lines(lines))
    if (lines.contains('\n') && trim(line).size() >= 8 && !line.starts_with("-----"))
      secrets.hide(trim(line));
}

/// Hides the secret fields of a connection string, a JSON object or a list of options.
void hide_fields(std::string_view text, Secrets& secrets) {
  static const RE2 field(R"((([A-Za-z_][\w.-]*)(?:=|\\?["']\s*:\s*)))", RE2::Latin1);
  static const RE2 quoted(R"re((\\".*?\\"|"(?:[^"\\]|\\.)*"|'[^']*'))re", RE2::Latin1);
  static const RE2 bare(R"(([^\s;&"']*[^\s;&"',]))", RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string lead, name; RE2::FindAndConsume(&rest, field, &lead, &name);) {
    // In a connection string, this name does not mean the working directory.
    if (lower(name) == "pwd" && !rest.starts_with("/")) name = "password";
    if (!has_secret_name(name)) continue;
    std::string value;
    if (RE2::Consume(&rest, quoted, &value)) {
      const std::size_t quote = value.starts_with('\\') ? 2 : 1;
      lead += value.substr(0, quote);
      value = value.substr(quote, value.size() - 2 * quote);
    } else if (!lead.ends_with('=') || !RE2::Consume(&rest, bare, &value)) {
      continue;
    }
    // A field that is only called `key` is usually half of a pair.
    if (lower(name) != "key" || looks_generated(value))
      hide_value(name, lead, value, false, secrets);
  }
}

/// Hides a setting's value if it is a secret, and the secrets that are part of it.
void hide_setting(std::string_view name, std::string_view lead, std::string_view value,
                  bool in_file, Secrets& secrets) {
  static const RE2 with_default(R"(\$\{(\w+:?[-=])(.+)\})", RE2::Latin1);
  static const RE2 header(R"(\b((?i:bearer|basic) )([\w+/=.~-]+[A-Z\d=][\w+/=.~-]*))", RE2::Latin1);
  static const RE2 go_address(R"(^([\w.-]+:)(\S+)@(?:tcp|unix)\()", RE2::Latin1);
  hide_value(name, lead, value, in_file, secrets);
  hide_fields(value, secrets);
  std::string before;
  std::string part;
  if (RE2::FullMatch(value, with_default, &before, &part))
    hide_value(name, before, part, in_file, secrets);
  for (const RE2* form : {&header, &go_address})
    if (RE2::PartialMatch(value, *form, &before, &part) && !is_plain_setting(part))
      hide(before, part, secrets);
}

}  // namespace

bool is_env_file(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!name.contains("env")) return is_among(name, ".dev.vars .npmrc .pypirc");
  static const RE2 env(R"((?i)\.env([._-].*)?|.*\.env|\.envrc|\.flaskenv)");
  static const RE2 example(R"((?i)example|sample|template|\.dist$|\.d\.ts$)");
  return RE2::FullMatch(name, env) && !RE2::PartialMatch(name, example);
}

void hide_assignments(std::string_view text, Secrets& secrets) {
  // Include commented-out lines, which often hold a previous password. npm puts a registry's
  // address before the name.
  static const RE2 assignment(
      R"re((?m)^[ \t#]*(?:export[ \t]+|//\S*:)?(([\w.-]+)[ \t]*[=:][ \t]*)(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|([^\r\n]*)))re",
      RE2::Latin1);
  const std::string lines = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  re2::StringPiece rest(lines);
  for (std::string lead, name, quoted, single, bare;
       RE2::FindAndConsume(&rest, assignment, &lead, &name, &quoted, &single, &bare);) {
    if (!quoted.empty() || !single.empty()) lead += quoted.empty() ? '\'' : '"';
    bare.resize(std::min({bare.find(" #"), bare.find("\t#"), bare.size()}));
    hide_setting(name, lead, quoted + single + std::string(trim(bare)), true, secrets);
  }
}

void hide_variable(std::string_view entry, Secrets& secrets) {
  const std::size_t equals = entry.find('=');
  if (equals == std::string_view::npos) return;
  const std::string_view name = entry.substr(0, equals);
  const std::string_view value = trim(entry.substr(equals + 1));
  // Do a cheap check first: most environments have no secret, and compiling the patterns would slow
  // start-up.
  const bool has_fields = value.find_first_of("={ ") != std::string_view::npos;
  const bool may_be_secret =
      contains_any(lower(value), ":// @tcp( @unix(") ||
      (has_fields && (mentions_secret(value) || contains_any(lower(value), "bearer basic"))) ||
      (has_secret_name(name) && !lower(name).ends_with("path"));
  if (may_be_secret) hide_setting(name, entry.substr(0, equals + 1), value, false, secrets);
}

}  // namespace rein::policy
