#pragma once

#include "api/rpc_dispatcher.hpp"
#include "config/extension_manifest.hpp"
#include "policy/extensions/encoded_event.hpp"
#include "policy/extensions/extension_process.hpp"
#include "policy/extensions/session_bridge.hpp"

/// Extensions are programs on the host that exchange JSON lines with rein. ExtensionProcess carries
/// the lines, Extension speaks the protocol, and adapters.hpp presents each extension to a session
/// as tools, a guard and a provider wrapper.
namespace rein::extensions {

struct ToolOffer {
  ToolSpec spec;
  bool deferred = false;
  bool interactive = false;
};

struct ModelOffer {
  std::string name;
  std::size_t window = 0;
  bool tools = true;
  bool vision = false;
};

/// What an extension has declared and registered so far.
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
  std::vector<ModelOffer> models;  ///< Kept when it is gone, so that an error can name it.

  [[nodiscard]] bool starting() const { return phase < Phase::ready; }
  [[nodiscard]] bool gone() const { return phase == Phase::gone; }
};

/// One running extension, which speaks the protocol of docs/extensions.md. Thread-safe.
/// `extension.cpp` has the handshake and registration, `extension_ui.cpp` has slash commands, notes
/// and panels, and `extension_calls.cpp` has the tool calls that the extension makes.
class Extension {
 public:
  /// Borrows `bridge`. Nothing happens before `start`.
  Extension(config::Manifest manifest, const std::string& log_path, SessionBridge& bridge);
  void start();

  [[nodiscard]] const config::Manifest& manifest() const { return manifest_; }
  [[nodiscard]] const std::string& name() const { return manifest_.name; }

  /// Returns an immutable snapshot.
  [[nodiscard]] std::shared_ptr<const Profile> profile() const;

  ExtensionProcess& process() { return process_; }
  os::ChildLog& log() { return log_; }
  SessionBridge& bridge() { return bridge_; }

  /// Sends a request and waits for its one reply. An error names the extension.
  Result<json::Value> ask(json::Object frame, Duration timeout, const std::stop_token& stop);
  [[nodiscard]] Error blame(Error error) const;

  /// Both are called while the session publishes an event. `hear` forwards the events that the
  /// extension subscribed to, and `see` sends the responses that were waiting for an event.
  void hear(EncodedEvent& encoded);
  void see(const Event& event);

  /// Runs one of the extension's slash commands. A Response event follows.
  void invoke(const std::string& command, std::string_view arguments, command::Request request);

  /// Marks one of the extension's tools as running for as long as the result lives.
  [[nodiscard]] std::shared_ptr<void> tool_runs();

  /// Makes the call for a `call_tool` frame that came from within such a tool, and answers it.
  void call_within(json::View frame, const ToolContext& context);
  void answer_call(const std::string& id, const Result<std::shared_ptr<const ToolResult>>& outcome);

 private:
  struct StartedCall {
    std::string name;
    std::string token;
    std::stop_source stop;
  };

  // The functions below are called on the ExtensionProcess's thread.
  void receive(std::string_view line);
  Result<> dispatch(json::Value frame);
  void change(const std::function<void(Profile&)>& edit);
  Result<> greet(json::View hello);
  void watch_for_quiet();
  void become_ready();
  Result<> register_tool(json::View frame);
  Result<> register_command(json::View frame);
  Result<> register_model(json::View frame);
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
  Result<> start_call(json::View frame, const StartedCall& call);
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
  std::map<std::string, StartedCall> calls_;

  ExtensionProcess process_;  ///< Declared last, so that its thread ends first.
};

}  // namespace rein::extensions
