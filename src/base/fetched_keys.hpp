#pragma once

#include <string_view>

namespace rein {

/// Makes every `Secrets` of this process treat `key` as one of rein's own keys from now on. This is
/// for a key that is obtained after the start, such as a token that expires. Thread-safe.
void hide_fetched_key(std::string_view key);

/// Whether such a key is part of `text`. Thread-safe.
bool holds_fetched_key(std::string_view text);

}  // namespace rein
