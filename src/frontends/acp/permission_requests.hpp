#pragma once

#include "api/session_port.hpp"
#include "frontends/acp/update_sender.hpp"

namespace rein::acp {

/// Sends a session's questions to the editor, and the editor's answers to the session. Use it on
/// the thread that sends updates. The session must not be destroyed while a response is being
/// handled.
class PermissionRequests {
 public:
  PermissionRequests(EditorConnection& editor, SessionPort& session, UpdateSender& update_sender)
      : editor_(editor), session_(session), update_sender_(update_sender) {}

  void put(const event::Ask& ask);

  /// Withdraws the request for a question that has been answered, by the editor or by another
  /// client.
  void close(const command::Answer& answer);

 private:
  std::uint64_t as_permission(const event::Ask& ask);
  std::uint64_t as_form(const event::Ask& ask);

  EditorConnection& editor_;
  SessionPort& session_;
  UpdateSender& update_sender_;
  std::map<std::string, std::uint64_t> requests_;
};

}  // namespace rein::acp
