#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace rein::store {

struct Listed {
  std::string id;
  std::string path;
  WallTime updated;
};

/// What a listing shows of a session, read from the start of its file.
struct Glimpse {
  std::string cwd;
  std::string first_prompt;
};

/// The session files under one folder, grouped by project.
class Catalog {
 public:
  explicit Catalog(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string folder_of(std::string_view cwd) const;
  [[nodiscard]] std::string path_for(std::string_view cwd, std::string_view id) const;

  /// Newest first.
  [[nodiscard]] std::vector<Listed> of_project(std::string_view cwd) const;
  [[nodiscard]] std::vector<Listed> all() const;

  /// Any start of an id that only one session has.
  [[nodiscard]] Result<Listed> find(std::string_view id) const;

  [[nodiscard]] Result<Listed> latest(std::string_view cwd) const;

 private:
  std::string folder_;
};

Glimpse glimpse(const std::string& path);

}  // namespace rein::store
