#include "agent/image_fitting.hpp"

#include <algorithm>
#include <utility>

#include "agent/guards.hpp"
#include "base/encoding.hpp"
#include "base/image/image_header.hpp"
#include "base/image/image_scaler.hpp"
#include "base/limits.hpp"

namespace rein::agent {
namespace {

/// Anthropic's limit for a request with few images.
constexpr std::size_t longest_unscaled_side = 8000;

/// Replaces `picture` with a smaller one, and returns the note for the model.
Result<std::string> replace_with_smaller(Image& picture, const std::string& bytes,
                                         image::Dimensions before, const std::stop_token& stop) {
  const std::string scaled = REIN_TRY(image::scale_down(bytes, stop));
  const auto after = image::dimensions_of(scaled);
  auto smaller = as_image(scaled);
  if (!after || !smaller) return fail("it cannot be decoded");
  picture = std::move(*smaller);
  if (*after == before) return std::string();
  return fmt::format("[An image of {}x{} pixels is shown at {}x{}.]", before.width, before.height,
                     after->width, after->height);
}

}  // namespace

void fit_images(std::vector<Image>& images, std::string& text, Journal& journal,
                const std::stop_token& stop) {
  for (Image& picture : std::exchange(images, {})) {
    const std::string bytes = from_base64(picture.data).value_or("");
    const image::Dimensions size = image::dimensions_of(bytes).value_or(image::Dimensions());
    const std::size_t side = std::max(size.width, size.height);
    const bool heavy = bytes.size() > limits::sent_image;
    if (heavy || side > limits::sent_image_side) {
      const auto note = replace_with_smaller(picture, bytes, size, stop);
      if (note) add_paragraph(text, *note);
      if (!note && (heavy || side > longest_unscaled_side)) {
        const std::string why = "is too large to send, and " + note.error().message;
        add_paragraph(text, fmt::format("[An image is left out: it {}.]", why));
        journal.notice(Level::warn, fmt::format("an image is left out: it {}", why));
        continue;
      }
    }
    images.push_back(std::move(picture));
  }
}

}  // namespace rein::agent
