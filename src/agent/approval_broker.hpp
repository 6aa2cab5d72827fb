#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include "agent/journal.hpp"

namespace rein::agent {

/// Routes every decision that needs the user. It announces an Ask, any client may answer, and the
/// first answer closes the question for all of them. Thread-safe.
class Broker final : public UserPrompter {
 public:
  explicit Broker(Journal& journal) : journal_(journal) {}

  /// A subagent's broker forwards questions to `parent`, and calls `interrupt` if one is dismissed.
  Broker(Journal& journal, Broker* parent, std::string agent, std::function<void()> interrupt)
      : journal_(journal),
        parent_(parent),
        agent_(std::move(agent)),
        interrupt_(std::move(interrupt)) {}

  /// Counts the clients that can answer. When the last one leaves, open questions close unanswered.
  void attend(command::Attend change);
  [[nodiscard]] bool attended() const override;

  /// Assigns an id and waits for the answer. Returns nullopt if no client can answer, or on a stop.
  std::optional<command::Answer> ask(event::Ask question, const std::stop_token& stop);

  /// Opens a client's own question, which only a human may answer. Does not wait.
  Result<> post(command::Ask question);

  /// Refuses a second answer, a stale one, and one that was not offered.
  Result<> answer(command::Answer given);

  [[nodiscard]] std::vector<event::Ask> open() const;

  /// Closes the open questions. A subagent that was waiting on one ends, so that it cannot mistake
  /// the cancel for permission to decide alone.
  void dismiss_all();

  void tell(Level level, std::string message) override;
  void progress(std::string label, std::uint64_t done, std::uint64_t total) override;
  std::optional<bool> confirm(std::string question, const std::stop_token& stop) override;
  std::optional<Consent> request(std::string question, const std::stop_token& stop) override;

 private:
  struct Resolution {
    std::optional<command::Answer> answer;
    bool dismissed = false;
  };
  struct PendingQuestion {
    event::Ask question;
    Resolution* outcome = nullptr;  ///< Where the asker waits for the result; null if nobody waits.
  };

  Resolution consult(event::Ask question, const std::stop_token& stop);
  Resolution wait_for_answer(event::Ask question, const std::stop_token& stop);

  /// The caller must hold `mutex_`.
  void put(PendingQuestion open);
  void close(const std::string& id, const Resolution& outcome);
  void close_all(const Resolution& outcome);

  Journal& journal_;
  Broker* parent_ = nullptr;
  std::string agent_;
  std::function<void()> interrupt_;
  mutable std::mutex mutex_;
  std::condition_variable_any closed_;
  int people_ = 0;
  int programs_ = 0;
  std::map<std::string, PendingQuestion> open_;
};

}  // namespace rein::agent
