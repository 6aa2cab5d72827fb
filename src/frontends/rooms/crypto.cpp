#include "frontends/rooms/crypto.hpp"

#include <array>
#include <stdexcept>

#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "base/os/openssl.hpp"
#include "base/text.hpp"

namespace rein::rooms {
namespace {

using os::OpenSsl;

constexpr int half = KeyPair::signature_size / 2;
constexpr std::size_t tag_size = 16;

/// Throws if an OpenSSL call fails that no input could make fail. Continuing would send zeros
/// instead of a key.
void must(bool worked) {
  if (!worked) throw std::runtime_error("OpenSSL has failed");
}

const OpenSsl& ssl() {
  must(OpenSsl::get().complete());
  return OpenSsl::get();
}

template <class T, void (*OpenSsl::*release)(T*)>
using Owned = std::unique_ptr<T, decltype([](T* one) { (ssl().*release)(one); })>;
using Key = Owned<EVP_PKEY, &OpenSsl::EVP_PKEY_free>;
using KeyContext = Owned<EVP_PKEY_CTX, &OpenSsl::EVP_PKEY_CTX_free>;
using DigestContext = Owned<EVP_MD_CTX, &OpenSsl::EVP_MD_CTX_free>;
using Signature = Owned<ECDSA_SIG, &OpenSsl::ECDSA_SIG_free>;

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.begin());
}
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
int size_of(std::string_view bytes) { return static_cast<int>(bytes.size()); }

Key import_public(std::string_view point) {
  if (point.size() != KeyPair::public_size) return nullptr;
  std::string curve = "P-256";
  std::string copy(point);
  std::array fields{
      ssl().OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve.data(), 0),
      ssl().OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, copy.data(), copy.size()),
      ssl().OSSL_PARAM_construct_end()};
  const KeyContext context(ssl().EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
  EVP_PKEY* key = nullptr;
  must(ssl().EVP_PKEY_fromdata_init(context.get()) == 1);
  ssl().EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, fields.data());
  return Key(key);
}

template <class Encode, class T>
std::string der_of(Encode encode, const T* value) {
  std::string der(static_cast<std::size_t>(std::max(encode(value, nullptr), 0)), '\0');
  unsigned char* at = out(der);
  must(encode(value, &at) > 0);
  return der;
}

}  // namespace

Result<> load_cryptography() {
  if (OpenSsl::get().complete()) return {};
  return fail(fmt::format("rooms need {}, which cannot be loaded", OpenSsl::file),
              "Install OpenSSL (libssl3 on Debian).");
}

std::string random_bytes(std::size_t size) {
  std::string bytes(size, '\0');
  must(ssl().RAND_bytes(out(bytes), size_of(bytes)) == 1);
  return bytes;
}

std::string hmac(std::string_view key, std::string_view text) {
  std::string tag(32, '\0');
  must(ssl().HMAC(ssl().EVP_sha256(), in(key), size_of(key), in(text), text.size(), out(tag),
                  nullptr) != nullptr);
  return tag;
}

std::string hkdf(std::string_view secret, std::string_view salt, std::string_view info,
                 std::size_t size) {
  const KeyContext context(ssl().EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr));
  EVP_PKEY_CTX* kdf = context.get();
  std::string keys(size, '\0');
  must(ssl().EVP_PKEY_derive_init(kdf) == 1 &&
       ssl().EVP_PKEY_CTX_set_hkdf_md(kdf, ssl().EVP_sha256()) == 1 &&
       ssl().EVP_PKEY_CTX_set1_hkdf_key(kdf, in(secret), size_of(secret)) == 1 &&
       ssl().EVP_PKEY_CTX_set1_hkdf_salt(kdf, in(salt), size_of(salt)) == 1 &&
       ssl().EVP_PKEY_CTX_add1_hkdf_info(kdf, in(info), size_of(info)) == 1 &&
       ssl().EVP_PKEY_derive(kdf, out(keys), &size) == 1);
  return keys;
}

std::string short_digest(std::string_view bytes) {
  return base64url(Digest(Digest::Kind::sha256).add(bytes).bytes().substr(0, 16));
}

