#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

/// This folder measures images and scales them down.
namespace rein::image {

struct Dimensions {
  std::size_t width = 0;
  std::size_t height = 0;
  bool operator==(const Dimensions&) const = default;
};

/// Reads the size from the header of a PNG, JPEG, GIF or WebP image. It decodes nothing, so any
/// bytes are safe to pass.
std::optional<Dimensions> dimensions_of(std::string_view bytes);

/// Returns a JPEG image's Exif orientation, from 1 to 8, or 1 (upright) if there is none.
int orientation_of(std::string_view bytes);

}  // namespace rein::image
