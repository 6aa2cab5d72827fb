#pragma once

#include <memory>
#include <mutex>

#include "agent/session.hpp"
#include "api/recall.hpp"
#include "config/skills.hpp"
#include "session/project_context.hpp"

namespace rein::session {

config::Skills skills_of(const ProjectContext& context);

/// Lists each skill's name and description for the system prompt. Bodies are loaded on demand.
std::string skills_prompt(std::span<const Skill> skills);

/// The session's search, whose documents and embedding model follow the settings when the trust in
/// the project changes. Thread-safe.
class ReloadableLibrary final : public RecallService {
 public:
  /// `session_path` is empty for a session that must leave nothing on disk.
  explicit ReloadableLibrary(std::string session_path) : session_path_(std::move(session_path)) {}

  /// Ends the background work of the earlier settings, and applies those of `context`. After an
  /// error the search goes by words alone. Call this before the first search.
  Result<> load(const ProjectContext& context);

  [[nodiscard]] bool has(RecallSource source) const override { return current()->has(source); }
  Result<Found> search(RecallSource source, std::string_view query, std::size_t most,
                       const std::stop_token& stop) override {
    return current()->search(source, query, most, stop);
  }

 private:
  [[nodiscard]] std::shared_ptr<RecallService> current() const;

  std::string session_path_;
  mutable std::mutex mutex_;
  std::shared_ptr<RecallService> current_;
};

agent::Knowledge make_knowledge(const ProjectContext& context, std::span<const Skill> skills,
                                std::shared_ptr<RecallService> library);

}  // namespace rein::session
