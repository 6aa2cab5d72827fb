#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/result.hpp"

struct evp_pkey_st;
struct evp_cipher_ctx_st;

/// The cryptographic primitives for rooms, on top of OpenSSL.
namespace rein::rooms {

/// Loads OpenSSL. Call this first: the other functions throw if OpenSSL is missing.
Result<> load_cryptography();

/// All strings in this header are raw bytes, in the formats that WebCrypto accepts.
std::string random_bytes(std::size_t size);
std::string hmac(std::string_view key, std::string_view text);
std::string hkdf(std::string_view secret, std::string_view salt, std::string_view info,
                 std::size_t size);

/// The first half of the SHA-256, encoded as base64url.
std::string short_digest(std::string_view bytes);

/// A P-256 key pair. A public key is an uncompressed point, and a signature is r followed by s.
class KeyPair {
 public:
  static constexpr std::size_t public_size = 65;
  static constexpr std::size_t signature_size = 64;

  KeyPair();
  static Result<KeyPair> from_der(std::string_view der);
  [[nodiscard]] std::string der() const;

  [[nodiscard]] std::string public_key() const;
  [[nodiscard]] std::string sign(std::string_view text) const;

  /// Computes the ECDH shared secret. Returns nullopt if `their_key` is not a point on the curve.
  [[nodiscard]] std::optional<std::string> agree(std::string_view their_key) const;

 private:
  explicit KeyPair(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
};

bool verify(std::string_view public_key, std::string_view text, std::string_view signature);

/// AES-256-GCM under one key. The counter is the nonce, so never seal twice with the same counter.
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
