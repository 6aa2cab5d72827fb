#include "api/message.hpp"

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

std::string_view image_type(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG\r\n\x1a\n")) return "image/png";
  if (bytes.starts_with("\xFF\xD8\xFF")) return "image/jpeg";
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) return "image/gif";
  if (bytes.size() > 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP")
    return "image/webp";
  return {};
}

}  // namespace

Result<Image> image_from_base64(std::string_view data) {
  const std::string bytes = REIN_TRY(from_base64(data));
  if (bytes.size() > limits::image)
    return fail("the image is larger than the limit of " + format_size(limits::image),
                "Scale it down.");
  if (auto image = as_image(bytes)) return std::move(*image);
  return fail("the data is no PNG, JPEG, GIF or WebP image");
}

std::optional<Image> as_image(std::string_view bytes) {
  const std::string_view type = image_type(bytes);
  if (type.empty()) return std::nullopt;
  return Image{std::string(type), base64(bytes)};
}

Usage& Usage::operator+=(const Usage& more) {
  input += more.input;
  output += more.output;
  cached += more.cached;
  cache_written += more.cache_written;
  if (more.cost) cost = cost.value_or(0) + *more.cost;
  return *this;
}

Result<json::Object> parse_arguments(const ToolCall& call) {
  if (trim(call.arguments).empty()) return json::Object();
  json::Value value = REIN_TRY(json::parse(call.arguments));
  if (!value.is_object()) return fail("not a JSON object");
  return std::move(value.get_object());
}

}  // namespace rein
