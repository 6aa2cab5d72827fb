#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

/// The keys that rein holds, by the variable they came from. Filled at start-up, then read-only.
class Secrets {
 public:
  static constexpr std::string_view mark = "[redacted]";

  void add(std::string variable, std::string value);

  /// Empty if the variable was not set.
  [[nodiscard]] std::string get(std::string_view variable) const;

  [[nodiscard]] bool hides_any() const { return !hidden_.empty(); }
  [[nodiscard]] bool appear_in(std::string_view text) const;
  [[nodiscard]] std::string redact(std::string text) const;

  /// How many bytes at the end of `text` could be the start of a key.
  [[nodiscard]] std::size_t partial_key(std::string_view text) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
  std::vector<std::string> hidden_;
};

/// Makes a stream of bytes fit to show: whole characters, and no key however it was split.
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
