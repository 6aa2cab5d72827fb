#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.hpp"

/// The files of a project on this machine, by their names below its root.
namespace rein::remote {

/// A version tells a file's content and whether it runs, or a link's target. Empty means absent.
using Versions = std::map<std::string, std::string>;

std::string version_of(const std::string& path);

/// Every file and link below `folder` of `root`, or below all of it.
Versions versions_in(const std::string& root, const std::string& folder = {});

/// The files, links and folders that git does not ignore, also in nested repositories, and `.git`.
Result<std::vector<std::string>> names_to_send(const std::string& root,
                                               const std::stop_token& stop);

/// Makes `target` what `from` is, following no link.
Result<> copy_to(const std::string& target, const std::string& from, const std::string& version);

/// Runs git in a folder of the user's, in which the agent has chosen no setting.
Result<std::string> git_in(const std::string& folder, std::vector<std::string> arguments,
                           std::string input = {});

/// A repository's refs, and HEAD if that is detached, with their commits.
std::map<std::string, std::string> refs_in(const std::string& git_folder);

/// Keeps a commit reachable as `rein/NAME`, numbered if that is taken. Gives the name.
Result<std::string> keep_commit(const std::string& git_folder, const std::string& name,
                                const std::string& commit);

}  // namespace rein::remote
