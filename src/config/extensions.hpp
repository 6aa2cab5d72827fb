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

/// How long rein waits for an extension's reply, and what it does without one.
struct ReplyTimeout {
  Duration timeout{};
  bool passes = false;
};

/// Reads `{timeout_ms, on_timeout}`.
Result<ReplyTimeout> read_patience(json::View options, Duration usual);

constexpr Duration intercept_timeout = std::chrono::seconds(5);
constexpr Duration transform_timeout = std::chrono::seconds(30);

/// An `extension.json`, and where it was found.
struct Manifest {
  enum class Source { flag, project, user };

  std::string name;
  std::string version;
  std::string description;
  std::string folder;               ///< Resolved.
  std::vector<std::string> argv;    ///< Empty if it has no program.
  std::vector<std::string> skills;  ///< Resolved folders and files.
  bool enabled = true;
  Duration hello_timeout = std::chrono::seconds(10);

  /// These two bind even if the program never starts.
  std::optional<ReplyTimeout> intercept;
  std::optional<ReplyTimeout> transform;

  Source source = Source::user;
  std::string entry;  ///< The folder as it was found, which may be a link.
  bool trusted = true;
  bool lapsed = false;  ///< It was trusted once, and has changed since.
  std::vector<std::string> env;

  [[nodiscard]] std::string path() const { return fmt::format("{}/{}", folder, manifest_name); }
  [[nodiscard]] bool active() const { return enabled && trusted; }
  [[nodiscard]] bool fails_closed() const {
    return (intercept && !intercept->passes) || (transform && !transform->passes);
  }
};
Names names(Manifest::Source);

Result<Manifest> read_manifest(const std::string& folder);

/// The manifest, and then whatever in its folder could run: that is what trust is given for. The
/// extension keeps its data there too, so other files do not count.
Result<std::vector<std::string>> code_of(const Manifest& manifest);

/// In the order of loading. They need not exist.
std::vector<std::string> project_extension_folders(const std::string& cwd);

struct ExtensionSearch {
  Folders folders;
  std::string cwd;
  std::vector<std::string> named;
  bool discover = true;  ///< Also look in the project's folders and the user's.
  bool trust_project = false;
};

struct FoundExtensions {
  std::vector<Manifest> all;  ///< In the order of loading, with those that are off or not trusted.
  std::vector<std::string> warnings;
  std::vector<LapsedTrust> lapsed;  ///< Of those that are enabled.
};

/// Of two with one name or one folder name the earlier wins, unless it is not trusted. Only a named
/// one's fault is an error.
Result<FoundExtensions> find_extensions(const ExtensionSearch& search);

/// Where an extension's stderr goes.
std::string extension_log(const Folders& folders, std::string_view name);

}  // namespace rein::config
