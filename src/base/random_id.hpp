#pragma once

#include <string>
#include <string_view>

namespace rein {

/// Unguessable lower-case letters and digits.
std::string random_id(std::size_t length);

/// A non-cryptographic hash as 16 hex digits. It is stored on disk, so the algorithm must not
/// change.
std::string fingerprint(std::string_view bytes);

}  // namespace rein
