// The `rein mcp` subcommand.

#include <re2/re2.h>

#include <ranges>

#include "base/encoding.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/linux/signals.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "config/project_config.hpp"
#include "config/trust.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "session/project_context.hpp"
#include "tools/mcp/mcp_plugin.hpp"
#include "tools/mcp/tool_catalog.hpp"

namespace rein::cli {
namespace {

using config::McpServer;
using json::View;

/// Returns the server's command or URL, without the parts that may hold a key.
std::string target_of(const McpServer& server) {
  if (server.url.empty()) {
    std::string line(trim(server.command + " " + join(server.args, " ")));
    RE2::GlobalReplace(&line,
                       R"((?i)(://[^:/@\s]*:)[^@\s]+|(-(?:key|token|secret|password)[= ])\S+)",
                       R"(\1\2[redacted])");
    return line;
  }
  const auto url = net::Url::parse_page(server.url);
  return url ? url->shown() : server.url.substr(0, server.url.find('?'));
}

Result<std::vector<McpServer>> chosen(const session::ProjectContext& context,
                                      std::span<const std::string> names) {
  const config::McpServers all = context.loaded.settings.mcp_servers.value_or(config::McpServers());
  std::vector<McpServer> servers;
  for (const auto& [name, server] : all)
    if (names.empty() || std::ranges::count(names, name) > 0) servers.push_back(server);
  for (const std::string& name : names)
    if (!all.contains(name))
      return misuse(fmt::format("there is no MCP server `{}`", name),
                    all.empty() ? "`rein mcp add` adds one."
                                : fmt::format("There are: {}.", join(std::views::keys(all), ", ")));
  return servers;
}

void list(const std::vector<McpServer>& servers, bool as_json, term::Output& out) {
  json::Array items;
  Rows rows{{"NAME", "STATE", "COMMAND OR URL"}};
  for (const McpServer& one : servers) {
    items.emplace_back(json::Object{{"name", one.name},
                                    {"enabled", one.enabled},
                                    {"transport", one.url.empty() ? "stdio" : "http"},
                                    {"target", target_of(one)}});
    rows.push_back({one.name, one.enabled ? "enabled" : "disabled", excerpt(target_of(one), 100)});
  }
  if (as_json) return out.data(json::dump(items) + '\n');
  if (items.empty()) return out.line("There are no MCP servers. `rein mcp add` adds one.");
  print_table(out, std::move(rows));
}

mcp::ServerEnvironment surroundings_of(const session::ProjectContext& context) {
  return {context.folders, {context.cwd}, context.secrets};
}

json::Object findings_of(const mcp::McpServerHandle& server) {
  const mcp::McpServerHandle::Health health = server.health();
  json::Object found{
      {"name", server.name()}, {"ok", health.ready}, {"summary", mcp::describe(health)}};
  if (!health.ready) return found;
  mcp::Catalog catalog;
  mcp::add_tools(catalog, server.name(), health.offering->tools, health.offering->has("resources"));
  found["revision"] = View(health.offering->greeting)["protocolVersion"].text();
  json::Array& tools = found["tools"].emplace_array();
  for (const mcp::ToolListing& one : catalog)
    tools.emplace_back(
        json::Object{{"name", one.spec.name}, {"description", one.spec.description}});
  return found;
}

Result<ExitCode> test(const session::ProjectContext& context,
                      const std::vector<McpServer>& settings, bool as_json, term::Output& out) {
  os::Interrupts interrupts;
  std::vector<std::unique_ptr<mcp::McpServerHandle>> servers;
  for (const McpServer& one : settings)
    if (one.enabled)
      servers.push_back(std::make_unique<mcp::McpServerHandle>(
          one, surroundings_of(context), mcp::McpServerHandle::ServerListener()));
  if (servers.empty())
    return misuse("there is no enabled MCP server to test", "`rein mcp add` adds one.");
  json::Array all;
  for (const auto& server : servers) {
    if (!server->settle(never, interrupts.token())) return cancelled();
    const View found(all.emplace_back(findings_of(*server)));
    server->begin_end();
    if (as_json) continue;
    out.line(found["ok"].is_true() ? fmt::format("{}: ok, revision {}; {}", server->name(),
                                                 found["revision"].text(), found["summary"].text())
                                   : found["summary"].string());
    Rows rows;
    for (const View tool : found["tools"].items())
      rows.push_back({"  " + tool["name"].string(), excerpt(tool["description"].text(), 60)});
    if (servers.size() == 1 && !rows.empty()) print_table(out, std::move(rows));
  }
  if (as_json) out.data(json::dump(all) + '\n');
  return std::ranges::all_of(all, [](View one) { return one["ok"].is_true(); }) ? ExitCode::finished
                                                                                : ExitCode::failed;
}

Result<std::string> sign_in(const session::ProjectContext& context, const McpServer& settings,
                            term::Output& err) {
  if (settings.url.empty())
    return misuse(fmt::format("`{}` has no `url` to sign in to", settings.name));
  os::Interrupts interrupts;
  mcp::McpServerHandle server(settings, surroundings_of(context), {});
  REIN_TRY(server.sign_in(
      [&](const std::string& url) { err.line("If no browser opens, visit:\n" + url); },
      interrupts.token()));
  return fmt::format("Signed in to {}: {}.", settings.name, mcp::describe(server.health()));
}

Result<std::string> sign_out(const session::ProjectContext& context, const McpServer& settings) {
  REIN_TRY(mcp::McpServerHandle::sign_out(settings, surroundings_of(context)));
  return fmt::format("rein holds no token for {} now.", settings.name);
}

/// Pretty-prints JSON with one line per object member.
std::string indented(const json::Value& value, const std::string& margin = {}) {
  if (View(value).members().empty()) return json::dump(value);
  std::vector<std::string> lines;
  for (const auto& [key, member] : value.get_object())
    lines.push_back(
        fmt::format("{}  {}: {}", margin, json::dump(key), indented(member, margin + "  ")));
  return fmt::format("{{\n{}\n{}}}", join(lines, ",\n"), margin);
}

/// Applies `change` to the servers in the user's or the project's file, and keeps the rest of the
/// file.
Result<std::string> edit(const Invocation& invocation,
                         const std::function<Result<>(json::Object&)>& change) {
  const auto folders = config::Folders::from_environment();
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  const bool shared = invocation.mcp.project;
  const std::vector<std::string> before = config::project_mcp_files(cwd);
  const bool trusted = before.empty() || config::check_trust(folders, before).holds;
  std::string path = !shared          ? config::user_mcp_file(folders)
                     : before.empty() ? config::repository_root(cwd) + "/.mcp.json"
                                      : before.front();
  if (os::is_folder(path))
    return fail(fmt::format("a running sandbox holds the place of {}", path),
                "End that session first.");
  const std::string old =
      os::exists(path) ? REIN_TRY(clean_text(REIN_TRY(os::read_file(path)))) : "";
  json::Value whole = trim(old).empty() ? json::Object() : json::parse(old).value_or(nullptr);
  if (!whole.is_object()) return misuse(fmt::format("{} holds no JSON object", path), "Repair it.");
  json::Value& servers = whole.get_object()["mcpServers"];
  if (servers.is_null()) servers.emplace_object();
  if (servers.is_object()) REIN_TRY(change(servers.get_object()));
  const std::string text = indented(whole) + '\n';
  REIN_TRY(config::parse_mcp_file(text, path));
  REIN_TRY(os::make_folders(os::parent_of(path), os::private_folder));
  REIN_TRY(os::replace_file(path, text, shared ? 0666 : os::private_file));
  // The user made this change, so renew the trust.
  if (shared && trusted) REIN_TRY(config::trust(folders, config::project_mcp_files(cwd)));
  return path;
}

Result<json::Object> pairs(const std::vector<std::string>& given, char separator,
                           std::string_view usage) {
  json::Object all;
  for (const std::string_view one : given) {
    const std::size_t at = one.find(separator);
    if (at == std::string_view::npos) return misuse(fmt::format("write it as {}", usage));
    all[trim(one.substr(0, at))] = trim(one.substr(at + 1));
  }
  return all;
}

Result<json::Object> entry_for(const Invocation& invocation, std::vector<std::string> words) {
  const json::Object env = REIN_TRY(pairs(invocation.mcp.env, '=', "--env NAME=VALUE"));
  const json::Object headers =
      REIN_TRY(pairs(invocation.mcp.headers, ':', "--header 'Name: value'"));
  const bool remote = RE2::PartialMatch(words[0], "(?i)^https?://");
  if (remote ? words.size() > 1 || !env.empty() : !headers.empty())
    return misuse("arguments and --env are for a command, and --header is for a URL");
  if (RE2::PartialMatch(words[0], R"(^[\w.-]+:\d+(/|$))"))
    return misuse(fmt::format("`{}` looks like an address", words[0]),
                  "Start it with http:// or https://.");
  json::Object entry{{"type", remote ? "http" : "stdio"}};
  // User-level servers run in every project, so make their paths absolute.
  for (std::string& word : words)
    if (!invocation.mcp.project && !remote && word != "." && !word.starts_with('/') &&
        os::exists(word) && (!os::is_folder(word) || word.contains('/')) &&
        (&word != words.data() || word.contains('/')))
      word = session::resolved(word);
  entry[remote ? "url" : "command"] = words[0];
  if (words.size() > 1) entry["args"] = json::strings(std::span(words).subspan(1));
  if (!env.empty()) entry["env"] = env;
  if (!headers.empty()) entry["headers"] = headers;
  return entry;
}

Result<std::string> add(const Invocation& invocation) {
  const std::string& name = invocation.words[1];
  if (!RE2::FullMatch(name, "[A-Za-z0-9_-]{1,32}"))
    return misuse(fmt::format("`{}` is no name for a server", name),
                  "Use up to 32 letters, digits, hyphens and underscores.");
  const json::Object entry =
      REIN_TRY(entry_for(invocation, {invocation.words.begin() + 2, invocation.words.end()}));
  const std::string path = REIN_TRY(edit(invocation, [&](json::Object& servers) -> Result<> {
    if (servers.emplace(name, entry).second) return {};
    return misuse(fmt::format("`{}` is there already", name), "Remove it first.");
  }));
  return fmt::format("Added {0} to {1}. Try it with `rein mcp test {0}`.", name, path);
}

Result<std::string> remove(const Invocation& invocation) {
  const std::string& name = invocation.words[1];
  const std::string path = REIN_TRY(edit(invocation, [&](json::Object& servers) -> Result<> {
    if (servers.stable_erase(name) > 0) return {};
    return misuse(fmt::format("{} has no server `{}`",
                              invocation.mcp.project ? ".mcp.json" : "your mcp.json", name),
                  "--project means .mcp.json. Those of an agent file are removed by hand.");
  }));
  return fmt::format("Removed {} from {}.", name, path);
}

}  // namespace

Result<ExitCode> run_mcp(const Invocation& invocation, StandardStreams& terminal) {
  const std::vector<std::string>& words = invocation.words;
  const std::string action = words.empty() ? "list" : words[0];
  const bool well_formed = action == "add" ? words.size() > 2
                           : is_among(action, "remove login logout")
                               ? words.size() == 2
                               : is_among(action, "list test");
  if (!well_formed)
    return misuse(fmt::format("cannot do `mcp {}`", join(words, " ")), "See `rein mcp --help`.");
  if (!is_among(action, "list test") && os::started_by_rein())
    return misuse("an agent cannot change which MCP servers run",
                  "Run this in a shell of your own.");
  if (is_among(action, "add remove")) {
    terminal.out.line(REIN_TRY(action == "add" ? add(invocation) : remove(invocation)));
    return ExitCode::finished;
  }
  const session::ProjectContext context = REIN_TRY(load_project(invocation, terminal.err));
  const auto servers = REIN_TRY(chosen(context, std::span(words).subspan(words.empty() ? 0 : 1)));
  if (action == "test") return test(context, servers, invocation.json, terminal.out);
  if (action == "list")
    list(servers, invocation.json, terminal.out);
  else
    terminal.out.line(REIN_TRY(action == "login" ? sign_in(context, servers[0], terminal.err)
                                                 : sign_out(context, servers[0])));
  return ExitCode::finished;
}

}  // namespace rein::cli
