#include "config/mcp_servers.hpp"

#include <re2/re2.h>

#include <ranges>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::config {
namespace {

using Texts = std::map<std::string, std::string>;

/// Captures the text before a variable, the variable's name, and its default including the `:-`.
const RE2& next_variable() {
  static const RE2 pattern(R"((?s)(.*?)\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\})");
  return pattern;
}

Result<Texts> texts_by_name(const Field& map) {
  REIN_TRY(map.expect_map());
  Texts all;
  for (const Node& member : map.node().children) {
    if (!RE2::FullMatch(member.key, R"([\w.-]+)"))
      return map.child(member).wrong("a name has only letters, digits, hyphens and underscores");
    if (member.kind != Node::Kind::null) all[member.key] = REIN_TRY(map.child(member).text());
  }
  return all;
}

/// Other programs give timeouts in milliseconds, so a bare number of 1000 or more is read that way.
Result<Duration> foreign_duration(const Field& field) {
  if (const auto number = parse_integer(field.node().text); number >= 1000)
    return from_seconds(static_cast<double>(*number) / 1000);
  return field.duration();
}

class McpServerReader {
 public:
  /// Pass `warnings` for a file shared with other programs: unknown keys are then ignored, and bad
  /// entries only warn.
  McpServerReader(std::string folder, std::vector<std::string>* warnings)
      : folder_(std::move(folder)), warnings_(warnings), shared_(warnings != nullptr) {}

  [[nodiscard]] Result<McpServers> all(const Field& map) const {
    REIN_TRY(map.expect_map());
    McpServers servers;
    for (const Node& member : map.node().children) {
      auto server = one(map.child(member));
      if (!server && shared_)
        warnings_->push_back("an MCP server is skipped: " + server.error().text());
      else
        servers[member.key] = REIN_TRY(std::move(server));
    }
    return servers;
  }

 private:
  [[nodiscard]] Result<> read(const Field& map, const Keys& keys) const {
    if (!shared_) return read_map(map, keys);
    REIN_TRY(map.expect_map());
    for (const Node& member : map.node().children)
      if (const auto key = std::ranges::find(keys, member.key, &ConfigKey::name);
          key != keys.end() && member.kind != Node::Kind::null)
        REIN_TRY(key->read(map.child(member)));
    return {};
  }

  [[nodiscard]] Result<McpServer> one(const Field& entry) const {
    McpServer server{.name = entry.node().key};
    OAuthClient& client = server.oauth;
    IdentityProvider& company = client.identity_provider;
    const Keys identity{{"tokenUrl", into(company.token_url, &Field::text)},
                        {"clientId", into(company.client_id, &Field::text)},
                        {"clientSecret", into(company.client_secret, &Field::text)},
                        {"idToken", into(company.id_token, &Field::text)}};
    const Keys oauth{{"clientId", into(client.id, &Field::text)},
                     {"clientSecret", into(client.secret, &Field::text)},
                     {"privateKey", into(client.private_key, &Field::text)},
                     {"issuer", into(client.issuer, &Field::text)},
                     {"identityProvider",
                      [&](const Field& field) -> Result<> {
                        REIN_TRY(read(field, identity));
                        if (company.token_url.empty() || company.id_token.empty())
                          return field.wrong("needs a `tokenUrl` and an `idToken`");
                        return {};
                      }},
                     {"clientMetadataUrl", into(client.metadata_url, &Field::text)},
                     {"scope", into(client.scope, &Field::text)},
                     {"callbackPort", into(client.callback_port, &Field::count, 1)},
                     {"clientCredentials", into(client.acts_alone, &Field::boolean)}};
    std::string type;
    bool disabled = false;
    Keys keys{
        {"type", into(type, &Field::text)},
        {"command", into(server.command, &Field::text)},
        {"args", into(server.args, &Field::texts)},
        {"env", into(server.env, texts_by_name)},
        {"cwd", into(server.cwd, &Field::text)},
        {"url", into(server.url, &Field::text)},
        {"headers", into(server.headers, texts_by_name)},
        {"oauth",
         [&](const Field& field) { return field.boolean() ? Result<>() : read(field, oauth); }},
        {"timeout",
         shared_ ? into(server.timeout, foreign_duration) : into(server.timeout, &Field::duration)},
        {"wait", into(server.wait, &Field::duration)},
        {"skipNoise", into(server.skips_noise, &Field::boolean)},
        {"enabled", into(server.enabled, &Field::boolean)},
        {"disabled", into(disabled, &Field::boolean)}};
    if (shared_)
      keys.insert(keys.end(), {{"serverUrl", into(server.url, &Field::text)},
                               {"httpUrl", into(server.url, &Field::text)}});
    REIN_TRY(read(entry, keys));
    server.enabled = server.enabled && !disabled;
    server.type = lower(trim(type));
    if (trim(server.name).empty()) return entry.wrong("a server needs a name");
    if (server.enabled && server.command.empty() == server.url.empty())
      return entry.wrong("needs either a `command` or a `url`");
    if (!server.url.empty() && !RE2::PartialMatch(server.url, R"((?i)^(https?://|wss?://|\$\{))"))
      return entry.wrong("expected a `url` such as https://example.com/mcp");
    if (client.callback_port > 65535) return entry.wrong("`callbackPort` is no port");
    if (client.id.empty() && !(client.private_key.empty() && company.token_url.empty()))
      return entry.wrong("`privateKey` and `identityProvider` need a `clientId` beside them");
    server.command = os::expand_home(server.command);
    server.cwd = os::expand_home(server.cwd);
    const auto is_relative = [](const std::string& path) {
      return !path.starts_with('/') && !path.starts_with('$');
    };
    if (server.command.contains('/') && is_relative(server.command))
      server.command = folder_ + "/" + server.command;
    if (!server.cwd.empty() && is_relative(server.cwd)) server.cwd = folder_ + "/" + server.cwd;
    return server;
  }

