#include "base/random_id.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <random>

namespace rein {

std::string random_id(std::size_t length) {
  constexpr std::string_view alphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::random_device source("getentropy");
  std::string id(length, '\0');
  for (char& c : id) c = alphabet[source() % alphabet.size()];
  return id;
}

std::string fingerprint(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

}  // namespace rein
