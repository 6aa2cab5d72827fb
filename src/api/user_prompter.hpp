#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "base/enum_names.hpp"

namespace rein {

enum class Level { info, warn, error };
Names names(Level);

/// Lets the code that starts a model or a sandbox inform and ask the user. Thread-safe.
class UserPrompter {
 public:
  virtual ~UserPrompter() = default;

  virtual void tell(Level level, std::string message) = 0;
  virtual void progress(std::string label, std::uint64_t done, std::uint64_t total) = 0;

  /// Returns nullopt if there is nobody to ask.
  virtual std::optional<bool> confirm(std::string question, const std::stop_token& stop) = 0;
};

}  // namespace rein