  std::string folder_;
  std::vector<std::string>* warnings_;
  bool shared_;
};

}  // namespace

Result<McpServers> read_mcp_servers(const Field& map, const std::string& folder) {
  return McpServerReader(folder, nullptr).all(map);
}

Result<McpFile> parse_mcp_file(const std::string& text, const std::string& path) {
  McpFile file;
  if (trim(text).empty()) return file;
  const auto value = json::parse(text);
  if (!value) return misuse(fmt::format("{} is {}", path, value.error().message), "Repair it.");
  // Parse as YAML to get line numbers. JSON is valid YAML except for tabs and some escapes.
  auto root = parse_yaml(replace_all(text, "\t", " "), path);
  if (!root) root = parse_yaml(json::dump(*value), path);
  if (!root) return std::unexpected(root.error());
  const Field whole(*root, path, "");
  auto servers = std::ranges::find(root->children, "mcpServers", &Node::key);
  if (servers == root->children.end())
    servers = std::ranges::find(root->children, "servers", &Node::key);
  if (servers != root->children.end())
    file.servers =
        REIN_TRY(McpServerReader(os::parent_of(path), &file.warnings).all(whole.child(*servers)));
  else if (!value->is_object() || !root->children.empty())
    return whole.wrong("expected an object with the key `mcpServers`");
  return file;
}

void keep_out_of_project(McpServers& servers) {
  for (McpServer& server : std::views::values(servers)) {
    if (!server.cwd.empty()) continue;
    server.cwd = os::home_folder();
    std::ranges::replace(server.args, std::string("."), "${workspaceFolder}");
  }
}

Result<McpFile> read_mcp_file(const std::string& path) {
  auto text = os::read_file(path, limits::agent_file);
  if (text) text = clean_text(*text);
  if (!text) return misuse(text.error().message, text.error().hint);
  return parse_mcp_file(*text, path);
}

std::string user_mcp_file(const Folders& folders) { return folders.config + "/mcp.json"; }

std::string project_mcp_file(const std::string& cwd) {
  const std::string root = repository_root(cwd);
  for (std::string folder = cwd;; folder = os::parent_of(folder)) {
    if (std::string path = folder + "/.mcp.json"; os::exists(path) && !os::is_folder(path))
      return path;
    if (folder == root) return {};
  }
}

std::vector<std::string> keys_in(const McpServer& server) {
  static const RE2 secret("(?i)authori[sz]ation|cookie|(key|token|secret|pass(word)?|pat|auth)$");
  const IdentityProvider& company = server.oauth.identity_provider;
  std::vector<std::string> keys{server.oauth.secret, server.oauth.private_key,
                                company.client_secret, company.id_token};
  for (const Texts* map : {&server.headers, &server.env})
    for (const auto& [name, value] : *map)
      if (RE2::PartialMatch(name, secret)) keys.push_back(value);
  return keys;
}

std::vector<std::string> key_variables(const McpServer& server) {
  const std::string texts = join(keys_in(server), " ");
  std::vector<std::string> names;
  re2::StringPiece rest(texts);
  for (std::string name; RE2::Consume(&rest, next_variable(), nullptr, &name);)
    // HOME, PATH and USER are not secret, but may be part of a key file's path.
    if (!is_among(name, "HOME PATH USER")) names.push_back(name);
  return names;
}

Result<McpServer> with_variables(McpServer server,
                                 const std::function<std::string(const std::string&)>& value_of) {
  OAuthClient& client = server.oauth;
  IdentityProvider& company = client.identity_provider;
  std::vector<std::string*> texts{&server.command,    &server.cwd,
                                  &server.url,        &client.id,
                                  &client.secret,     &client.private_key,
                                  &client.issuer,     &company.token_url,
                                  &company.client_id, &company.client_secret,
                                  &company.id_token};
  for (std::string& argument : server.args) texts.push_back(&argument);
  for (Texts* map : {&server.env, &server.headers})
    for (std::string& value : std::views::values(*map)) texts.push_back(&value);
  for (std::string* text : texts) {
    std::string filled;
    re2::StringPiece rest(*text);
    for (std::string before, name, fallback;
         RE2::Consume(&rest, next_variable(), &before, &name, &fallback);) {
      const std::string value = value_of(name);
      if (value.empty() && fallback.empty())
        return fail(fmt::format("needs the variable {}, which is not set", name));
      filled += before + (value.empty() ? fallback.substr(2) : value);
    }
    *text = filled.append(rest);
  }
  return server;
}

}  // namespace rein::config
