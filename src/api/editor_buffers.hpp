#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

/// Text files as the person's editor has them, with their unsaved changes. Paths are resolved, and
/// have passed the gate. Safe to use from any thread.
class Buffers {
 public:
  virtual ~Buffers() = default;

  /// Both fail with the cause `missing` if the file is to be found on disk instead.
  virtual Result<std::string> read(const std::string& path, const std::stop_token& stop) = 0;
  virtual Result<> write(const std::string& path, std::string_view text,
                         const std::stop_token& stop) = 0;
};

}  // namespace rein
