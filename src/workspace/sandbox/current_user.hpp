#pragma once

#include <atomic>

#include "api/user_prompter.hpp"
#include "base/wait_clock.hpp"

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
    return ask(&UserPrompter::confirm, std::move(question), stop);
  }
  std::optional<Consent> request(std::string question, const std::stop_token& stop) override {
    return ask(&UserPrompter::request, std::move(question), stop);
  }
  [[nodiscard]] bool attended() const override {
    const UserPrompter* user = user_;
    return user != nullptr && user->attended();
  }

  /// How long questions have been open so far.
  [[nodiscard]] Duration time_in_questions() const { return questions_.total(); }

 private:
  template <class Answer>
  Answer ask(Answer (UserPrompter::*how)(std::string, const std::stop_token&), std::string question,
             const std::stop_token& stop) {
    UserPrompter* user = user_;
    if (user == nullptr) return std::nullopt;
    return questions_.measure([&] { return (user->*how)(std::move(question), stop); });
  }

  WaitClock questions_;
  std::atomic<UserPrompter*> user_ = nullptr;
};

}  // namespace rein::sandbox
