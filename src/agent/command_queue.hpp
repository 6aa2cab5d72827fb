#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "agent/journal.hpp"

namespace rein::agent {

/// The commands that wait for the session's thread, in order. Thread-safe.
class CommandQueue {
 public:
  using Work = std::variant<command::Prompt, command::Request, command::Compact, command::Clear>;

  /// A job keeps the stop token from when it was queued, so a cancel also reaches waiting jobs.
  struct QueuedWork {
    Work work;
    std::stop_token stop;
    bool between_steps = false;  ///< A request that need not wait for the run to end.
    bool queued = false;         ///< A prompt that arrived while another was running or waiting.
  };

  explicit CommandQueue(Journal& journal) : journal_(journal) {}

  Result<> push(Work work, bool between_steps = false);

  /// Announces a command's response and queues the prompt that the command starts, in one step, so
  /// that a client which closes the queue on that response does not lose the prompt.
  void push_after(event::Response response, command::Prompt prompt);

  /// Removes the newest waiting prompt.
  Result<> withdraw(const command::Withdraw& wanted);

  void cancel();

  /// Cancels one job. If it is waiting, it keeps its place and ends when it reaches the front.
  void cancel_only(std::string_view command_id);

  void close();

  /// Closes the queue once it is empty.
  void close_when_idle();

  /// Waits for a job. Returns nullopt once the queue is closed and empty.
  std::optional<QueuedWork> pop();

  /// Takes the oldest job that need not wait for the run to end: a steering prompt, or a request
  /// that does not move the conversation.
  std::optional<QueuedWork> pop_between_steps();

  /// Takes the first job if it is a LoadHistory request.
  std::optional<QueuedWork> pop_replay();

  /// Announces the RunEnd under the lock, so a prompt that is not marked as queued owns the next
  /// RunEnd.
  void prompt_ended(event::RunEnd end);
  [[nodiscard]] bool has_prompt();
  [[nodiscard]] bool is_closed();
  [[nodiscard]] std::stop_token token();

 private:
  void add(Work work, bool between_steps);
  QueuedWork take(const std::deque<QueuedWork>::iterator& job);

  Journal& journal_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<QueuedWork> jobs_;
  std::stop_source stop_;
  std::stop_source current_stop_;  ///< For the job that `pop` returned last.
  std::string current_id_;
  std::size_t open_prompts_ = 0;
  bool closing_ = false;
  bool closed_ = false;
};

}  // namespace rein::agent
