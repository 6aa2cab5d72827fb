#include "workspace/changes/git_index.hpp"

#include "base/encoding.hpp"
#include "base/random_id.hpp"

namespace rein::workspace {
namespace {

// The sizes and offsets are from git's gitformat-index(5).
constexpr std::size_t header_size = 12;
constexpr std::size_t mode_at = 24;
constexpr std::size_t object_at = 40;
constexpr std::size_t flags_at = 60;
constexpr std::size_t extended_flag = 0x4000;
constexpr std::size_t name_length_mask = 0xfff;

}  // namespace

std::string staged_fingerprint(std::string_view index) {
  if (index.size() < header_size || !index.starts_with("DIRC") ||
      from_big_endian(index.substr(4, 4)) > 3)
    return {};
  std::string staged;
  std::size_t at = header_size;
  for (std::size_t left = from_big_endian(index.substr(8, 4)); left > 0; --left) {
    if (at + flags_at + 2 > index.size()) return {};
    const std::string_view entry = index.substr(at);
    const std::size_t flags = from_big_endian(entry.substr(flags_at, 2));
    const std::size_t name_at = flags_at + ((flags & extended_flag) != 0 ? 4 : 2);
    const std::size_t end = entry.find('\0', name_at);
    if (end != name_at + (flags & name_length_mask)) return {};
    staged.append(entry.substr(mode_at, 4)).append(entry.substr(object_at, end - object_at));
    at += (end + 8) / 8 * 8;
  }
  return fingerprint(staged);
}

}  // namespace rein::workspace
