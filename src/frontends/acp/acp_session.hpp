#pragma once

#include <thread>

#include "frontends/acp/acp_server.hpp"
#include "frontends/acp/permission_requests.hpp"
#include "frontends/acp/session_menus.hpp"

namespace rein::acp {

/// One open session. The thread that reads the editor calls it, and destroys it; a thread of its
/// own follows the events. Unless a function fails, it sees to the response to `id`.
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
  /// A request of the editor's that waits for an event.
  struct Waiting {
    enum class For { run, compaction, command, history, model };
    For what = For::run;
    json::Value id;
    std::string token;
    command::Prompt typed;  ///< Sent as it is, if it turns out to be no command.
    bool cancelled = false;
  };

  Result<> begin(Waiting::For what, const json::Value& id, Command command,
                 command::Prompt typed = {});
  Result<> change_mode(std::string_view name);
  json::Object menus();

  // These are called on its own thread.
  void follow();
  std::optional<Waiting> take(Waiting::For what, const std::string& token = {});
  void finish(const Waiting& waiting, const Result<std::string_view>& reason);
  void begin_run(const std::string& text, const std::string& by);
  void end_run(const event::RunEnd& end);
  void end_request(const event::Response& response);
  void end_command(Waiting waiting, const event::Response& response);
  void show_state(const event::State& state);
  void show_commands();
  void find_models(const std::stop_token& stop);

  EditorSession opened_;
  SessionPort& session_ = *opened_.session;
  EditorConnection& editor_;
  UpdateSender update_sender_;
  PermissionRequests questions_{editor_, session_, update_sender_};
  bool running_ = false;
  bool foreign_ = false;  ///< The run is of another client's prompt.
  std::size_t step_ = 0;

  std::mutex mutex_;
  SessionMenus choices_;
  std::vector<Item> other_commands_;
  std::deque<Waiting> waiting_;

  std::jthread finder_;
  std::jthread follower_;
};

}  // namespace rein::acp
