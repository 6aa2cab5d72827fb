#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/result.hpp"

struct evp_pkey_st;
struct evp_cipher_ctx_st;

/// A session shared with other people through a relay that can read nothing. docs/room-protocol.md
/// has the protocol.
namespace rein::rooms {

/// Call it first: without OpenSSL the others throw.
Result<> load_cryptography();

/// All of these are bytes, and in the forms that WebCrypto takes.
std::string random_bytes(std::size_t size);
std::string hmac(std::string_view key, std::string_view text);
std::string hkdf(std::string_view secret, std::string_view salt, std::string_view info,
                 std::size_t size);

/// The first half of the SHA-256, in the alphabet of a link.
std::string short_digest(std::string_view bytes);

/// On P-256. A public key is an uncompressed point, and a signature is r and then s.
class KeyPair {
 public:
  static constexpr std::size_t public_size = 65;
  static constexpr std::size_t signature_size = 64;

  KeyPair();
  static Result<KeyPair> from_der(std::string_view der);
  [[nodiscard]] std::string der() const;

  [[nodiscard]] std::string public_key() const;
  [[nodiscard]] std::string sign(std::string_view text) const;

  /// Nothing if theirs is no point of the curve.
  [[nodiscard]] std::optional<std::string> agree(std::string_view their_key) const;

 private:
  explicit KeyPair(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
};

bool verify(std::string_view public_key, std::string_view text, std::string_view signature);

/// AES-256-GCM under one key. The nonce is the counter, so no counter may be sealed twice.
class Cipher {
 public:
  explicit Cipher(std::string_view key);

  std::string seal(std::uint64_t counter, std::string_view header, std::string_view plain);
  std::optional<std::string> open(std::uint64_t counter, std::string_view header,
                                  std::string_view sealed);

 private:
  std::optional<std::string> run(bool sealing, std::uint64_t counter, std::string_view header,
                                 std::string_view input);

  std::shared_ptr<evp_cipher_ctx_st> context_;
};

}  // namespace rein::rooms
