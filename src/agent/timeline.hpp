#pragma once

#include <mutex>
#include <thread>

#include "agent/broker.hpp"
#include "agent/turns.hpp"

namespace rein::agent {

/// Moves a session between its turns, files and conversation together. Nothing is deleted: the
/// next entry only gets another parent. Called on the session's thread.
class Timeline {
 public:
  /// Without `checkpoints` only the conversation moves.
  Timeline(Journal& journal, Broker& broker, std::unique_ptr<Checkpoints> checkpoints,
           Checkpoints::Hidden hidden)
      : journal_(journal),
        broker_(broker),
        checkpoints_(std::move(checkpoints)),
        hidden_(std::move(hidden)) {}

  /// With `ahead` the files are read in the background now, so that the snapshot finds little to
  /// do.
  void begin_turn(bool ahead);

  /// So that it is a task again when it is sent anew.
  void note_task(std::string prompt) { tasks_.insert(std::move(prompt)); }

  /// Takes the turn's first snapshot, unless it has one. A turn that changes nothing takes none,
  /// and neither does a call between turns.
  Result<> before_change(const std::stop_token& stop);
  Result<> end_turn();

  /// Around a wait for a person, on any thread. What changes meanwhile is the person's, and no part
  /// of the turn; but if `work_goes_on` it may be either's, and undoing it takes a yes.
  void begin_wait(bool work_goes_on);
  void end_wait();

  /// Each says what it did. `undo` also gives the prompt back.
  Result<event::Response> undo(const std::stop_token& stop);
  Result<event::Response> redo(const std::stop_token& stop);
  Result<event::Response> go_to(std::string_view turn, const std::stop_token& stop);

  /// From before this conversation's first change to now.
  Result<std::string> diff(const std::stop_token& stop);

 private:
  struct Return {
    std::uint64_t head = 0;
    Route route;
  };

  /// Who changes the files.
  enum class Hands { agent, person, both };

  /// These need the mutex.
  std::string snapshot(const std::stop_token& stop);
  Result<> open_stretch(std::string snapshot);
  Result<> cut(Hands next);
  void hand_over(Hands next);

  Result<std::string> move(std::uint64_t target, Route route, Route* back,
                           const std::stop_token& stop);

  Journal& journal_;
  Broker& broker_;
  std::unique_ptr<Checkpoints> checkpoints_;
  Checkpoints::Hidden hidden_;

  /// A turn is cut into stretches, each with one kind of hands.
  std::mutex mutex_;
  std::optional<std::string> before_;  ///< This stretch's snapshot; empty if one has failed.
  Hands hands_ = Hands::agent;
  int waits_ = 0;
  bool in_turn_ = false;

  std::vector<Return> returns_;
  std::set<std::string, std::less<>> tasks_;
  std::string last_failure_;
  std::jthread ahead_;
};

}  // namespace rein::agent
