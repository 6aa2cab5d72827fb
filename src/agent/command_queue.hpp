#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "agent/journal.hpp"

namespace rein::agent {

/// The commands that wait for the session's thread, in order. Safe to use from any thread.
class CommandQueue {
 public:
  using Work = std::variant<command::Prompt, command::Request, command::Compact, command::Clear>;

  /// Work keeps the token from when it was sent, so a cancel also reaches what has not started yet.
  struct Job {
    Work work;
    std::stop_token stop;
    bool between_steps = false;  ///< A request that need not wait for the run to end.
    bool queued = false;         ///< A prompt that came while another was open.
  };

  explicit CommandQueue(Journal& journal) : journal_(journal) {}

  Result<> push(Work work, bool between_steps = false);

  /// Announces a command's response and queues the prompt that the command starts, in one step, so
  /// that a client which closes the queue on that response does not lose the prompt.
  void push_after(event::Response response, command::Prompt prompt);

  /// Takes back the newest prompt that waits.
  Result<> withdraw(const command::Withdraw& wanted);

  void cancel();

  /// Leaves all other jobs alone. One that waits keeps its place, and ends when its turn comes.
  void cancel_only(std::string_view command_id);

  void close();

  /// It closes once no job is left.
  void close_when_idle();

  /// Waits for a job. Gives nothing once the inbox is closed and empty.
  std::optional<Job> pop();

  /// The oldest job that need not wait for the run to end: a prompt that steers, or a request that
  /// leaves the conversation where it is.
  std::optional<Job> pop_between_steps();

  /// The first job, if it asks for the messages.
  std::optional<Job> pop_replay();

  /// Announces it, so that no prompt comes between: one that is not queued has the next RunEnd.
  void prompt_ended(event::RunEnd end);
  [[nodiscard]] bool has_prompt();
  [[nodiscard]] bool is_closed();
  [[nodiscard]] std::stop_token token();

 private:
  void add(Work work, bool between_steps);
  Job take(const std::deque<Job>::iterator& job);

  Journal& journal_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::stop_source stop_;
  std::stop_source current_stop_;  ///< Of the job that `pop` gave last.
  std::string current_id_;
  std::size_t open_prompts_ = 0;
  bool closing_ = false;
  bool closed_ = false;
};

}  // namespace rein::agent
