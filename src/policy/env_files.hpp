#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace rein::policy {

struct EnvSearch {
  std::size_t most_folders = 0;
  bool with_hidden_folders = true;
  std::vector<std::string> skipped;  ///< Folders to skip.
  std::stop_token stop;
};

/// Finds `.env` and similar files below the local folder `top`, breadth first.
std::vector<std::string> find_env_files(const std::string& top, const EnvSearch& search);

}  // namespace rein::policy
