#include <string>

#include "base/image/image_header.hpp"
#include "support.hpp"

namespace rein::image {
namespace {

using namespace std::string_view_literals;

TEST(ImageHeader, ReadsTheSizeOfEachFormOfWebp) {
  const auto size = [](std::string_view chunk) {
    return dimensions_of(std::string("RIFF....WEBP").append(chunk));
  };
  EXPECT_EQ(size("VP8X........\x2B\x01\0\x09\0\0"sv), (Dimensions{300, 10}));
  EXPECT_EQ(size("VP8 ..........\x2C\x01\x0A\0"sv), (Dimensions{300, 10}));
  EXPECT_EQ(size("VP8L..../\x2B\x41\x02\0"sv), (Dimensions{300, 10}));
}

TEST(ImageHeader, StaysWithinAnyBytes) {
  Dice dice(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string bytes =
        std::string(dice.pick({"\xFF\xD8", "\x89PNG", "GIF8", "RIFF"})) +
        dice.text({"\xFF", "\xFF\xC0\0\x08"sv, "\xFF\xE1\0\x20"sv, "Exif\0\0II"sv, "Exif\0\0MM"sv,
                   "\0"sv, "\x01\x12", "\x08", "IHDR", "VP8X", "VP8L"},
                  24);
    if (const auto size = dimensions_of(bytes)) {
      EXPECT_GT(size->width * size->height, 0U);
    }
    const int orientation = orientation_of(bytes);
    EXPECT_TRUE(orientation >= 1 && orientation <= 8);
  }
}

}  // namespace
}  // namespace rein::image
