#include "frontends/terminal/link_targets.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "api/workspace.hpp"
#include "base/net/url.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::terminal {
namespace {

/// With the host's name, a terminal at the far end of an SSH session knows that the file is remote.
std::string file_address(const std::string& path) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("file://{}{}", host.data(), replace_all(net::escape(path), "%2F", "/"));
}

std::string file_target(std::string_view name, const std::string& root) {
  const std::string spelled =
      (std::filesystem::path(root) / os::expand_home(name)).lexically_normal();
  struct stat status{};
  // Do not even look outside the project, where a network mount could block the interface.
  if (!is_within(spelled, root) || lstat(spelled.c_str(), &status) != 0) return {};
  const std::string path = os::resolve(spelled, root).value_or("");
  if (path.empty() || !is_within(path, root) || stat(path.c_str(), &status) != 0) return {};
  const bool could_run = (status.st_mode & 0111) != 0 ||
                         is_among(lower(path.substr(path.rfind('.') + 1)),
                                  "desktop jar appimage exe msi bat lnk deb rpm flatpakref");
  return S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !could_run) ? file_address(path)
                                                                            : "";
}

}  // namespace

bool wants_hyperlinks() {
  const std::string forced = os::env("FORCE_HYPERLINK");
  return forced.empty() ? os::env("TERM") != "linux" : forced != "0";
}

std::string link_target(std::string_view word, const std::string& root) {
  if (word.starts_with("http://") || word.starts_with("https://")) {
    // In https://example.com@evil.test the text names another host than the link does.
    const auto url = net::Url::parse(word.substr(0, word.find('#')));
    return url && url->credentials.empty() ? std::string(word) : "";
  }
  const std::string_view name = word.substr(0, word.find(':'));  // Without a line number.
  if (name.empty()) return {};
  const std::string target = file_target(name, root);
  return target.empty() && name.starts_with('@') ? file_target(name.substr(1), root) : target;
}

}  // namespace rein::terminal
