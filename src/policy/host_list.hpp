#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/net/url.hpp"
#include "policy/grants.hpp"

namespace rein::policy {

/// Whether an entry of `sandbox.network` covers a host and a port.
bool covers(std::string_view entry, const std::string& host, int port);

/// The hosts that commands and the fetch tool may reach without a question. Thread-safe.
struct HostList {
  std::vector<std::string> listed;  ///< `sandbox.network`.
  std::vector<std::string> denied;  ///< The patterns of the `deny` rules for `fetch`.
  std::shared_ptr<Grants> grants;   ///< Null if the user may not add hosts.

  enum class Access { allowed, denied, unknown };
  [[nodiscard]] Access access(const net::Url& to) const;

  /// Whether `to` is listed or granted by its exact name.
  [[nodiscard]] bool names(const net::Url& to) const;
};

/// The entries that one answer about `to` covers: all of a package registry's hosts, or else its
/// own. The entry has the port unless that is a web server's on another machine.
std::vector<std::string> entries_for(const net::Url& to);

/// The grants for those entries.
std::vector<std::string> grants_for(const net::Url& to);

}  // namespace rein::policy
