#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

/// Text files as they are in the user's editor, including unsaved changes. Paths are resolved, and
/// have passed the gate. Thread-safe.
class Buffers {
 public:
  virtual ~Buffers() = default;

  /// Both fail with the cause `missing` if the caller should use the file on disk instead.
  virtual Result<std::string> read(const std::string& path, const std::stop_token& stop) = 0;
  virtual Result<> write(const std::string& path, std::string_view text,
                         const std::stop_token& stop) = 0;
};

}  // namespace rein
