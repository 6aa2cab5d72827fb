#include "policy/secret_values.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::policy {
namespace {

bool has_secret_name(std::string_view name) {
  static const RE2 secret(
      R"((?i)passw(or)?d|passphrase|secret|token|credential|apikey|pass$|(^|[_.-])(pass|pwd?|keys?|auth|salt|pat|cookie|webhook)($|[_.-]))");
  static const RE2 about_one(
      R"((?i)^(old)?pwd$|public|publishable|(ask|by|com)pass$|(^|[_.-])(path|file|dir|sock|host|domain|port|name|user|username|type|method|provider|header|prefix|ttl|timeout|expir\w+|length|size|limit|count|enabled|algorithm|parallelism)$|max\w*tokens|^git_config_key)");
  return RE2::PartialMatch(name, secret) && !RE2::PartialMatch(name, about_one);
}

bool is_plain_setting(std::string_view value) {
  static const RE2 plain(
      R"((?i:true|false|yes|no|on|off|null|none)|[\d.]{0,5}[a-z]?|\$[A-Z_]+|\$\{.*\}|\$\(.*\)|<.*>|(~|\.\.?)/.*|/(home|etc|usr|var|run|tmp|opt|root)/.*)");
  return RE2::FullMatch(value, plain);
}

bool looks_generated(std::string_view value) {
  static const RE2 token(R"([\w+/=.-]{20,})");
  static const RE2 random_run(R"([A-Za-z0-9+]{16})");
  return RE2::FullMatch(value, token) && RE2::PartialMatch(value, random_run) &&
         RE2::PartialMatch(value, "[0-9]") && RE2::PartialMatch(value, "[A-Za-z]");
}

/// A weak password such as `postgres` also occurs in code, and redacting it everywhere would
/// corrupt what the model writes. Such a value is therefore hidden only where it follows `lead`.
void hide(std::string_view lead, std::string_view value, Secrets& secrets) {
  static const RE2 word(R"([A-Z]?[a-z]{0,11}([_.-][a-z]{1,11}){0,2}|[A-Z]{0,11}|\d{0,9}|.{0,5})");
  secrets.hide(value, RE2::FullMatch(value, word) ? lead : "");
}

/// Hides the passwords in a URL. `with_tokens` also hides each part that looks randomly generated,
/// such as a token used as the user name.
void hide_in_address(std::string_view address, bool with_tokens, Secrets& secrets) {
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

/// `lead` is the text that precedes the value in its assignment.
void hide_value(std::string_view name, std::string_view lead, std::string_view value, bool in_file,
                Secrets& secrets) {
  const bool is_address = value.contains("://");
  if (is_address) hide_in_address(value, in_file || has_secret_name(name), secrets);
  if ((is_address && !lower(name).contains("webhook")) || is_plain_setting(value) ||
      !(has_secret_name(name) || (in_file && looks_generated(value))))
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

}  // namespace

bool is_env_file(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!name.contains("env") && name != ".dev.vars") return false;
  static const RE2 env(R"((?i)\.env([._-].*)?|.*\.env|\.envrc|\.flaskenv|\.dev\.vars)");
  static const RE2 example(R"((?i)example|sample|template|\.dist$|\.d\.ts$)");
  return RE2::FullMatch(name, env) && !RE2::PartialMatch(name, example);
}

void hide_assignments(std::string_view text, Secrets& secrets) {
  // Include commented-out lines, which often hold a previous password.
  static const RE2 assignment(
      R"re((?m)^[ \t#]*(?:export[ \t]+)?(([\w.-]+)[ \t]*[=:][ \t]*)(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|([^\r\n]*)))re",
      RE2::Latin1);
  const std::string lines = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  re2::StringPiece rest(lines);
  for (std::string lead, name, quoted, single, bare;
       RE2::FindAndConsume(&rest, assignment, &lead, &name, &quoted, &single, &bare);) {
    if (!quoted.empty() || !single.empty()) lead += quoted.empty() ? '\'' : '"';
    bare.resize(std::min({bare.find(" #"), bare.find("\t#"), bare.size()}));
    hide_value(name, lead, quoted + single + std::string(trim(bare)), true, secrets);
  }
}

void hide_variable(std::string_view entry, Secrets& secrets) {
  const std::size_t equals = entry.find('=');
  // Do a cheap check first: most environments have no secret, and compiling the patterns would slow
  // start-up.
  const std::string name = lower(entry.substr(0, equals));
  const bool may_be_secret =
      entry.contains("://") ||
      std::ranges::any_of(
          split("pass secret token credential key auth salt _pat _pw cookie webhook", ' '),
          [&](std::string_view word) { return name.contains(word) && !name.ends_with("path"); });
  if (equals != std::string_view::npos && may_be_secret)
    hide_value(entry.substr(0, equals), entry.substr(0, equals + 1), trim(entry.substr(equals + 1)),
               false, secrets);
}

}  // namespace rein::policy
