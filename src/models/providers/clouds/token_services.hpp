#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "base/net/http.hpp"
#include "models/providers/credentials.hpp"

/// What the three clouds' sources of credentials share.
namespace rein::providers {

/// Returns the trimmed value of the first of the space-separated variables that is set.
std::string first_variable(std::string_view names);

/// Returns the path in `variable`, or else `usual`. Refuses a relative path: the sandbox does not
/// hide that, and the agent could put a file of its own there.
Result<std::string> credential_path(std::string_view variable, std::string usual = {});

/// Returns a small file's text, however it was saved.
Result<std::string> read_credential_file(const std::string& path);

using IniSection = std::map<std::string, std::string, std::less<>>;

/// Returns the values of the sections with one of these names. It is empty if there is no file.
Result<IniSection> read_ini_section(const std::string& path, const std::vector<std::string>& names);

/// Whether this field of the machine's firmware data contains `text`. Only a cloud's own machines
/// have its metadata service, and elsewhere anybody on the network could answer in its place.
bool firmware_says(std::string_view field, std::string_view text);

using FormFields = std::vector<std::pair<std::string_view, std::string_view>>;

/// Posts a form that holds a secret, and returns the answer's body.
Result<std::string> post_form(const std::string& address, const FormFields& fields,
                              const std::stop_token& stop);

/// Asks a service of this machine or container, through no proxy, and returns the answer's body.
Result<std::string> ask_metadata(const std::string& address, std::vector<std::string> headers,
                                 const std::stop_token& stop, std::string_view method = {});

/// Reads an OAuth 2 token response.
Result<Credential> oauth_token(std::string_view body);

/// Reads a time such as `2026-01-31T09:30:00Z`.
std::optional<WallTime> parse_expiry(std::string text);

}  // namespace rein::providers
