#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace rein {

/// To support `name_of` and `from_name`, an enum defines `names(E)` in its own namespace, which
/// returns the enumerators' public names in order.
using Names = std::span<const std::string_view>;

template <class E>
std::string_view name_of(E value) {
  return names(E{})[static_cast<std::size_t>(value)];
}

template <class E>
std::optional<E> from_name(std::string_view name) {
  const Names all = names(E{});
  for (std::size_t i = 0; i < all.size(); ++i)
    if (all[i] == name) return static_cast<E>(i);
  return std::nullopt;
}

}  // namespace rein
