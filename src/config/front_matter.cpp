#include "config/front_matter.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "config/yaml.hpp"

namespace rein::config {
namespace {

/// Returns a value's lines without comments and the mark of a block. Unlike in YAML, `#12` is text.
std::vector<std::string_view> value_lines(std::string_view value) {
  std::vector<std::string_view> lines;
  for (std::string_view line : split_lines(value)) {
    line = trim(line.substr(0, line.find(" # ")));
    if (!line.empty() && !line.starts_with('#')) lines.push_back(line);
  }
  if (!lines.empty() && is_among(lines.front(), "> >- >+ | |- |+")) lines.erase(lines.begin());
  return lines;
}

}  // namespace

MarkdownFile::MarkdownFile(std::string_view text) : body_(trim(text)) {
  const std::vector<std::string_view> lines = split_lines(trim(text));
  const auto is_rule = [](std::string_view line) {
    return line.starts_with("---") && trim(line) == "---";
  };
  if (lines.empty() || !is_rule(lines.front())) return;
  const auto end = std::find_if(lines.begin() + 1, lines.end(), is_rule);
  if (end == lines.end()) return;

  static const RE2 entry(R"re(([ \t]*)["']?([\pL_][\pL\pN_-]*)["']?[ \t]*:(.*))re");
  std::optional<std::size_t> indent;
  std::string repeated;
  std::string* value = &repeated;
  for (auto line = lines.begin() + 1; line != end; ++line) {
    std::string blanks;
    std::string key;
    std::string rest;
    if (!RE2::FullMatch(*line, entry, &blanks, &key, &rest) ||
        blanks.size() > indent.value_or(blanks.size())) {
      value->append("\n").append(*line);
      continue;
    }
    indent = blanks.size();
    const auto [place, is_new] = values_.try_emplace(lower(key), rest);
    value = is_new ? &place->second : &repeated;
  }
  // Text between two horizontal rules is no front matter.
  if (values_.empty() && !trim(repeated).empty()) return;
  body_ = trim(std::string_view(end->data() + end->size(), text.data() + text.size()));
}

std::string MarkdownFile::text(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return {};
  const std::string_view value = trim(found->second);
  if (value.find_first_of("\"'>|") == 0)
    if (const auto root = parse_yaml(fmt::format("key: {}\n", value), "");
        root && root->children.size() == 1 && root->children[0].kind == Node::Kind::scalar)
      return std::string(trim(root->children[0].text));
  std::string text = join(value_lines(found->second), " ");
  if (text.size() > 1 && text.find_first_of("\"'") == 0 && text.back() == text.front())
    return text.substr(1, text.size() - 2);
  return is_among(text, "null ~") ? "" : text;
}

std::vector<std::string> MarkdownFile::list(const std::string& key,
                                            std::string_view separators) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return {};
  std::string text;
  for (const std::string_view line : value_lines(found->second))
    text.append(line.substr(line.starts_with("- ") ? 2 : 0)).append("\n");
  if (text.starts_with('[') && text.ends_with("]\n")) text = text.substr(1, text.size() - 3) + "\n";
  std::vector<std::string> items;
  std::string item;
  std::size_t depth = 0;
  for (const char c : text) {
    if (c == '(' || c == '{') ++depth;
    if ((c == ')' || c == '}') && depth > 0) --depth;
    if (c == '\n' || (depth == 0 && (c == ',' || separators.contains(c)))) {
      if (!trim(item).empty()) items.emplace_back(trim(item));
      item.clear();
      depth = 0;
    } else if (depth > 0 || (c != '"' && c != '\'')) {
      item += c;
    }
  }
  return items;
}

bool MarkdownFile::flag(const std::string& key, bool fallback) const {
  const std::string word = lower(text(key));
  return is_among(word, "true yes on 1") || (fallback && !is_among(word, "false no off 0"));
}

std::vector<std::string> MarkdownFile::without_effect(std::string_view keys) const {
  std::vector<std::string> notes;
  for (const std::string_view key : split(keys, ' '))
    if (const std::string value = text(lower(key));
        !value.empty() && !is_among(value, "inherit false []"))
      notes.push_back(fmt::format("`{}` has no effect", key));
  return notes;
}

}  // namespace rein::config
