#pragma once

#include <map>
#include <string>
#include <vector>

#include "remote/connection.hpp"

namespace rein::remote {

/// Copies the project to a machine that cannot mount it, and brings the changes home. Ignored and
/// hidden files do not go; nothing protected comes back; and what the user changed meanwhile stays.
class Mirror {
 public:
  /// It borrows `options`.
  explicit Mirror(const sandbox::Options& options) : options_(options) {}

  Result<> push(Connection& far, const std::stop_token& stop);

  /// Gives what the user has to be told.
  Result<std::vector<std::string>> pull(Connection& far);

  /// Of a path relative to the project.
  [[nodiscard]] Reach reach(const std::string& name) const;

 private:
  using Versions = std::map<std::string, std::string>;

  [[nodiscard]] std::string home(const std::string& name) const {
    return options_.wishes.root + "/" + name;
  }
  [[nodiscard]] bool is_writable(const std::string& name) const;
  Result<std::string> bring(const std::string& name, const std::string& from,
                            const std::string& version);

  const sandbox::Options& options_;
  sandbox::Layout layout_;
  Versions agreed_;  ///< Each file as the far side had it at the last exchange.
};

}  // namespace rein::remote
