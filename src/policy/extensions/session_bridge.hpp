#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "api/interceptor.hpp"

namespace rein::extensions {

/// The state that all extensions share: the current session, and what they show in it. Extensions
/// outlive each session, so they reach it only through this class. Thread-safe.
class SessionBridge {
 public:
  /// A `headless` session has no user input. `changed` is called when the contributions may have
  /// changed.
  SessionBridge(bool headless, std::function<void()> changed)
      : headless_(headless), changed_(std::move(changed)) {}

  void enter(const SessionAccess& access);

  /// Waits until nothing uses the session.
  void leave();

  /// Null between sessions. `leave` blocks while the pointer is held, so release it soon.
  std::shared_ptr<const SessionAccess> session();

  void announce(Event event);
  void warn(std::string message) { announce(event::Notice{Level::warn, std::move(message)}); }
  Result<> send(Command command);

  [[nodiscard]] bool headless() const { return headless_; }
  [[nodiscard]] SessionInfo info() const;
  [[nodiscard]] ModelChoice model() const;
  void set_model(ModelChoice model);

  void changed() const { changed_(); }

  /// Activates deferred tools.
  void activate(const std::vector<std::string>& tools);
  [[nodiscard]] bool is_active(const std::string& tool) const;

  /// Applies `change` to the open panel, if any, and announces the result.
  void with_panel(const std::function<void(std::optional<event::Panel>&)>& change);

 private:
  const bool headless_;
  const std::function<void()> changed_;

  mutable std::mutex mutex_;
  std::condition_variable released_;
  std::optional<SessionAccess> session_;
  bool open_ = false;
  std::size_t users_ = 0;
  SessionInfo info_;
  ModelChoice model_;
  std::set<std::string> active_;

  std::mutex panel_mutex_;
  std::optional<event::Panel> panel_;
};

}  // namespace rein::extensions
