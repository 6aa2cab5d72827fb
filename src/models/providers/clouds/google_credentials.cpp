// Google's application default credentials. Federation and impersonation are left to gcloud.

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "base/encoding.hpp"
#include "base/fetched_keys.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/lazy_library.hpp"
#include "base/text.hpp"
#include "models/providers/clouds/clouds.hpp"
#include "models/providers/clouds/token_services.hpp"

namespace rein::providers {
namespace {

constexpr const char* google_login_hint =
    "Run `gcloud auth application-default login`, and check that the account may use Vertex AI in "
    "that project.";

class RsaSigner : public os::LazyLibrary {
 public:
  RsaSigner() : LazyLibrary("libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)) {}

  /// Returns the RS256 signature of `text`.
  [[nodiscard]] Result<std::string> sign(std::string_view pem, std::string_view text) const {
    if (!complete()) return fail("OpenSSL's libcrypto is not installed", "Install OpenSSL 3.");
    const std::unique_ptr<BIO, decltype(BIO_free)> input(
        BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
    char no_password = '\0';  // Without one, OpenSSL would ask at the terminal.
    const std::unique_ptr<EVP_PKEY, decltype(EVP_PKEY_free)> key(
        PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, &no_password), EVP_PKEY_free);
    const std::unique_ptr<EVP_MD_CTX, decltype(EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                         EVP_MD_CTX_free);
    std::string signature(2048, '\0');
    std::size_t size = signature.size();
    if (!key || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
        EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                       reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1)
      return fail("its `private_key` is not a valid key",
                  "Download the service account's key again.");
    signature.resize(size);
    return signature;
  }

 private:
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define REIN_CRYPTO(name) decltype(&::name) name = symbol<decltype(name)>(#name)
  REIN_CRYPTO(BIO_free);
  REIN_CRYPTO(BIO_new_mem_buf);
  REIN_CRYPTO(EVP_DigestSign);
  REIN_CRYPTO(EVP_DigestSignInit);
  REIN_CRYPTO(EVP_MD_CTX_free);
  REIN_CRYPTO(EVP_MD_CTX_new);
  REIN_CRYPTO(EVP_PKEY_free);
  REIN_CRYPTO(EVP_sha256);
  REIN_CRYPTO(PEM_read_bio_PrivateKey);
#undef REIN_CRYPTO
};

Result<std::string> gcloud_folder() {
  return credential_path("CLOUDSDK_CONFIG", os::expand_home("~/.config/gcloud"));
}

/// Returns an empty path if the user has no such file.
Result<std::string> default_credentials_path() {
  std::string path = REIN_TRY(credential_path("GOOGLE_APPLICATION_CREDENTIALS"));
  if (!path.empty()) return path;
  path = REIN_TRY(gcloud_folder()) + "/application_default_credentials.json";
  return os::exists(path) ? path : "";
}

Result<json::Value> read_default_credentials(const std::string& path) {
  json::Value file = json::parse(REIN_TRY(read_credential_file(path))).value_or(nullptr);
  if (json::View(file)["type"].text().empty())
    return misuse(fmt::format("{} is not a file of Google credentials", path),
                  "Use a service account's key in JSON, or run `gcloud auth application-default "
                  "login`.");
  return file;
}

/// Returns the JSON Web Token with which a service account asks for an access token.
Result<std::string> signed_assertion(json::View account) {
  const auto now = unix_milliseconds(std::chrono::system_clock::now()) / 1000;
  json::Object header{{"typ", "JWT"}, {"alg", "RS256"}};
  json::set_if(header, "kid", account["private_key_id"].text());
  const json::Object claims{{"iat", now},
                            {"exp", now + 3600},
                            {"iss", account["client_email"].text()},
                            {"aud", "https://oauth2.googleapis.com/token"},
                            {"scope", "https://www.googleapis.com/auth/cloud-platform"}};
  const std::string text = base64url(json::dump(header)) + "." + base64url(json::dump(claims));
  static const RsaSigner signer;
  return text + "." + base64url(REIN_TRY(signer.sign(account["private_key"].text(), text)));
}

Result<Credential> exchange_credentials(json::View file, const std::stop_token& stop) {
  std::string address = file["token_uri"].string();
  if (address.empty()) address = "https://oauth2.googleapis.com/token";
  Result<std::string> answer;
  if (file["type"].text() == "service_account") {
    const std::string assertion = REIN_TRY(signed_assertion(file));
    hide_fetched_key(assertion);
    answer = post_form(
        address,
        {{"assertion", assertion}, {"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}},
        stop);
  } else if (file["type"].text() == "authorized_user") {
    hide_fetched_key(file["refresh_token"].text());
    answer = post_form(address,
                       {{"grant_type", "refresh_token"},
                        {"client_id", file["client_id"].text()},
                        {"client_secret", file["client_secret"].text()},
                        {"refresh_token", file["refresh_token"].text()}},
                       stop);
  } else {
    return as_key(REIN_TRY(
        run_for_credential({"gcloud", "auth", "application-default", "print-access-token"}, stop)));
  }
  return oauth_token(REIN_TRY(answer));
}

/// Returns an empty text if this machine is not Google's.
std::string google_metadata_host() {
  std::string host = first_variable("GCE_METADATA_HOST");
  const bool is_cloud_run = !first_variable("K_SERVICE CLOUD_RUN_JOB").empty();
  if (host.empty() && (is_cloud_run || firmware_says("product_name", "google compute engine")))
    host = "169.254.169.254";
  return host;
}

Result<Credential> token_of_google_machine(const std::stop_token& stop) {
  const std::vector<std::string> headers{"Metadata-Flavor: Google"};
  return oauth_token(REIN_TRY(ask_metadata(
      fmt::format("http://{}/computeMetadata/v1/instance/service-accounts/default/token",
                  google_metadata_host()),
      headers, stop)));
}

/// Returns the `core` section of gcloud's active configuration.
Result<IniSection> gcloud_settings() {
  const std::string folder = REIN_TRY(gcloud_folder());
  std::string name = first_variable("CLOUDSDK_ACTIVE_CONFIG_NAME");
  if (name.empty())
    name = trim(read_credential_file(folder + "/active_config").value_or("default"));
  return read_ini_section(fmt::format("{}/configurations/config_{}", folder, name), {"core"});
}

}  // namespace

Result<std::string> configured_google_project() {
  std::string project = first_variable(
      "ANTHROPIC_VERTEX_PROJECT_ID GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT CLOUDSDK_CORE_PROJECT");
  if (!project.empty()) return project;
  json::Value file;
  if (const std::string path = REIN_TRY(default_credentials_path()); !path.empty())
    file = REIN_TRY(read_default_credentials(path));
  project = json::View(file)["project_id"].string();
  if (!project.empty()) return project;
  IniSection core = REIN_TRY(gcloud_settings());
  return core["project"].empty() ? json::View(file)["quota_project_id"].string() : core["project"];
}

Result<CredentialSourcePtr> find_google_credentials() {
  if (const std::string path = REIN_TRY(default_credentials_path()); !path.empty()) {
    const json::Value present = REIN_TRY(read_default_credentials(path));
    return credential_source(
        os::shorten_home(path),
        json::View(present)["type"].text() == "service_account"
            ? "Check the service account's key, and that it may use Vertex AI in that project."
            : google_login_hint,
        [path](const std::stop_token& stop) -> Result<Credential> {
          const json::Value file = REIN_TRY(read_default_credentials(path));
          Credential credential = REIN_TRY(exchange_credentials(file, stop));
          credential.quota_project = json::View(file)["quota_project_id"].string();
          return credential;
        });
  }
  if (!google_metadata_host().empty())
    return credential_source("the machine's service account", google_login_hint,
                             token_of_google_machine);
  if (has_credential_program("gcloud"))
    return credential_source(
        "gcloud", google_login_hint, [](const std::stop_token& stop) -> Result<Credential> {
          return as_key(
              REIN_TRY(run_for_credential({"gcloud", "auth", "print-access-token"}, stop)));
        });
  return misuse("there are no Google credentials",
                "Run `gcloud auth application-default login`, or export "
                "GOOGLE_APPLICATION_CREDENTIALS.");
}

}  // namespace rein::providers
