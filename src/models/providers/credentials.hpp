#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"
#include "config/settings.hpp"

/// Credentials that rein obtains while it runs: from `apiKeyCommand`, a cloud's files, its token
/// service or its command line tool.
namespace rein::providers {

struct Credential {
  std::string token;  ///< An API key, a bearer token, or an AWS session token.
  /// If set, requests are signed with AWS Signature Version 4.
  std::string access_key_id;
  std::string secret_access_key;
  std::string quota_project;  ///< The Google Cloud project that a user's own calls are billed to.
  std::optional<WallTime> expires;

  [[nodiscard]] bool same_as(const Credential& other) const {
    return token == other.token && secret_access_key == other.secret_access_key;
  }
};

/// Fetches a credential when it is first needed, and keeps it until it expires or is refused. Each
/// is redacted from the moment that it is fetched. Thread-safe.
class CredentialSource {
 public:
  using Fetch = std::function<Result<Credential>(const std::stop_token&)>;

  /// `name` completes "the credentials from". Sources with the same name and `id` share their
  /// credential, so that a subagent or a change of model does not prompt the user again.
  CredentialSource(std::string name, std::string hint, Fetch fetch, const std::string& id = {});

  [[nodiscard]] const std::string& name() const { return name_; }

  /// What to do if the credential cannot be had, or is refused.
  [[nodiscard]] const std::string& hint() const { return hint_; }

  /// Fetches again if the kept credential is `refused`. An error's cause is `cancelled`,
  /// `unreachable` if a later try may work, or `usage`.
  Result<Credential> get(const std::stop_token& stop, const Credential* refused = nullptr);

 private:
  struct Kept;

  std::string name_;
  std::string hint_;
  Fetch fetch_;
  std::shared_ptr<Kept> kept_;
};

using CredentialSourcePtr = std::shared_ptr<CredentialSource>;

inline CredentialSourcePtr credential_source(std::string name, std::string hint,
                                             CredentialSource::Fetch fetch,
                                             const std::string& id = {}) {
  return std::make_shared<CredentialSource>(std::move(name), std::move(hint), std::move(fetch), id);
}

CredentialSourcePtr key_command_source(const config::KeyCommand& command);

/// From now on, programs that print credentials are not looked for in `folder`, even if PATH names
/// it. Call it for each folder that the agent can write, because those programs run on the host.
void ignore_programs_in(const std::string& folder);

/// The same for folders that change during a session. `folders` is called on any thread.
void ignore_programs_in_each(std::function<std::vector<std::string>()> folders);

/// Whether `run_for_credential` would find the program.
bool has_credential_program(std::string_view name);

/// Runs a program on the host, by default in the root folder, and returns its trimmed output. An
/// error never quotes that output.
Result<std::string> run_for_credential(std::vector<std::string> argv, const std::stop_token& stop,
                                       const std::string& folder = "/");

/// Accepts only one word of printable ASCII as a key.
Result<Credential> as_key(std::string output);

}  // namespace rein::providers
