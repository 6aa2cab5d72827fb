#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"

/// The files of a project on this machine, by their paths relative to its root.
namespace rein::remote {

/// A version identifies a file's content and executable bit, or a link's target. Empty means
/// absent.
using Versions = std::map<std::string, std::string>;

std::string version_of(const std::string& path);

/// Returns the version of every file and link in `folder`, which is relative to `root`.
Versions versions_in(const std::string& root, const std::string& folder = {});

/// The files, links and folders that git does not ignore, also in nested repositories, and `.git`.
Result<std::vector<std::string>> names_to_send(const std::string& root,
                                               const std::stop_token& stop);

/// Copies `from` to `target` without following links.
Result<> copy_to(const std::string& target, const std::string& from, const std::string& version);

/// Runs git in one of the user's folders, whose configuration the agent cannot have changed.
Result<std::string> git_in(const std::string& folder, std::vector<std::string> arguments,
                           std::string input = {});

/// A repository's refs, and HEAD if that is detached, with their commits.
std::map<std::string, std::string> refs_in(const std::string& git_folder);

/// Keeps a commit reachable as `rein/NAME`, with a number added if that is taken. Returns the name.
Result<std::string> keep_commit(const std::string& git_folder, const std::string& name,
                                const std::string& commit);

}  // namespace rein::remote
