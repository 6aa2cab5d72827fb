#pragma once

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509.h>

#include "base/os/lazy_library.hpp"

namespace rein::os {

/// The system's libcrypto, loaded on first use. If it were linked in, its relocations would take a
/// quarter of rein's start-up time.
class OpenSsl : public LazyLibrary {
  OpenSsl() : LazyLibrary(file) {}

 public:
  static constexpr const char* file = "libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION);

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define REIN_OPENSSL(name) decltype(&::name) name = symbol<decltype(name)>(#name)
  REIN_OPENSSL(BIO_free);
  REIN_OPENSSL(BIO_new_mem_buf);
  REIN_OPENSSL(BN_bin2bn);
  REIN_OPENSSL(BN_bn2binpad);
  REIN_OPENSSL(ECDSA_SIG_free);
  REIN_OPENSSL(ECDSA_SIG_get0_r);
  REIN_OPENSSL(ECDSA_SIG_get0_s);
  REIN_OPENSSL(ECDSA_SIG_new);
  REIN_OPENSSL(ECDSA_SIG_set0);
  REIN_OPENSSL(EVP_CIPHER_CTX_ctrl);
  REIN_OPENSSL(EVP_CIPHER_CTX_free);
  REIN_OPENSSL(EVP_CIPHER_CTX_new);
  REIN_OPENSSL(EVP_CipherFinal_ex);
  REIN_OPENSSL(EVP_CipherInit_ex);
  REIN_OPENSSL(EVP_CipherUpdate);
  REIN_OPENSSL(EVP_DigestSign);
  REIN_OPENSSL(EVP_DigestSignInit);
  REIN_OPENSSL(EVP_DigestVerify);
  REIN_OPENSSL(EVP_DigestVerifyInit);
  REIN_OPENSSL(EVP_MD_CTX_free);
  REIN_OPENSSL(EVP_MD_CTX_new);
  REIN_OPENSSL(EVP_PKEY_CTX_add1_hkdf_info);
  REIN_OPENSSL(EVP_PKEY_CTX_free);
  REIN_OPENSSL(EVP_PKEY_CTX_new);
  REIN_OPENSSL(EVP_PKEY_CTX_new_from_name);
  REIN_OPENSSL(EVP_PKEY_CTX_new_id);
  REIN_OPENSSL(EVP_PKEY_CTX_set1_hkdf_key);
  REIN_OPENSSL(EVP_PKEY_CTX_set1_hkdf_salt);
  REIN_OPENSSL(EVP_PKEY_CTX_set_hkdf_md);
  REIN_OPENSSL(EVP_PKEY_Q_keygen);
  REIN_OPENSSL(EVP_PKEY_derive);
  REIN_OPENSSL(EVP_PKEY_derive_init);
  REIN_OPENSSL(EVP_PKEY_derive_set_peer);
  REIN_OPENSSL(EVP_PKEY_free);
  REIN_OPENSSL(EVP_PKEY_fromdata);
  REIN_OPENSSL(EVP_PKEY_fromdata_init);
  REIN_OPENSSL(EVP_PKEY_get_group_name);
  REIN_OPENSSL(EVP_PKEY_get_octet_string_param);
  REIN_OPENSSL(EVP_PKEY_get_size);
  REIN_OPENSSL(EVP_PKEY_is_a);
  REIN_OPENSSL(EVP_aes_256_gcm);
  REIN_OPENSSL(EVP_sha256);
  REIN_OPENSSL(HMAC);
  REIN_OPENSSL(OSSL_PARAM_construct_end);
  REIN_OPENSSL(OSSL_PARAM_construct_octet_string);
  REIN_OPENSSL(OSSL_PARAM_construct_utf8_string);
  REIN_OPENSSL(PEM_read_bio_PrivateKey);
  REIN_OPENSSL(RAND_bytes);
  REIN_OPENSSL(d2i_ECDSA_SIG);
  REIN_OPENSSL(d2i_PrivateKey);
  REIN_OPENSSL(i2d_ECDSA_SIG);
  REIN_OPENSSL(i2d_PrivateKey);
#undef REIN_OPENSSL

  static const OpenSsl& get() {
    static const OpenSsl library;
    return library;
  }
};

}  // namespace rein::os