KeyPair::KeyPair(EVP_PKEY* key) : key_(key, ssl().EVP_PKEY_free) { must(key != nullptr); }
KeyPair::KeyPair() : KeyPair(ssl().EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")) {}

Result<KeyPair> KeyPair::from_der(std::string_view der) {
  const unsigned char* at = in(der);
  EVP_PKEY* key = ssl().d2i_PrivateKey(EVP_PKEY_EC, nullptr, &at, size_of(der));
  if (key == nullptr) return fail("that is no key");
  return KeyPair(key);
}

std::string KeyPair::der() const { return der_of(ssl().i2d_PrivateKey, key_.get()); }

std::string KeyPair::public_key() const {
  std::string point(public_size, '\0');
  ssl().EVP_PKEY_get_octet_string_param(key_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, out(point),
                                        point.size(), nullptr);
  return point;
}

std::string KeyPair::sign(std::string_view text) const {
  const DigestContext context(ssl().EVP_MD_CTX_new());
  auto size = static_cast<std::size_t>(ssl().EVP_PKEY_get_size(key_.get()));
  std::string der(size, '\0');
  must(ssl().EVP_DigestSignInit(context.get(), nullptr, ssl().EVP_sha256(), nullptr, key_.get()) ==
           1 &&
       ssl().EVP_DigestSign(context.get(), out(der), &size, in(text), text.size()) == 1);
  const unsigned char* at = in(der);
  const Signature parts(ssl().d2i_ECDSA_SIG(nullptr, &at, static_cast<long>(size)));
  std::string signature(signature_size, '\0');
  must(parts != nullptr);
  ssl().BN_bn2binpad(ssl().ECDSA_SIG_get0_r(parts.get()), out(signature), half);
  ssl().BN_bn2binpad(ssl().ECDSA_SIG_get0_s(parts.get()), out(signature) + half, half);
  return signature;
}

std::optional<std::string> KeyPair::agree(std::string_view their_key) const {
  const Key theirs = import_public(their_key);
  const KeyContext context(ssl().EVP_PKEY_CTX_new(key_.get(), nullptr));
  std::size_t size = 32;
  std::string secret(size, '\0');
  if (!theirs || ssl().EVP_PKEY_derive_init(context.get()) != 1 ||
      ssl().EVP_PKEY_derive_set_peer(context.get(), theirs.get()) != 1 ||
      ssl().EVP_PKEY_derive(context.get(), out(secret), &size) != 1)
    return std::nullopt;
  return secret;
}

bool verify(std::string_view public_key, std::string_view text, std::string_view signature) {
  const Key key = import_public(public_key);
  if (!key || signature.size() != KeyPair::signature_size) return false;
  const Signature parts(ssl().ECDSA_SIG_new());
  must(ssl().ECDSA_SIG_set0(parts.get(), ssl().BN_bin2bn(in(signature), half, nullptr),
                            ssl().BN_bin2bn(in(signature) + half, half, nullptr)) == 1);
  const std::string der = der_of(ssl().i2d_ECDSA_SIG, parts.get());
  const DigestContext context(ssl().EVP_MD_CTX_new());
  return ssl().EVP_DigestVerifyInit(context.get(), nullptr, ssl().EVP_sha256(), nullptr,
                                    key.get()) == 1 &&
         ssl().EVP_DigestVerify(context.get(), in(der), der.size(), in(text), text.size()) == 1;
}

Cipher::Cipher(std::string_view key)
    : context_(ssl().EVP_CIPHER_CTX_new(), ssl().EVP_CIPHER_CTX_free) {
  must(key.size() == 32 && ssl().EVP_CipherInit_ex(context_.get(), ssl().EVP_aes_256_gcm(), nullptr,
                                                   in(key), nullptr, 1) == 1);
}

std::optional<std::string> Cipher::run(bool sealing, std::uint64_t counter, std::string_view header,
                                       std::string_view input) {
  EVP_CIPHER_CTX* gcm = context_.get();
  const std::size_t size = input.size() - (sealing ? 0 : tag_size);
  std::string output =
      std::string(size, '\0').append(sealing ? std::string(tag_size, '\0') : input.substr(size));
  unsigned char* tag = out(output) + size;
  int done = 0;
  if (ssl().EVP_CipherInit_ex(gcm, nullptr, nullptr, nullptr, in(big_endian(counter, 12)),
                              sealing ? 1 : 0) != 1 ||
      ssl().EVP_CipherUpdate(gcm, nullptr, &done, in(header), size_of(header)) != 1 ||
      ssl().EVP_CipherUpdate(gcm, out(output), &done, in(input), static_cast<int>(size)) != 1 ||
      (!sealing && ssl().EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_SET_TAG, tag_size, tag) != 1) ||
      ssl().EVP_CipherFinal_ex(gcm, tag, &done) != 1 ||
      (sealing && ssl().EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_GET_TAG, tag_size, tag) != 1))
    return std::nullopt;
  if (!sealing) output.resize(size);
  return output;
}

std::string Cipher::seal(std::uint64_t counter, std::string_view header, std::string_view plain) {
  auto sealed = run(true, counter, header, plain);
  must(sealed.has_value());
  return std::move(*sealed);
}

std::optional<std::string> Cipher::open(std::uint64_t counter, std::string_view header,
                                        std::string_view sealed) {
  return sealed.size() < tag_size ? std::nullopt : run(false, counter, header, sealed);
}

}  // namespace rein::rooms
