#include "tools/fetch/html_to_markdown.hpp"

#include <fmt/core.h>
#include <gumbo.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "base/code_fences.hpp"
#include "base/text.hpp"

namespace rein::fetch {
namespace {

/// The parser recurses, and slows with the square of the depth.
constexpr std::size_t deepest = 400;

bool is_element(const GumboNode& node) { return node.type == GUMBO_NODE_ELEMENT; }
std::string_view tag_of(const GumboNode& node) {
  return gumbo_normalized_tagname(node.v.element.tag);
}

std::span<GumboNode*> children_of(const GumboNode& node) {
  return {reinterpret_cast<GumboNode**>(node.v.element.children.data),
          node.v.element.children.length};
}

std::optional<std::string_view> attribute(const GumboNode& node, const char* name) {
  const GumboAttribute* found = gumbo_get_attribute(&node.v.element.attributes, name);
  return found != nullptr ? std::optional<std::string_view>(found->value) : std::nullopt;
}

const GumboNode* find(const GumboNode& node, std::string_view tag, std::size_t depth = 0) {
  if (!is_element(node) || depth > deepest) return nullptr;
  if (tag_of(node) == tag) return &node;
  for (const GumboNode* child : children_of(node))
    if (const GumboNode* found = find(*child, tag, depth + 1)) return found;
  return nullptr;
}

bool is_unseen(const GumboNode& node) {
  static const RE2 invisible(R"((?i)display\s*:\s*none|visibility\s*:\s*hidden)");
  return is_among(tag_of(node), "head script style noscript svg nav footer iframe button select") ||
         attribute(node, "hidden") || attribute(node, "aria-hidden") == "true" ||
         RE2::PartialMatch(attribute(node, "style").value_or(""), invisible);
}

class MarkdownWriter {
 public:
  explicit MarkdownWriter(const net::Url& address) : address_(address) {}

  std::string text;

  void write_children(const GumboNode& node) {
    if (++depth_ <= deepest)
      for (const GumboNode* child : children_of(node)) write(*child);
    --depth_;
  }

 private:
  void write(const GumboNode& node) {
    if (node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE)
      return add_words(node.v.text.text);
    if (!is_element(node) || is_unseen(node)) return;
    const std::string_view tag = tag_of(node);
    if (tag == "br") return void(text += '\n');
    if (verbatim_) return write_children(node);
    if (tag == "pre") return write_code(node);
    if (tag == "a") return write_link(node);
    if (tag == "img") return add_words(attribute(node, "alt").value_or(""));
    const bool heading = is_among(tag, "h1 h2 h3 h4 h5 h6");
    const std::size_t breaks =
        heading || is_among(tag, "p table blockquote hr") ||
                (lists_ == 0 && is_among(tag, "ul ol dl"))
            ? 2
        : is_among(tag, "div li tr dt dd section article header aside figure form details summary")
            ? 1
            : 0;
    break_line(breaks);
    if (heading) text += std::string(static_cast<std::size_t>(tag[1] - '0'), '#') + " ";
    if (tag == "li") text += std::string(2 * std::clamp<std::size_t>(lists_, 1, 8) - 2, ' ') + "- ";
    if (is_among(tag, "td th") && !text.ends_with('\n')) add_words(" | ");
    const std::size_t opens_list = is_among(tag, "ul ol") ? 1 : 0;
    text += tag == "code" ? "`" : "";
    lists_ += opens_list;
    write_children(node);
    lists_ -= opens_list;
    text += tag == "code" ? "`" : "";
    break_line(breaks);
  }

  void write_code(const GumboNode& node) {
    break_line(2);
    std::string before = std::exchange(text, {});
    verbatim_ = true;
    write_children(node);
    verbatim_ = false;
    text = std::move(before.append(fenced(text)));
  }

  void write_link(const GumboNode& node) {
    const std::string_view href = trim(attribute(node, "href").value_or("#"));
    const auto target = href.starts_with('#') ? std::nullopt : address_.follow(href);
    const std::size_t start = text.size();
    write_children(node);
    if (!target || start >= text.size() || text.find('\n', start) != std::string::npos) return;
    text.insert(start, "[").append(fmt::format("]({})", target->full()));
  }

  void add_words(std::string_view words) {
    for (const char c : words) {
      const bool space = !verbatim_ && std::isspace(static_cast<unsigned char>(c)) != 0;
      if (!space || !(text.empty() || text.back() == ' ' || text.back() == '\n'))
        text += space ? ' ' : c;
    }
  }

  void break_line(std::size_t count) {
    if (count == 0 || text.empty() || text.ends_with("- ")) return;
    while (text.ends_with(' ')) text.pop_back();
    while (!text.ends_with(std::string(count, '\n'))) text += '\n';
  }

  const net::Url& address_;
  std::size_t depth_ = 0;
  std::size_t lists_ = 0;
  bool verbatim_ = false;
};

/// Truncates the page where its tags nest deeper than in any real page.
std::string_view shallow_part(std::string_view html) {
  static const RE2 tag(R"(<(/?)([a-zA-Z][\w-]*)[^<>]*?(/?)>)");
  re2::StringPiece rest(html);
  std::size_t depth = 0;
  for (std::string closes, name, closed;
       depth < 10 * deepest && RE2::FindAndConsume(&rest, tag, &closes, &name, &closed);) {
    if (!closed.empty() ||
        is_among(lower(name),
                 "br hr img input link meta source wbr col p li td th tr dt dd option"))
      continue;
    depth = closes.empty() ? depth + 1 : depth - std::min<std::size_t>(depth, 1);
  }
  return depth < 10 * deepest ? html : html.substr(0, html.size() - rest.size());
}

}  // namespace

std::string readable(std::string_view html, const net::Url& address) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  html = shallow_part(html);
  const auto destroy = [&](GumboOutput* output) { gumbo_destroy_output(&options, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> page(
      gumbo_parse_with_options(&options, html.begin(), html.size()), destroy);
  MarkdownWriter title(address);
  if (const GumboNode* found = find(*page->root, "title")) title.write_children(*found);
  MarkdownWriter content(address);
  const GumboNode* main = find(*page->root, "main");
  content.write_children(main != nullptr ? *main : *page->root);
  return std::string(trim(fmt::format("{}\n\n{}", trim(title.text), trim(content.text))));
}

}  // namespace rein::fetch
