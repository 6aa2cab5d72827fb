#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "frontends/acp/acp_server.hpp"
#include "frontends/acp/permission_requests.hpp"
#include "frontends/acp/session_menus.hpp"

namespace rein::acp {

/// One open ACP session. The thread that reads from the editor calls and destroys it, and its own
/// thread follows the events. Each function that succeeds ensures that request `id` gets a
/// response.
class AcpSession {
 public:
  AcpSession(EditorSession opened, EditorConnection& editor);
  AcpSession(const AcpSession&) = delete;
  AcpSession& operator=(const AcpSession&) = delete;
  ~AcpSession() { begin_end(); }

  enum class Greeting { bare, with_id, with_history };
  Result<> greet(const json::Value& id, Greeting greeting);

  Result<> prompt(const json::Value& id, json::View params);
  Result<> set_mode(const json::Value& id, json::View params);
  Result<> set_option(const json::Value& id, json::View params);
  [[nodiscard]] bool busy() const { return session_.overview().state.busy; }
  void cancel();
  void begin_end();

 private:
  /// An editor request that waits for a command to end.
  struct Waiting {
    enum class For { prompt, history, model };
    For what = For::prompt;
    json::Value id;
    std::string model;  ///< The key that the editor has picked.
    bool cancelled = false;
  };

  Result<> begin(Waiting waiting, Command command);
  Result<> change_mode(std::string_view name);
  json::Object menus();

  // These run on the session object's own threads.
  void follow(bool is_new);
  bool await_prompt(Duration wait, const std::stop_token& stop);
  std::optional<Waiting> take(const std::string& command_id);
  void finish(const Waiting& waiting, const Result<std::string_view>& reason);
  void show_prompt(const std::string& text, const std::string& by);
  void end_run(const event::RunEnd& end);
  void end_request(const event::Response& response);
  void show_state(const event::State& state);
  void show_commands();
  void show_options();
  void find_models(const std::stop_token& stop);

  EditorSession opened_;
  SessionPort& session_ = *opened_.session;
  EditorConnection& editor_;
  UpdateSender update_sender_;
  PermissionRequests questions_{editor_, session_, update_sender_};
  std::shared_ptr<EventQueue> events_;
  std::size_t step_ = 0;
  bool reply_was_cut_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool models_found_ = false;
  bool models_late_ = false;  ///< The first response could not wait for them.
  bool greeted_ = false;
  bool prompted_ = false;  ///< A prompt shows that the editor has registered the session.
  SessionMenus choices_;
  std::map<std::string, Waiting> waiting_;  ///< By `command_id`.

  std::jthread finder_;
  std::jthread follower_;
  std::jthread repeater_;
};

}  // namespace rein::acp
