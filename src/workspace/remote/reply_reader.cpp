#include "workspace/remote/reply_reader.hpp"

#include <fmt/core.h>

#include <cctype>
#include <utility>

#include "base/text.hpp"

namespace rein::remote {

RemoteReplyReader::RemoteReplyReader(std::string_view nonce)
    : mark_(fmt::format("\001{}\002", nonce)) {}

std::string RemoteReplyReader::feed(std::string_view bytes) {
  held_ += bytes;
  std::string certain;
  while (!status_) {
    const auto at = held_.find(mark_);
    const auto end = held_.find('\n', at);
    std::size_t plain = at;
    if (at == std::string::npos) {
      plain = held_.rfind(mark_[0]);
      if (plain == std::string::npos || !mark_.starts_with(std::string_view(held_).substr(plain)))
        plain = held_.size();
    }
    if (begun_) certain.append(held_, 0, plain);
    if (end == std::string::npos) {
      held_.erase(0, plain);
      return certain;
    }
    const std::size_t digits = at + mark_.size();
    if (std::exchange(begun_, true))
      status_ = static_cast<int>(parse_integer(held_.substr(digits, end - digits)).value_or(1));
    held_.erase(0, end + 1);
  }
  return certain + std::exchange(held_, {});
}

std::string octal_escapes(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    out += std::isalpha(byte) != 0 || c == '/' ? std::string(1, c) : fmt::format("\\0{:03o}", byte);
  }
  return out;
}

}  // namespace rein::remote
