#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/provider.hpp"
#include "base/net/http.hpp"
#include "base/secrets.hpp"

namespace rein::local {

constexpr std::string_view hub_key_variable = "HF_TOKEN";

struct HubFile {
  std::string repository;
  std::string name;
  std::uint64_t size = 0;
  std::string checksum;  ///< SHA-256 for a large file; git's SHA-1 for a small one.
};

/// Hugging Face, or the mirror that HF_ENDPOINT names.
class ModelHub {
 public:
  static Result<ModelHub> from_environment(const Secrets& secrets);

  [[nodiscard]] const std::string& host() const { return base_.host; }

  /// Lists a repository's top-level files. Fails with `Cause::missing` if the hub does not offer
  /// it.
  Result<std::vector<HubFile>> files(const std::string& repository, const std::stop_token& stop);

  /// Creates `path` only once the download is complete and its checksum matches. Until then the
  /// data is kept in a `.part` file, from which a later call resumes.
  Result<> download(const HubFile& file, const std::string& path, UserPrompter& prompter,
                    const std::stop_token& stop);

 private:
  ModelHub(net::Url base, std::vector<std::string> headers)
      : base_(std::move(base)), headers_(std::move(headers)) {}

  net::Url base_;
  std::vector<std::string> headers_;
  net::HttpClient client_;
};

}  // namespace rein::local
