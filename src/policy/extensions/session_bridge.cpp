#include "policy/extensions/session_bridge.hpp"

namespace rein::extensions {

void SessionBridge::enter(const SessionAccess& access) {
  const std::scoped_lock lock(mutex_);
  session_ = access;
  info_ = access.info;
  open_ = true;
}

void SessionBridge::leave() {
  std::unique_lock lock(mutex_);
  open_ = false;
  released_.wait(lock, [&] { return users_ == 0; });
  session_.reset();
  active_.clear();
}

std::shared_ptr<const SessionAccess> SessionBridge::session() {
  const std::scoped_lock lock(mutex_);
  if (!open_) return nullptr;
  ++users_;
  return {&*session_, [this](const SessionAccess*) {
            const std::scoped_lock later(mutex_);
            if (--users_ == 0) released_.notify_all();
          }};
}

void SessionBridge::announce(Event event) {
  if (const auto now = session()) now->announce(std::move(event));
}

Result<> SessionBridge::send(Command command) {
  if (const auto now = session()) return now->port->send(std::move(command));
  return fail("the session has ended");
}

SessionInfo SessionBridge::info() const {
  const std::scoped_lock lock(mutex_);
  return info_;
}

ModelChoice SessionBridge::model() const {
  const std::scoped_lock lock(mutex_);
  return model_;
}

void SessionBridge::set_model(ModelChoice model) {
  const std::scoped_lock lock(mutex_);
  model_ = std::move(model);
}

void SessionBridge::activate(const std::vector<std::string>& tools) {
  std::unique_lock lock(mutex_);
  const std::size_t before = active_.size();
  active_.insert(tools.begin(), tools.end());
  if (active_.size() == before) return;
  lock.unlock();
  changed();
}

bool SessionBridge::is_active(const std::string& tool) const {
  const std::scoped_lock lock(mutex_);
  return active_.contains(tool);
}

void SessionBridge::with_panel(const std::function<void(std::optional<event::Panel>&)>& change) {
  const std::scoped_lock lock(panel_mutex_);
  std::optional<event::Panel> before = panel_;
  change(panel_);
  if (panel_ == before) return;
  if (!panel_) before->open = false;
  announce(panel_ ? *panel_ : *before);
}

}  // namespace rein::extensions
