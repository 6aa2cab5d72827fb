#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "base/enum_names.hpp"

namespace rein {

enum class Level { info, warn, error };
Names names(Level);

enum class Consent { no, once, always };

/// Lets the code that starts a model or a sandbox inform and ask the user. Thread-safe.
class UserPrompter {
 public:
  virtual ~UserPrompter() = default;

  virtual void tell(Level level, std::string message) = 0;
  virtual void progress(std::string label, std::uint64_t done, std::uint64_t total) = 0;

  /// Returns nullopt if there is nobody to ask.
  virtual std::optional<bool> confirm(std::string question, const std::stop_token& stop) = 0;

  /// Like `confirm`, but also offers "always", which the caller then saves.
  virtual std::optional<Consent> request(std::string question, const std::stop_token& stop) {
    const auto yes = confirm(std::move(question), stop);
    if (!yes) return std::nullopt;
    return *yes ? Consent::once : Consent::no;
  }

  /// Whether a question would reach anyone.
  [[nodiscard]] virtual bool attended() const { return false; }
};

}  // namespace rein
