#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace rein::storage {

struct ListedSession {
  std::string id;
  std::string path;
  WallTime updated;
};

/// What a listing shows of a session, read from the start of its file.
struct SessionPreview {
  std::string cwd;
  std::string first_prompt;
};

/// The session files under one folder, grouped by project.
class SessionCatalog {
 public:
  explicit SessionCatalog(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string folder_of(std::string_view cwd) const;
  [[nodiscard]] std::string path_for(std::string_view cwd, std::string_view id) const;

  /// Newest first.
  [[nodiscard]] std::vector<ListedSession> of_project(std::string_view cwd) const;
  [[nodiscard]] std::vector<ListedSession> all() const;

  /// Finds a session by a unique prefix of its id.
  [[nodiscard]] Result<ListedSession> find(std::string_view id) const;

  [[nodiscard]] Result<ListedSession> latest(std::string_view cwd) const;

 private:
  std::string folder_;
};

SessionPreview preview_session(const std::string& path);

}  // namespace rein::storage
