#include "session/permission_commands.hpp"

#include <re2/re2.h>

#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "policy/host_list.hpp"

namespace rein::session {
namespace {

using Span = policy::Grants::Span;
using GrantRules = std::vector<std::string>;

constexpr std::string_view grant_examples =
    "Name a host, a port, a folder or a rule, as in: /permissions allow example.org";

std::string unquoted(std::string_view text) {
  text = trim(text);
  if (text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\''))
    return std::string(text.substr(1, text.size() - 2));
  return std::string(text);
}

Result<std::string> folder_named(const std::string& spelled, const std::string& root) {
  const std::string path = os::expand_home(unquoted(spelled));
  return existing_folder(path.starts_with('/') ? path : root + "/" + path, "/add-dir");
}

/// Turns a port, a folder, a host or a rule, as the user typed it, into grants.
Result<GrantRules> grants_named(const std::string& typed, const std::string& root) {
  static const RE2 with_kind(R"((?s)(port|folder|host)\s*[( ]\s*(.*?)\)?)");
  static const RE2 host(
      R"((?:https?://)?((?:\*\.)?[\w-]+(?:\.[\w-]+)+|localhost|\[[[:xdigit:]:]+\])(:\d+)?/?)");
  std::string kind;
  std::string what = unquoted(typed);
  if (std::string inner; RE2::FullMatch(what, with_kind, &kind, &inner)) what = inner;
  if (const auto port = parse_integer(what); port && kind != "folder") {
    if (*port < 1 || *port > 65535) return misuse("a port is a number from 1 to 65535");
    return GrantRules{policy::grant_of("port", *port)};
  }
  if (kind == "folder" || what.find_first_of("/~.") == 0)
    return GrantRules{policy::grant_of("folder", REIN_TRY(folder_named(what, root)))};
  if (std::string name, port; RE2::FullMatch(lower(what), host, &name, &port)) {
    const auto url = net::Url::parse(fmt::format("http://{}{}", name, port));
    if (url && url->is_loopback() && port.empty())
      return misuse("a server on this machine needs its port", "Write it as in localhost:5432.");
    if (url) return policy::grants_for(*url);
  }
  if (!kind.empty() || !what.contains('('))
    return misuse(fmt::format("`{}` is nothing that can be allowed", excerpt(typed, 60)),
                  std::string(grant_examples));
  return GrantRules{REIN_TRY(config::Rule::parse(what)).text};
}

std::string meaning_of(std::string_view rule) {
  const std::string_view kind = rule.substr(0, rule.find('('));
  if (kind == "fetch") return "commands and fetch may reach this host";
  if (kind == "port") return "a server on this port is opened on 127.0.0.1";
  if (kind == "folder") return "the agent may change this folder";
  if (kind == "pull") return "git may fetch from there with your keys";
  if (kind == "push") return "git may push there with your keys";
  return kind == "sign" ? "git may sign with your key" : "runs without a question";
}

CommandResult list_grants(const policy::Grants& grants) {
  CommandResult result{.view = ResultView::list};
  json::Array all;
  for (const auto& [rule, span] : grants.all()) {
    const bool saved = span == Span::always;
    result.items.push_back(
        {rule, rule, fmt::format("{}, {}", saved ? "always" : "this session", meaning_of(rule))});
    all.emplace_back(json::Object{{"rule", rule}, {"saved", saved}});
  }
  result.note = all.empty()
                    ? "You have allowed nothing beyond the settings. " + std::string(grant_examples)
                    : "/permissions revoke WHAT takes one back.";
  result.data["grants"] = std::move(all);
  return result;
}

Result<> check_may_widen(const PermissionCommands& session, const std::string& rule) {
  const std::string_view kind = std::string_view(rule).substr(0, rule.find('('));
  if (session.imposed && is_among(kind, "port folder pull push sign"))
    return misuse("this machine's policy sets the sandbox, so that cannot be allowed");
  if (session.remote && is_among(kind, "port folder"))
    return misuse("a container or a remote machine gets its ports and folders when it starts",
                  "Set them in the agent file, or pass --add-dir, and start rein again.");
  return {};
}

Result<CommandResult> revoke_grants(policy::Grants& grants, const std::string& what,
                                    const std::string& root) {
  // The exact text comes first, since a granted folder may be gone.
  GrantRules rules{what};
  if (const std::string folder = policy::grant_of("folder", what); grants.has(folder))
    rules = {folder};
  else if (!grants.has(what))
    rules = grants_named(what, root).value_or(rules);
  std::erase_if(rules, [&](const std::string& rule) { return !grants.has(rule); });
  if (rules.empty())
    return misuse(fmt::format("you have not allowed `{}`", excerpt(what, 60)),
                  "/permissions lists what you have. A setting or a flag cannot be revoked here.");
  for (const std::string& rule : rules) REIN_TRY(grants.revoke(rule));
  return CommandResult{.view = ResultView::change,
                       .text = fmt::format("No longer allowed: {}.", join(rules, ", "))};
}

}  // namespace

Result<CommandResult> PermissionCommands::permissions(const std::string& arguments) const {
  if (arguments.empty()) return list_grants(*grants);
  const auto space = arguments.find_first_of(" \t");
  const std::string action = lower(arguments.substr(0, space));
  const std::string what(space == std::string::npos ? "" : trim(arguments).substr(space));
  if (!is_among(action, "allow grant add revoke remove") || what.empty())
    return misuse("/permissions takes `allow WHAT` or `revoke WHAT`", std::string(grant_examples));
  if (is_among(action, "revoke remove"))
    return revoke_grants(*grants, std::string(trim(what)), root);
  const GrantRules rules = REIN_TRY(grants_named(what, root));
  REIN_TRY(check_may_widen(*this, rules.front()));
  REIN_TRY(grants->add(rules, Span::always));
  return CommandResult{
      .view = ResultView::change,
      .text = fmt::format("Always allowed in this project: {}.", join(rules, ", "))};
}

Result<CommandResult> PermissionCommands::add_folder(const std::string& folder) const {
  const std::string path = REIN_TRY(folder_named(folder, root));
  const std::string rule = policy::grant_of("folder", path);
  REIN_TRY(check_may_widen(*this, rule));
  REIN_TRY(grants->add({rule}, Span::session));
  return CommandResult{
      .view = ResultView::change,
      .text = fmt::format("The agent may work in {} for this session.", path),
      .note = "`/permissions allow FOLDER` saves that, and `/permissions revoke FOLDER` ends it.",
      .data = {{"folder", path}}};
}

}  // namespace rein::session
