#pragma once

#include <cstdint>
#include <string>

#include "base/result.hpp"

namespace rein::os {

/// The resources that this process may use. In a container, that is less than the computer has.
struct SystemResources {
  std::uint64_t memory = 0;
  unsigned cores = 1;
  bool nvidia_gpu = false;
  bool other_gpu = false;  ///< A render device, which may be a weak integrated one.
  bool avx2 = false;
};

SystemResources this_machine();

/// Bytes that differ between processors whose compiled code is not interchangeable.
std::string processor_features();

/// Bytes that an ordinary user can still write under `folder`.
Result<std::uint64_t> free_space(const std::string& folder);

/// A loopback port that was free a moment ago.
Result<int> free_port();

}  // namespace rein::os
