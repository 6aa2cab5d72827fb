#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rein::net {

/// An http or https address.
struct Url {
  bool secure = false;
  std::string credentials;  ///< What stands before `@`.
  std::string host;         ///< Lower case; IPv6 without its brackets.
  int port = 0;
  std::string path;   ///< Without a trailing slash, so it may be empty.
  std::string query;  ///< With its `?`.

  static std::optional<Url> parse(std::string_view text);

  /// Keeps a trailing slash, by which a page's address may differ from another's.
  static std::optional<Url> parse_page(std::string_view text);

  /// Where a link or a redirect on this page leads. Nothing if that is not http or https.
  [[nodiscard]] std::optional<Url> follow(std::string_view reference) const;

  /// The address with `suffix`, which starts with a slash, added to its path.
  [[nodiscard]] Url operator/(std::string_view suffix) const;

  /// The address without `suffix` at the end of its path.
  [[nodiscard]] Url without(std::string_view suffix) const;

  [[nodiscard]] bool is_loopback() const;

  /// This machine or the local network, going by the name or the address alone.
  [[nodiscard]] bool is_nearby() const;

  /// host[:port]
  [[nodiscard]] std::string authority() const;

  [[nodiscard]] std::string full() const;

  /// For messages and transcripts: without credentials and query, where keys hide.
  [[nodiscard]] std::string shown() const;
};

/// `text` as one component of a path or a query.
std::string escape(std::string_view text);
std::string unescape(std::string_view text);

}  // namespace rein::net
