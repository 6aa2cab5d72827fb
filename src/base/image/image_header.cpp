#include "base/image/image_header.hpp"

#include <algorithm>
#include <string>

#include "base/encoding.hpp"

namespace rein::image {
namespace {

using namespace std::string_view_literals;

/// Reads past the end give nothing, or 0.
struct HeaderBytes {
  std::string_view bytes;
  bool little_endian = false;

  [[nodiscard]] std::string_view text(std::size_t at, std::size_t size) const {
    return bytes.substr(std::min(at, bytes.size()), size);
  }

  [[nodiscard]] std::size_t number(std::size_t at, std::size_t size) const {
    std::string digits(text(at, size));
    if (little_endian) std::ranges::reverse(digits);
    return digits.size() == size ? from_big_endian(digits) : 0;
  }
};

/// Returns the content of a JPEG image's first segment that `wanted` accepts.
template <class Wanted>
std::string_view jpeg_segment(std::string_view bytes, Wanted wanted) {
  const HeaderBytes file{bytes};
  if (!bytes.starts_with("\xFF\xD8")) return {};
  for (std::size_t at = 2; file.number(at, 1) == 0xFF;) {
    const std::size_t marker = file.number(at + 1, 1);
    if (marker == 0xFF) {  // Padding.
      ++at;
      continue;
    }
    const std::size_t length = file.number(at + 2, 2);
    if (length < 2) break;
    if (const auto content = file.text(at + 4, length - 2); wanted(marker, content)) return content;
    at += 2 + length;
  }
  return {};
}

Dimensions webp_dimensions(const HeaderBytes& file) {
  constexpr std::size_t mask = 0x3FFF;
  const std::string_view form = file.text(12, 4);
  if (form == "VP8X") return {file.number(24, 3) + 1, file.number(27, 3) + 1};
  if (form == "VP8 ") return {file.number(26, 2) & mask, file.number(28, 2) & mask};
  if (form != "VP8L") return {};
  const std::size_t bits = file.number(21, 4);
  return {(bits & mask) + 1, ((bits >> 14U) & mask) + 1};
}

Dimensions stated_dimensions(std::string_view bytes) {
  const HeaderBytes big{bytes};
  const HeaderBytes little{bytes, true};
  if (bytes.starts_with("\x89PNG") && big.text(12, 4) == "IHDR")
    return {big.number(16, 4), big.number(20, 4)};
  if (bytes.starts_with("GIF8")) return {little.number(6, 2), little.number(8, 2)};
  if (bytes.starts_with("RIFF")) return webp_dimensions(little);
  const HeaderBytes frame{jpeg_segment(bytes, [](std::size_t marker, std::string_view) {
    return marker >> 4U == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
  })};
  return {frame.number(3, 2), frame.number(1, 2)};
}

}  // namespace

std::optional<Dimensions> dimensions_of(std::string_view bytes) {
  const Dimensions size = stated_dimensions(bytes);
  if (size.width == 0 || size.height == 0) return std::nullopt;
  return size;
}

int orientation_of(std::string_view bytes) {
  constexpr std::string_view label = "Exif\0\0"sv;
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_size = 12;
  std::string_view exif = jpeg_segment(bytes, [&](std::size_t marker, std::string_view content) {
    return marker == 0xE1 && content.starts_with(label);
  });
  if (exif.empty()) return 1;
  exif.remove_prefix(label.size());
  const HeaderBytes tiff{exif, exif.starts_with("II")};
  const std::size_t directory = tiff.number(4, 4);
  for (std::size_t entry = 0; entry < tiff.number(directory, 2); ++entry) {
    const std::size_t at = directory + 2 + (entry * entry_size);
    if (tiff.number(at, 2) != orientation_tag) continue;
    const std::size_t value = tiff.number(at + 8, 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace rein::image
