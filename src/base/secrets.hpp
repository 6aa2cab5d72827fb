#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

/// rein's API keys, by the environment variable they came from, and all other values to redact.
/// Thread-safe, except for `add` and copying, which are for start-up.
class Secrets {
 public:
  static constexpr std::string_view mark = "[redacted]";

  void add(std::string variable, std::string value);

  /// Redacts `value` from now on, wherever it follows `lead`.
  void hide(std::string_view value, std::string_view lead = {});

  /// Empty if the variable was not set.
  [[nodiscard]] std::string get(std::string_view variable) const;

  [[nodiscard]] bool appear_in(std::string_view text) const;
  [[nodiscard]] std::string redact(std::string text) const;

  /// Returns only rein's own keys, for redacting the model's output. The model already knows any
  /// other value that it writes, and replacing that would corrupt a file.
  [[nodiscard]] Secrets only_keys() const;

  /// How many bytes at the end of `text` could be the start of a key.
  [[nodiscard]] std::size_t partial_key(std::string_view text) const;

 private:
  struct Hidden {
    std::string text;  ///< Includes the prefix `lead`.
    std::size_t lead = 0;
    bool operator==(const Hidden&) const = default;
  };
  using List = std::shared_ptr<const std::vector<Hidden>>;

  [[nodiscard]] List hidden() const;
  void insert(const Hidden& fresh);

  std::map<std::string, std::string, std::less<>> values_;
  List hidden_ = std::make_shared<const std::vector<Hidden>>();  ///< The longest first.
};

/// Redacts each value that any `Secrets` of this process has hidden. It is for code that belongs to
/// no session, such as the functions that shorten a text. Thread-safe.
std::string redact_all(std::string text);

/// Makes a byte stream safe to show: emits whole characters, and redacts keys split across chunks.
class StreamCleaner {
 public:
  explicit StreamCleaner(const Secrets& secrets) : secrets_(secrets) {}

  std::string feed(std::string_view bytes);

  /// What `feed` held back.
  std::string finish();

 private:
  const Secrets& secrets_;
  std::string held_;
};

}  // namespace rein
