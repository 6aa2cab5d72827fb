#include "base/hash.hpp"

#include <fmt/core.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

#include <cstdint>

namespace rein {

struct Digest::HashState {
  const nettle_hash* hash;
  union {
    sha256_ctx sha256;
    sha1_ctx sha1;
  } context;
};

Digest::Digest(Kind kind)
    : state_(std::make_shared<HashState>(
          HashState{kind == Kind::sha256 ? &nettle_sha256 : &nettle_sha1})) {
  state_->hash->init(&state_->context);
}

Digest& Digest::add(std::string_view bytes) {
  if (bytes.empty()) return *this;  // An empty view's pointer may be null.
  state_->hash->update(&state_->context, bytes.size(),
                       reinterpret_cast<const std::uint8_t*>(bytes.data()));
  return *this;
}

std::string Digest::bytes() {
  std::string sum(state_->hash->digest_size, '\0');
  auto* out = reinterpret_cast<std::uint8_t*>(sum.data());
#if NETTLE_VERSION_MAJOR < 4
  state_->hash->digest(&state_->context, sum.size(), out);
#else
  state_->hash->digest(&state_->context, out);
#endif
  return sum;
}

std::string Digest::hex() {
  std::string out;
  for (const unsigned char byte : bytes()) out += fmt::format("{:02x}", byte);
  return out;
}

}  // namespace rein
