#include "tools/mcp/content.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace rein::mcp {
namespace {

using json::View;

void add_text(Content& content, std::string_view text) {
  if (!content.text.empty()) content.text += '\n';
  content.text += text;
}

void add_binary(Content& content, View data, View type) {
  if (auto image = image_from_base64(data.text()))
    content.images.push_back(std::move(*image));
  else
    add_text(content, fmt::format("[{} of {}, which cannot be shown]",
                                  format_size(data.text().size() * 3 / 4),
                                  type ? excerpt(type.text(), 60) : "data"));
}

void add_resource(Content& content, View resource) {
  add_text(content, fmt::format("[the resource {}]", excerpt(resource["uri"].text(), 500)));
  if (resource["blob"])
    add_binary(content, resource["blob"], resource["mimeType"]);
  else
    add_text(content, resource["text"].text());
}

void add_block(Content& content, View block) {
  const std::string_view type = block["type"].text();
  if (type == "text")
    add_text(content, block["text"].text());
  else if (is_among(type, "image audio"))
    add_binary(content, block["data"], block["mimeType"]);
  else if (type == "resource")
    add_resource(content, block["resource"]);
  else if (type == "resource_link")
    add_text(content, trim(fmt::format("[a link to the resource {}] {} {}", block["uri"].text(),
                                       block["name"].text(), block["description"].text())));
  else
    add_text(content, fmt::format("[a block of the unknown type `{}`]", excerpt(type, 40)));
}

}  // namespace

Content content_of_call(View result) {
  Content content;
  const View structured = result["structuredContent"];
  bool repeated = false;
  for (const View block : result["content"].items()) {
    add_block(content, block);
    // Most servers repeat structured content as text, or wrap the text in it. Python's use
    // `result`.
    repeated =
        repeated || (structured && json::parse(block["text"].text()) == structured.value()) ||
        (structured.members().size() == 1 && block["text"] &&
         (structured["result"] || structured.members().begin()->value() == block["text"].value()));
  }
  if (structured && !repeated) add_text(content, json::dump(structured.value()));
  return content;
}

Content content_of_resource(View result) {
  Content content;
  for (const View resource : result["contents"].items()) add_resource(content, resource);
  return content;
}

Content content_of_prompt(View result) {
  const json::Array& messages = result["messages"].items();
  const bool dialogue =
      std::ranges::any_of(messages, [](View one) { return one["role"].text() == "assistant"; });
  Content content;
  for (const View message : messages) {
    if (dialogue) add_text(content, fmt::format("[{}]", excerpt(message["role"].text(), 20)));
    add_block(content, message["content"]);
  }
  return content;
}

std::string prompt_usage(View prompt) {
  std::vector<std::string> words;
  for (const View one : prompt["arguments"].items())
    words.push_back(one["required"].is_true() ? one["name"].string()
                                              : "[" + one["name"].string() + "]");
  return excerpt(join(words, " "), 100);
}

Result<json::Object> prompt_arguments(View prompt, std::string_view typed) {
  static const RE2 next(R"re(\s*((?:([\w-]+)=)?(?:"([^"]*)"|(\S+))))re");
  std::vector<std::string> open;
  for (const View one : prompt["arguments"].items()) open.push_back(one["name"].string());
  json::Object given;
  std::vector<std::string> words;
  re2::StringPiece rest(typed);
  for (std::string whole, name, quoted, bare;
       RE2::Consume(&rest, next, &whole, &name, &quoted, &bare);) {
    if (std::erase(open, name) > 0)
      given[name] = quoted + bare;
    else
      words.push_back(name.empty() ? quoted + bare : whole);
  }
  const auto wrong = [&](const std::string& problem) {
    const std::string usage = prompt_usage(prompt);
    return fail(problem, usage.empty() ? "It takes nothing." : fmt::format("It takes: {}.", usage));
  };
  if (open.empty() && !words.empty())
    return wrong("that prompt has no place for " + excerpt(words[0], 40));
  for (std::size_t at = 0; at < std::min(open.size(), words.size()); ++at)
    given[open[at]] = at + 1 < open.size() ? words[at] : join(std::span(words).subspan(at), " ");
  for (const View one : prompt["arguments"].items())
    if (one["required"].is_true() && !given.contains(one["name"].text()))
      return wrong(fmt::format("that prompt needs `{}`", excerpt(one["name"].text(), 40)));
  return given;
}

}  // namespace rein::mcp
