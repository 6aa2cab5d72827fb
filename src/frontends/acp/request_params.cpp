#include "frontends/acp/request_params.hpp"

#include <array>
#include <set>

#include "api/workspace.hpp"
#include "base/net/url.hpp"
#include "base/text.hpp"

namespace rein::acp {
namespace {

using json::View;

Result<std::string> absolute(View path, std::string_view key) {
  if (path.text().starts_with('/')) return path.string();
  return misuse(fmt::format("`{}` must be an absolute path", key));
}

std::map<std::string, std::string> by_name(View pairs) {
  std::map<std::string, std::string> all;
  for (const View pair : pairs.items()) all[pair["name"].string()] = pair["value"].text();
  return all;
}

/// Converts a file URI to a path for the tools, keeping any line range. Other URIs are unchanged.
std::string place_of(std::string_view uri, const std::string& cwd) {
  if (!uri.starts_with("file:///")) return std::string(uri);
  uri.remove_prefix(std::string_view("file://").size());
  // Zed adds a query such as `?symbol=main` before the line range.
  const std::size_t range = std::min(uri.find('#'), uri.size());
  const std::string path = net::unescape(uri.substr(0, std::min(uri.find('?'), range))) +
                           net::unescape(uri.substr(range));
  return path.starts_with(cwd + "/") ? path.substr(cwd.size() + 1) : path;
}

}  // namespace

Result<SessionRequest> session_request_from(View params) {
  SessionRequest request;
  request.cwd = REIN_TRY(absolute(params["cwd"], "cwd"));
  for (const View folder : params["additionalDirectories"].items())
    request.added_folders.push_back(REIN_TRY(absolute(folder, "additionalDirectories")));
  for (const View one : params["mcpServers"].items()) {
    config::McpServer server{.name = one["name"].string(),
                             .type = one["type"].string(),
                             .command = one["command"].string(),
                             .env = by_name(one["env"]),
                             .url = one["url"].string(),
                             .headers = by_name(one["headers"]),
                             .literal = true};
    for (const View argument : one["args"].items()) server.args.push_back(argument.string());
    if (server.name.empty() || server.command.empty() == server.url.empty())
      return misuse("each of `mcpServers` needs a `name`, and either a `command` or a `url`");
    request.servers[one["name"].string()] = std::move(server);
  }
  return request;
}

Result<command::Prompt> prompt_from(View blocks, const std::string& cwd) {
  command::Prompt prompt;
  std::string attached;
  bool after_text = false;
  for (const View block : blocks.items()) {
    const std::string_view type = block["type"].text();
    const View resource = type == "resource" ? block["resource"] : block;
    const std::string place = place_of(resource["uri"].text(), cwd);
    // A mention splits a sentence into blocks, so add a newline only between adjacent text blocks.
    const bool is_text = type == "text";
    if (is_text && after_text && !prompt.text.ends_with('\n')) prompt.text += '\n';
    after_text = is_text;
    if (is_text) {
      prompt.text += block["text"].text();
    } else if (type == "image") {
      auto image = image_from_base64(block["data"].text());
      if (!image) return misuse(image.error().message, image.error().hint);
      prompt.images.push_back(std::move(*image));
    } else if (is_among(type, "resource resource_link")) {
      const bool joined = !prompt.text.empty() && trim(prompt.text).size() == prompt.text.size();
      prompt.text += (joined ? " @" : "@") + place;
    } else {
      return misuse(fmt::format("rein takes no `{}` in a prompt", excerpt(type, 40)));
    }
    if (type != "resource") continue;
    if (auto image = image_from_base64(resource["blob"].text()))
      prompt.images.push_back(std::move(*image));
    else
      attached +=
          fmt::format("\n\n<attached from={}>\n{}\n</attached>", json::dump(json::Value(place)),
                      resource["blob"] ? "[binary data]" : resource["text"].text());
  }
  prompt.text += attached;
  if (trim(prompt.text).empty() && prompt.images.empty()) return misuse("the prompt is empty");
  if (trim(prompt.text).empty()) prompt.text = "Look at this.";
  return prompt;
}

json::Array command_menu(const std::vector<CommandInfo>& commands) {
  json::Array menu;
  for (const CommandInfo& one : commands) {
    json::Object entry{{"name", one.name}, {"description", one.summary}};
    if (!one.usage.empty()) entry["input"] = json::Object{{"hint", one.usage}};
    menu.emplace_back(std::move(entry));
  }
  return menu;
}

}  // namespace rein::acp
