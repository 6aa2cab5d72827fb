#pragma once

#include <atomic>

#include "api/user_prompter.hpp"

namespace rein::sandbox {

/// Passes notices and questions to whoever uses a workspace now, which may be nobody. Thread-safe.
class CurrentUser final : public UserPrompter {
 public:
  void set(UserPrompter* user) { user_ = user; }

  void tell(Level level, std::string message) override {
    if (UserPrompter* user = user_) user->tell(level, std::move(message));
  }
  void progress(std::string label, std::uint64_t done, std::uint64_t total) override {
    if (UserPrompter* user = user_) user->progress(std::move(label), done, total);
  }
  std::optional<bool> confirm(std::string question, const std::stop_token& stop) override {
    UserPrompter* user = user_;
    return user != nullptr ? user->confirm(std::move(question), stop) : std::nullopt;
  }
  std::optional<Consent> request(std::string question, const std::stop_token& stop) override {
    UserPrompter* user = user_;
    return user != nullptr ? user->request(std::move(question), stop) : std::nullopt;
  }
  [[nodiscard]] bool attended() const override {
    const UserPrompter* user = user_;
    return user != nullptr && user->attended();
  }

 private:
  std::atomic<UserPrompter*> user_ = nullptr;
};

}  // namespace rein::sandbox
