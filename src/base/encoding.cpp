#include "base/encoding.hpp"

#include <iconv.h>
#include <nettle/base64.h>

#include <cstdint>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

const char* charset(Encoding encoding) {
  return encoding == Encoding::utf16le ? "UTF-16LE" : "UTF-16BE";
}

}  // namespace

Result<std::string> convert(std::string input, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    return fail(fmt::format("this system cannot convert {} to {}", from, to));
  std::string out(input.size() * 4, '\0');
  char* source = input.data();
  char* target = out.data();
  std::size_t unread = input.size();
  std::size_t room = out.size();
  iconv(converter, &source, &unread, &target, &room);
  iconv_close(converter);
  if (unread > 0) return fail(fmt::format("the text is not valid {}", from), "Save it as UTF-8.");
  out.resize(out.size() - room);
  return out;
}

Encoding encoding_of(std::string_view bytes) {
  if (bytes.starts_with(utf8::bom)) return Encoding::utf8_bom;
  if (bytes.starts_with("\xFF\xFE")) return Encoding::utf16le;
  if (bytes.starts_with("\xFE\xFF")) return Encoding::utf16be;
  return Encoding::utf8;
}

Result<std::string> decode(std::string_view bytes) {
  const Encoding encoding = encoding_of(bytes);
  if (is_utf16(encoding)) return convert(std::string(bytes.substr(2)), charset(encoding), "UTF-8");
  return std::string(bytes.substr(encoding == Encoding::utf8_bom ? utf8::bom.size() : 0));
}

Result<std::string> encode(std::string_view text, Encoding encoding) {
  if (encoding == Encoding::utf8) return std::string(text);
  std::string marked = std::string(utf8::bom).append(text);
  if (encoding == Encoding::utf8_bom) return marked;
  return convert(std::move(marked), "UTF-8", charset(encoding));
}

Result<std::string> clean_text(std::string_view bytes) {
  const std::string text = REIN_TRY(decode(bytes));
  return utf8::repair(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"));
}

std::string base64url(std::string_view bytes) {
  return replace_all(replace_all(replace_all(base64(bytes), "+", "-"), "/", "_"), "=", "");
}

Result<std::string> from_base64(std::string_view text) {
  text = trim(text);
  const std::size_t padding = text.size() - std::min(text.find('='), text.size());
  std::string out(BASE64_DECODE_LENGTH(text.size()), '\0');
  std::size_t size = out.size();
  base64_decode_ctx decoder{};
  base64_decode_init(&decoder);
  // Nettle skips white space. Checking the decoded size refuses input that has any.
  if (text.size() % 4 != 0 ||
      base64_decode_update(&decoder, &size, reinterpret_cast<std::uint8_t*>(out.data()),
                           text.size(), text.data()) == 0 ||
      base64_decode_final(&decoder) == 0 || size + padding != text.size() / 4 * 3)
    return fail("the data is not valid base64");
  out.resize(size);
  return out;
}

std::string big_endian(std::uint64_t number, std::size_t width) {
  std::string bytes(width, '\0');
  for (std::size_t at = width; at-- > 0; number >>= 8U) bytes[at] = static_cast<char>(number);
  return bytes;
}

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

std::string base64(std::string_view bytes) {
  std::string out(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '\0');
  base64_encode_raw(out.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  return out;
}

}  // namespace rein
