#pragma once

#include <memory>
#include <optional>

#include "api/interceptor.hpp"

namespace rein {

/// What other programs add to a session. They may outlive it, and its sub-agents use them too. As
/// it stands, this class is no extension at all. Safe to use from any thread.
class Extensions {
 public:
  virtual ~Extensions() = default;

  /// These three are for the session that is no sub-agent: before its first event, after that, and
  /// after its last. From then on nothing uses `access`.
  virtual void join(const SessionAccess& /*access*/) {}
  virtual void start() {}
  virtual void leave() {}

  /// Never changes; a change makes a new one.
  struct Roster {
    std::vector<std::shared_ptr<Tool>> tools;
    std::vector<std::shared_ptr<Interceptor>> guards;
    std::size_t reloads = 0;
  };

  /// Waits for those that are starting. After a stop it may lack some, so nothing may run.
  virtual std::shared_ptr<const Roster> roster(const std::stop_token& /*stop*/) { return none_; }
  [[nodiscard]] virtual bool starting() const { return false; }

  /// The system prompt to use in the place of `system`.
  virtual std::string adapt(std::string system, const ModelInfo& /*model*/,
                            const std::string& /*agent_id*/, const std::stop_token& /*stop*/) {
    return system;
  }

  /// Puts them between rein and a model.
  virtual std::unique_ptr<Provider> before(std::unique_ptr<Provider> model) { return model; }

  /// Fails if the model must not be asked.
  virtual Result<> allow_turn(std::size_t /*step*/, const std::string& /*agent_id*/,
                              const std::stop_token& /*stop*/) {
    return {};
  }

  /// Whether `shown` may change a reply, which must then not be shown live.
  [[nodiscard]] virtual bool edits_replies() const { return false; }

  /// What people see of a reply.
  virtual std::string shown(std::string reply, const std::stop_token& /*stop*/) { return reply; }

  /// Starts the slash command in the request's text. Unless that fails, a Response follows.
  virtual Result<> invoke(const command::Request& /*request*/) {
    return fail("there is no such command", {}, Cause::missing);
  }

  virtual Result<> press(const command::PanelKey& /*key*/) { return fail("no panel is open"); }

  /// Ends them all, and starts those that there are now. Says what came of that.
  virtual Result<std::string> reload(const std::stop_token& /*stop*/) {
    return fail("extensions are off");
  }

 private:
  std::shared_ptr<const Roster> none_ = std::make_shared<const Roster>();
};

/// For what adds to other extensions: all that it does not override is theirs.
class MoreExtensions : public Extensions {
 public:
  explicit MoreExtensions(std::shared_ptr<Extensions> others) : others_(std::move(others)) {}

  void join(const SessionAccess& access) override { others_->join(access); }
  void start() override { others_->start(); }
  void leave() override { others_->leave(); }
  std::shared_ptr<const Roster> roster(const std::stop_token& stop) override {
    return others_->roster(stop);
  }
  [[nodiscard]] bool starting() const override { return others_->starting(); }
  std::string adapt(std::string system, const ModelInfo& model, const std::string& agent_id,
                    const std::stop_token& stop) override {
    return others_->adapt(std::move(system), model, agent_id, stop);
  }
  std::unique_ptr<Provider> before(std::unique_ptr<Provider> model) override {
    return others_->before(std::move(model));
  }
  Result<> allow_turn(std::size_t step, const std::string& agent_id,
                      const std::stop_token& stop) override {
    return others_->allow_turn(step, agent_id, stop);
  }
  [[nodiscard]] bool edits_replies() const override { return others_->edits_replies(); }
  std::string shown(std::string reply, const std::stop_token& stop) override {
    return others_->shown(std::move(reply), stop);
  }
  Result<> invoke(const command::Request& request) override { return others_->invoke(request); }
  Result<> press(const command::PanelKey& key) override { return others_->press(key); }
  Result<std::string> reload(const std::stop_token& stop) override { return others_->reload(stop); }

 protected:
  const std::shared_ptr<Extensions> others_;
};

}  // namespace rein
