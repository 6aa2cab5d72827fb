#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "api/commands.hpp"
#include "api/events.hpp"

/// The `api` folder holds what the layers share: messages, commands, events, and the interfaces
/// between them. Start here: a `SessionPort` takes commands and emits events.
namespace rein {

/// One client's events. The session never waits for it: when the client falls behind, deltas merge
/// and live output is dropped, since the reply or the result that follows holds what matters.
class EventQueue {
 public:
  void push(const Numbered& next);

  /// Waits for an event. Returns nullopt after SessionEnd.
  std::optional<Numbered> pop();

  /// For a client that waits on something else too: `wake` is called, on any thread, when the queue
  /// stops being empty, and `drain` takes all that is there.
  void on_arrival(std::function<void()> wake);
  std::deque<Numbered> drain();

  /// Stops queueing events, for a client that leaves while the session continues.
  void abandon();

 private:
  bool absorb(const Event& event);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Numbered> waiting_;
  std::function<void()> wake_;
  bool ended_ = false;
};

/// The error for a command that comes too late. A client may resume the session, and send it again.
constexpr const char* session_has_ended = "the session has ended";

struct AgentSummary {
  std::string id;
  std::string state;  ///< `waiting`, `running`, or the status with which it last ended.
  std::string task;
};

/// A snapshot of a session's state.
struct Overview {
  event::State state;
  bool prompt_open = false;  ///< A prompt is running or waiting.
  std::uint64_t sequence = 0;
  History history;
  Usage usage;  ///< Since this process started, including subagents.
  std::size_t requests = 0;
  std::vector<ToolSpec> tools;
  std::vector<event::Ask> asks;
  std::vector<AgentSummary> agents;
};

struct Replay {
  std::vector<Numbered> events;
  bool complete = true;  ///< False if some of the requested events are no longer kept.
};

/// A session as its clients see it: commands in, events out. Thread-safe.
class SessionPort {
 public:
  virtual ~SessionPort() = default;

  [[nodiscard]] virtual const SessionInfo& info() const = 0;

  /// `can_answer` promises that a user will see each Ask. The session starts with its first client.
  virtual std::shared_ptr<EventQueue> attach(bool can_answer) = 0;

  /// Subscribes to later events, for a client that neither answers nor starts the session.
  virtual std::shared_ptr<EventQueue> observe() { return attach(false); }

  /// Never waits for the work that the command starts. `overview` and `replay` do not wait either.
  virtual Result<> send(Command command) = 0;

  virtual Overview overview() = 0;
  virtual Replay replay(std::uint64_t after) = 0;

  /// The slash commands that the session serves now.
  virtual std::vector<CommandInfo> commands() = 0;
};

}  // namespace rein
