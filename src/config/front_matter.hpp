#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rein::config {

/// A Markdown file with optional front matter. Other agents accept front matter that is not valid
/// YAML, such as `argument-hint: [a] [b]`, so each key is read on its own. Keys are in lower case.
/// No I/O.
class MarkdownFile {
 public:
  explicit MarkdownFile(std::string_view text);

  [[nodiscard]] const std::string& body() const { return body_; }
  [[nodiscard]] bool has_front_matter() const { return !values_.empty(); }

  /// Empty if the key is missing.
  [[nodiscard]] std::string text(const std::string& key) const;

  /// Reads a YAML list, or values between commas. `separators` are further characters that end a
  /// value. None counts inside parentheses or braces.
  [[nodiscard]] std::vector<std::string> list(const std::string& key,
                                              std::string_view separators = {}) const;

  [[nodiscard]] bool flag(const std::string& key, bool fallback) const;

  /// Returns "`KEY` has no effect" for each of the space-separated `keys` that has a value.
  [[nodiscard]] std::vector<std::string> without_effect(std::string_view keys) const;

 private:
  std::map<std::string, std::string> values_;  ///< All that follows each key's colon.
  std::string body_;
};

}  // namespace rein::config
