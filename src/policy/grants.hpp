#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace rein::policy {

/// What the user has allowed by answering a question or with /permissions. The guards and the
/// sandbox read the same list, so a change applies at once. Thread-safe.
///
/// A grant has the form of a rule. Besides a tool's, there are `fetch(HOST)`, which also covers
/// commands, `port(NUMBER)`, `folder(PATH)`, `push(URL)` and `sign(git)`.
class Grants {
 public:
  /// Where the grants for "always" are kept. Without it they last until rein exits.
  struct Storage {
    std::function<Result<>(const std::vector<std::string>&)> save;
    std::function<Result<>(const std::string&)> remove;
    std::function<Result<std::vector<std::string>>()> load;
  };
  enum class Span { session, always };

  Grants() = default;
  Grants(const std::vector<std::string>& saved, Storage storage);

  /// If saving fails, the grants still hold for this session.
  Result<> add(const std::vector<std::string>& rules, Span span);
  Result<> revoke(const std::string& rule);

  /// Takes over what other sessions have saved or revoked.
  void reload();

  [[nodiscard]] bool has(const std::string& rule) const;
  [[nodiscard]] std::map<std::string, Span> all() const;

  /// What is between the parentheses of each grant of that kind.
  [[nodiscard]] std::vector<std::string> values(std::string_view kind) const;

  /// The values of the `folder` grants.
  [[nodiscard]] std::vector<std::string> folders() const;

  /// A number that differs after each change.
  [[nodiscard]] std::size_t version() const { return version_; }

 private:
  Storage storage_;
  mutable std::mutex mutex_;
  std::map<std::string, Span> grants_;
  std::atomic<std::size_t> version_ = 1;
};

/// Returns `kind(value)`.
template <class Value>
std::string grant_of(std::string_view kind, const Value& value) {
  return fmt::format("{}({})", kind, value);
}

}  // namespace rein::policy
