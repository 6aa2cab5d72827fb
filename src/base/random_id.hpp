#pragma once

#include <string>
#include <string_view>

namespace rein {

/// Unguessable lower-case letters and digits.
std::string random_id(std::size_t length);

/// Sixteen hex digits that tell contents apart; no defence against forgery. Stored, so stable.
std::string fingerprint(std::string_view bytes);

}  // namespace rein
