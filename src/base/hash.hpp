#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rein {

/// An incremental hash. SHA-1 is here only because git and WebSocket require it.
class Digest {
 public:
  enum class Kind { sha256, sha1 };

  explicit Digest(Kind kind);
  Digest& add(std::string_view bytes);

  /// `bytes` and `hex` both finalise the hash, so call only one of them, once.
  std::string bytes();
  std::string hex();

 private:
  struct HashState;
  std::shared_ptr<HashState> state_;
};

inline std::string sha256(std::string_view bytes) {
  return Digest(Digest::Kind::sha256).add(bytes).hex();
}

/// Compares two secrets in a way whose timing does not reveal where they differ.
inline bool same_secret(std::string_view a, std::string_view b) { return sha256(a) == sha256(b); }

}  // namespace rein
