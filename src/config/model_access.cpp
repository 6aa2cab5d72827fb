#include "config/model_access.hpp"

#include <re2/re2.h>

#include "base/fetched_keys.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"

// A model's headers follow the rules of an MCP server's, for variables and for what counts as a
// key.
namespace rein::config {

Result<KeyCommand> read_key_command(const Field& field, const std::string& folder) {
  const std::string line = REIN_TRY(field.text());
  KeyCommand command{std::string(trim(line)), folder};
  if (command.line.empty()) return field.wrong("expected a shell line that prints the key");
  // An agent file that came through a pipe has no folder to run in.
  if (folder.starts_with("/proc/") || folder.starts_with("/dev/") || folder == "/dev")
    command.folder = os::home_folder();
  return command;
}

Result<RequestHeaders> read_request_headers(const Field& map) {
  REIN_TRY(map.expect_map());
  RequestHeaders headers;
  for (const Node& member : map.node().children) {
    const Field field = map.child(member);
    const std::string name = lower(member.key);
    if (!RE2::FullMatch(name, R"([\w.-]+)"))
      return field.wrong("a header's name has only letters, digits, hyphens and underscores");
    if (is_among(name, "host connection content-length content-type transfer-encoding"))
      return field.wrong("rein sets this itself", "Remove it.");
    std::string& value = headers[name];
    if (member.kind != Node::Kind::null) value = trim(REIN_TRY(field.text()));
    if (RE2::PartialMatch(value, "[[:cntrl:]]"))
      return field.wrong("a header's value must be one line");
  }
  return headers;
}

std::vector<std::string> model_key_variables(const ModelSettings& model) {
  std::vector<std::string> names;
  if (!model.headers.empty()) names = key_variables(McpServer{.headers = model.headers});
  if (!model.key_variable.empty()) names.push_back(model.key_variable);
  return names;
}

Result<RequestHeaders> filled_in(const RequestHeaders& headers, const Secrets& secrets) {
  if (headers.empty()) return headers;
  const auto filled = with_variables({.headers = headers}, [&](const std::string& name) {
    const std::string key = secrets.get(name);
    return key.empty() ? std::string(trim(os::env(name))) : key;
  });
  if (!filled) return misuse("`headers` " + filled.error().message, "Export it.");
  hide_keys_in(filled->headers);
  return filled->headers;
}

void hide_keys_in(const RequestHeaders& headers) {
  // The last word is the key itself, without a scheme such as `Bearer`.
  for (const std::string& value : keys_in({.headers = headers}))
    hide_fetched_key(value.substr(value.rfind(' ') + 1));
}

}  // namespace rein::config
