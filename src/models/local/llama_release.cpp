#include "models/local/llama_release.hpp"

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/net/http.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/system_resources.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace rein::local {
namespace {

using namespace std::chrono_literals;

struct Build {
  std::string_view variant;
  std::string_view sha256;
};

// Each build has a library for every CPU generation. The Vulkan build adds any vendor's GPU.
#ifdef __x86_64__
constexpr Build cpu_build{"x64",
                          "91d7b03ddae498a39f28fdb85d84d2b4a0fd3838d10b4f897e0ef8975bb9b583"};
constexpr Build gpu_build{"vulkan-x64",
                          "3db8e4411033ef4531072be43377e859bcdbf9640c7bb36f9656e538eabd0978"};
#else
constexpr Build cpu_build{"arm64",
                          "95940151be63492f70f659da420b268244cc83a6ee70e310d2600ccdb7ea4deb"};
constexpr Build gpu_build{"vulkan-arm64",
                          "1267a0e918c37be5ef568b37f9a5de377e47cbe1ea77d4d42e38a20dfff1b358"};
#endif

class Archive final : public net::Receiver {
 public:
  bool on_body(const net::ResponseHead& head, std::string_view more) override {
    deadline_ = after(1min);
    return head.ok() && bytes.append(more).size() < limits::captured;
  }
  [[nodiscard]] Deadline deadline() const override { return deadline_; }

  std::string bytes;

 private:
  Deadline deadline_ = after(1min);
};

std::string env_or(const char* name, const std::string& fallback) {
  const std::string value(trim(os::env(name)));
  return value.empty() ? fallback : value;
}

Result<std::string> download(UserPrompter& prompter, const std::stop_token& stop) {
  const os::SystemResources machine = os::this_machine();
  const Build build = machine.nvidia_gpu || machine.other_gpu ? gpu_build : cpu_build;
  const auto url = net::Url::parse(env_or(
      "REIN_LLAMA_ARCHIVE",
      fmt::format(
          "https://github.com/ggml-org/llama.cpp/releases/download/{}/{}-bin-ubuntu-{}.tar.gz",
          llama_release_name.substr(llama_release_name.find('-') + 1), llama_release_name,
          build.variant)));
  if (!url) return misuse("REIN_LLAMA_ARCHIVE is not an http or https address");
  prompter.tell(Level::info, "downloading " + url->shown());
  Archive archive;
  const net::ResponseHead head =
      REIN_TRY(net::HttpClient().send({.url = *url, .follow_redirects = true}, archive, stop));
  if (!head.ok()) return fail(fmt::format("{} answered {}", url->host, head.status));
  if (sha256(archive.bytes) != lower(env_or("REIN_LLAMA_SHA256", std::string(build.sha256))))
    return fail("the archive has the wrong checksum");
  return std::move(archive.bytes);
}

Result<> unpack(const std::string& folder, UserPrompter& prompter, const std::stop_token& stop) {
  std::string archive = REIN_TRY(download(prompter, stop));
  REIN_TRY(os::make_folders(folder, os::private_folder));
  REIN_TRY(os::output_of({.argv = {"tar", "-xzf", "-", "--strip-components=1", "--no-same-owner"},
                          .cwd = folder,
                          .input = std::move(archive)},
                         stop));
  // Check that it starts: the release is built on Ubuntu, and needs Ubuntu's libgomp and OpenSSL.
  REIN_TRY(os::output_of({.argv = {folder + "/llama-server", "--version"}, .timeout = 1min}, stop));
  return {};
}

}  // namespace

Result<> unpack_llama_release(const std::string& folder, UserPrompter& prompter,
                              const std::stop_token& stop) {
  REIN_TRY(os::remove_all(folder));
  const auto unpacked = unpack(folder, prompter, stop);
  if (unpacked) return {};
  REIN_TRY(os::remove_all(folder));
  return fail("ggml-org's llama-server cannot be used: " + unpacked.error().message);
}

}  // namespace rein::local
