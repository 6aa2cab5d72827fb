#include "models/providers/clouds/aws_event_stream.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

// A message has its total size, its headers' size and a checksum of those two, then the headers,
// the payload, and a checksum of everything. Each of those numbers has four bytes.
namespace rein::providers {
namespace {

constexpr std::size_t prelude_size = 12;
constexpr std::size_t checksum_size = 4;

/// Whether the last four bytes are the CRC-32 of the others.
bool has_valid_checksum(std::string_view bytes) {
  const std::size_t size = bytes.size() - checksum_size;
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes.substr(0, size)) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) != 0 ? 0xEDB88320U : 0U);
  }
  return ~crc == from_big_endian(bytes.substr(size));
}

using MessageHeaders = std::map<std::string_view, std::string_view>;

std::optional<MessageHeaders> read_message_headers(std::string_view bytes) {
  // The sizes of the value types. Types 6 and 7, bytes and text, start with their own size.
  constexpr std::array<std::size_t, 10> sizes{0, 0, 1, 2, 4, 8, 0, 0, 8, 16};
  bool complete = true;
  const auto take = [&](std::size_t size) {
    complete = complete && size <= bytes.size();
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(taken.size());
    return taken;
  };
  MessageHeaders headers;
  while (!bytes.empty()) {
    const std::string_view name = take(from_big_endian(take(1)));
    const std::size_t type = from_big_endian(take(1));
    if (type >= sizes.size()) return std::nullopt;
    headers[name] = take(type == 6 || type == 7 ? from_big_endian(take(2)) : sizes[type]);
  }
  return complete ? std::optional(std::move(headers)) : std::nullopt;
}

std::string error_event(int status, std::string_view type, std::string_view message) {
  const json::Object error{{"code", status}, {"type", type}, {"message", message}};
  return fmt::format("event: error\ndata: {}\n\n", json::dump(json::Object{{"error", error}}));
}

/// The status tells the caller whether to try again.
int status_of_exception(const std::string& type) {
  if (type.starts_with("throttling")) return 429;
  return type.starts_with("validation") || type.starts_with("accessdenied") ? 400 : 503;
}

std::optional<std::string> event_in(std::string_view message) {
  const std::size_t headers_size = from_big_endian(message.substr(4, 4));
  const std::string_view content =
      message.substr(prelude_size, message.size() - prelude_size - checksum_size);
  if (!has_valid_checksum(message) || headers_size > content.size()) return std::nullopt;
  auto headers = read_message_headers(content.substr(0, headers_size));
  if (!headers) return std::nullopt;
  const json::Value parsed = json::parse(content.substr(headers_size)).value_or(nullptr);
  const json::View payload(parsed);

  if (const std::string_view kind = (*headers)[":message-type"]; kind != "event") {
    const std::string_view type = (*headers)[kind == "error" ? ":error-code" : ":exception-type"];
    const std::string_view said =
        kind == "error" ? (*headers)[":error-message"] : payload["message"].text();
    return error_event(status_of_exception(lower(type)), type, said.empty() ? type : said);
  }
  if ((*headers)[":event-type"] != "chunk") return "";
  const auto data = from_base64(payload["bytes"].text());
  if (!data || data->empty()) return std::nullopt;
  // In JSON, a line break can only be white space.
  return fmt::format("data: {}\n\n", replace_all(replace_all(*data, "\r", " "), "\n", " "));
}

}  // namespace

std::string AwsEventStream::feed(std::string_view bytes) {
  if (damaged_) return "";
  std::string_view rest = pending_.append(bytes);
  std::string events;
  while (rest.size() >= prelude_size) {
    const std::size_t size = from_big_endian(rest.substr(0, 4));
    const bool plausible = has_valid_checksum(rest.substr(0, prelude_size)) &&
                           size >= prelude_size + checksum_size && size <= limits::model_reply;
    if (plausible && rest.size() < size) break;
    const auto event = plausible ? event_in(rest.substr(0, size)) : std::nullopt;
    if (!event) {
      damaged_ = true;
      return events + error_event(502, "damaged", "its event stream is damaged");
    }
    events += *event;
    rest.remove_prefix(size);
  }
  pending_.erase(0, pending_.size() - rest.size());
  return events;
}

}  // namespace rein::providers
