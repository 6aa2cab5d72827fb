#include "tools/mcp/client_assertion.hpp"

#include <array>
#include <memory>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/os/openssl.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace rein::mcp {
namespace {

using os::OpenSsl;
using PrivateKey = std::shared_ptr<EVP_PKEY>;

constexpr std::int64_t assertion_seconds = 300;
constexpr int p256_bytes = 32;

PrivateKey read_private_key(std::string_view text) {
  const OpenSsl& ssl = OpenSsl::get();
  // A variable often holds the key on one line, with its line ends written as in JSON.
  const std::string pem = replace_all(trim(text), "\\n", "\n");
  const std::shared_ptr<BIO> source(ssl.BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                    ssl.BIO_free);
  // Without this callback OpenSSL would ask for a passphrase on the terminal.
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  return {ssl.PEM_read_bio_PrivateKey(source.get(), nullptr, no_passphrase, nullptr),
          ssl.EVP_PKEY_free};
}

/// Empty if a JWT cannot be signed with that kind of key.
std::string_view algorithm_for(const EVP_PKEY* key) {
  const OpenSsl& ssl = OpenSsl::get();
  if (ssl.EVP_PKEY_is_a(key, "RSA") == 1) return "RS256";
  if (ssl.EVP_PKEY_is_a(key, "ED25519") == 1) return "EdDSA";
  std::array<char, 64> curve{};
  ssl.EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr);
  return std::string_view(curve.data()) == "prime256v1" ? "ES256" : "";
}

/// OpenSSL gives an ECDSA signature in DER, and a JWT has its two numbers side by side.
std::string side_by_side(std::string_view der) {
  const OpenSsl& ssl = OpenSsl::get();
  const auto* in = reinterpret_cast<const unsigned char*>(der.data());
  const std::shared_ptr<ECDSA_SIG> parsed(
      ssl.d2i_ECDSA_SIG(nullptr, &in, static_cast<long>(der.size())), ssl.ECDSA_SIG_free);
  std::string both(2 * p256_bytes, '\0');
  auto* out = reinterpret_cast<unsigned char*>(both.data());
  ssl.BN_bn2binpad(ssl.ECDSA_SIG_get0_r(parsed.get()), out, p256_bytes);
  ssl.BN_bn2binpad(ssl.ECDSA_SIG_get0_s(parsed.get()), out + p256_bytes, p256_bytes);
  return both;
}

Result<std::string> signature_of(std::string_view text, EVP_PKEY* key, std::string_view algorithm) {
  const OpenSsl& ssl = OpenSsl::get();
  const std::shared_ptr<EVP_MD_CTX> context(ssl.EVP_MD_CTX_new(), ssl.EVP_MD_CTX_free);
  auto size = static_cast<std::size_t>(ssl.EVP_PKEY_get_size(key));
  std::string signature(size, '\0');
  const EVP_MD* digest = algorithm == "EdDSA" ? nullptr : ssl.EVP_sha256();
  if (ssl.EVP_DigestSignInit(context.get(), nullptr, digest, nullptr, key) != 1 ||
      ssl.EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                         reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1)
    return fail("has an `oauth.privateKey` with which OpenSSL cannot sign");
  signature.resize(size);
  return algorithm == "ES256" ? side_by_side(signature) : signature;
}

}  // namespace

Result<std::string> client_assertion(std::string_view private_key, std::string_view client_id,
                                     std::string_view audience) {
  if (!OpenSsl::get().complete())
    return fail(fmt::format("has an `oauth.privateKey`, for which rein needs {}", OpenSsl::file),
                "Install OpenSSL 3.");
  const PrivateKey key = read_private_key(private_key);
  const std::string_view algorithm = key ? algorithm_for(key.get()) : "";
  if (algorithm.empty())
    return fail("has an `oauth.privateKey` that rein cannot use",
                "Give the PEM text of an RSA, P-256 or Ed25519 key without a passphrase.");
  const std::int64_t now = unix_milliseconds(std::chrono::system_clock::now()) / 1000;
  const json::Object header{{"alg", algorithm}, {"typ", "JWT"}};
  const json::Object claims{{"iss", client_id},
                            {"sub", client_id},
                            {"aud", audience},
                            {"iat", now},
                            {"exp", now + assertion_seconds},
                            {"jti", random_id(24)}};
  const std::string text = base64url(json::dump(header)) + "." + base64url(json::dump(claims));
  return text + "." + base64url(REIN_TRY(signature_of(text, key.get(), algorithm)));
}

}  // namespace rein::mcp
