#pragma once

#include "api/rpc_dispatcher.hpp"
#include "config/extensions.hpp"
#include "policy/extensions/encoded_event.hpp"
#include "policy/extensions/extension_process.hpp"
#include "policy/extensions/session_bridge.hpp"

namespace rein::extensions {

struct ToolOffer {
  ToolSpec spec;
  bool deferred = false;
  bool interactive = false;
};

/// What an extension has said of itself so far.
struct Profile {
  enum class Phase { greeting, registering, ready, gone };
  Phase phase = Phase::greeting;
  bool control = false;
  bool tool_cancel = false;
  bool call_tool = false;
  std::optional<config::ReplyTimeout> transform;
  std::set<std::string, std::less<>> events;
  std::set<std::string, std::less<>> intercepts;
  std::vector<ToolOffer> tools;
  std::vector<Item> commands;

  [[nodiscard]] bool starting() const { return phase < Phase::ready; }
  [[nodiscard]] bool gone() const { return phase == Phase::gone; }
};

/// One running extension: it speaks the protocol of docs/extensions.md over its link. Safe to use
/// from any thread. `extension.cpp` has the handshake and what it registers, `extension_ui.cpp`
/// its slash commands, notes and panels, and `extension_calls.cpp` the calls that it makes.
class Extension {
 public:
  /// It borrows `stage`. Nothing happens before `start`.
  Extension(config::Manifest manifest, const std::string& log_path, SessionBridge& stage);
  void start();

  [[nodiscard]] const config::Manifest& manifest() const { return manifest_; }
  [[nodiscard]] const std::string& name() const { return manifest_.name; }

  /// Never changes; a change makes a new one.
  [[nodiscard]] std::shared_ptr<const Profile> profile() const;

  ExtensionProcess& link() { return link_; }
  os::ChildLog& log() { return log_; }
  SessionBridge& stage() { return bridge_; }

  /// Sends a request and waits for its one reply. An error names the extension.
  Result<json::Value> ask(json::Object frame, Duration timeout, const std::stop_token& stop);
  [[nodiscard]] Error blame(Error error) const;

  /// These two are called inside the session's `announce`: the first for what it has subscribed to,
  /// the second for the responses that wait for an event.
  void hear(EncodedEvent& encoded);
  void see(const Event& event);

  /// A Response follows.
  void invoke(const std::string& command, std::string_view arguments, command::Request request);

  /// One of its own tools is running for as long as the result lives.
  [[nodiscard]] std::shared_ptr<void> tool_runs();

  /// For a `call_tool` from within such a tool: makes the call, and answers.
  void call_within(json::View frame, const ToolContext& context);
  void answer_call(const std::string& id, const Result<std::shared_ptr<const ToolResult>>& outcome);

 private:
  struct Call {
    std::string name;
    std::string token;
    std::stop_source stop;
  };

  // All below is called on the link's thread.
  void receive(std::string_view line);
  Result<> dispatch(json::Value frame);
  void change(const std::function<void(Profile&)>& edit);
  Result<> greet(json::View hello);
  void watch_for_quiet();
  void become_ready();
  Result<> register_tool(json::View frame);
  Result<> register_command(json::View frame);
  Result<> subscribe(json::View frame);
  Result<> command(json::View frame);
  void end(const std::string& why);

  Result<> command_response(json::View frame);
  Result<CommandResult> act_on(json::View response);
  bool conclude(const std::string& id, Result<CommandResult> outcome);
  Result<> notify(json::View frame);
  Result<> clear_notes(json::View frame);
  Result<> submit(json::View frame);
  Result<> submit_slash(json::View frame);
  Result<> open_panel(json::View frame);
  Result<> show_panel(json::View panel);
  Result<> panel_render(json::View frame);
  Result<> panel_close(json::View frame);
  void leave_screen();

  Result<> call_tool(json::View frame);
  Result<> start_call(json::View frame, const Call& call);
  Result<> call_tool_cancel(json::View frame);
  void withdraw_calls();

  const config::Manifest manifest_;
  SessionBridge& bridge_;
  os::ChildLog log_;
  RpcDispatcher control_;
  Clock::time_point last_frame_;
  std::atomic<std::size_t> tools_running_ = 0;

  mutable std::mutex mutex_;
  std::shared_ptr<const Profile> profile_;
  std::map<std::string, command::Request> invoked_;
  std::map<std::string, Call> calls_;

  ExtensionProcess link_;  ///< Last, so that its thread has ended before the rest goes.
};

}  // namespace rein::extensions
