#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/json.hpp"
#include "base/time.hpp"
#include "config/trust.hpp"

namespace rein::config {

constexpr std::string_view manifest_name = "extension.json";

/// How long rein waits for an extension's reply, and whether it proceeds if none arrives.
struct ReplyTimeout {
  Duration timeout{};
  bool passes = false;
};

/// Reads `{timeout_ms, on_timeout}`.
Result<ReplyTimeout> read_reply_timeout(json::View options, Duration usual);

constexpr Duration intercept_timeout = std::chrono::seconds(5);
constexpr Duration transform_timeout = std::chrono::seconds(30);

/// A parsed `extension.json`, and where it was found.
struct Manifest {
  enum class Source { flag, project, user };

  std::string name;
  std::string version;
  std::string description;
  std::string folder;               ///< The canonical path.
  std::vector<std::string> argv;    ///< Empty if the extension has no program.
  std::vector<std::string> skills;  ///< Resolved paths of skill folders and files.
  bool enabled = true;
  Duration hello_timeout = std::chrono::seconds(10);

  /// `intercept` and `transform` are enforced even if the extension's program never starts.
  std::optional<ReplyTimeout> intercept;
  std::optional<ReplyTimeout> transform;

  Source source = Source::user;
  std::string entry;  ///< The folder's path as found, which may be a symlink.
  bool trusted = true;
  bool lapsed = false;  ///< The extension was trusted, but has changed since.
  std::vector<std::string> env;

  [[nodiscard]] std::string path() const { return fmt::format("{}/{}", folder, manifest_name); }
  [[nodiscard]] bool active() const { return enabled && trusted; }
  [[nodiscard]] bool fails_closed() const {
    return (intercept && !intercept->passes) || (transform && !transform->passes);
  }
};
Names names(Manifest::Source);

Result<Manifest> read_manifest(const std::string& folder);

/// Lists the files that trust covers: the manifest, then every file of the extension that could
/// run. Other files are left out, because the extension also keeps its data in its folder.
Result<std::vector<std::string>> code_of(const Manifest& manifest);

/// Returns the project's extension folders in load order. They need not exist.
std::vector<std::string> project_extension_folders(const std::string& cwd);

struct ExtensionSearch {
  Folders folders;
  std::string cwd;
  std::vector<std::string> named;
  bool discover = true;  ///< Also search the project's and the user's extension folders.
  bool trust_project = false;
};

struct FoundExtensions {
  std::vector<Manifest> all;  ///< In load order, including disabled and untrusted extensions.
  std::vector<std::string> warnings;
  std::vector<LapsedTrust> lapsed;  ///< For enabled extensions only.
};

/// If two extensions share a name or a folder name, the earlier one wins unless it is untrusted. A
/// broken extension is an error if it is in `search.named`, and otherwise only a warning.
Result<FoundExtensions> find_extensions(const ExtensionSearch& search);

/// Returns the path of the file that receives an extension's stderr.
std::string extension_log(const Folders& folders, std::string_view name);

}  // namespace rein::config
