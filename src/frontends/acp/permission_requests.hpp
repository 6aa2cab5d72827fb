#pragma once

#include "api/session_port.hpp"
#include "frontends/acp/update_sender.hpp"

namespace rein::acp {

/// Puts a session's questions to the editor, and its answers to the broker. For the narrator's
/// thread. The session must not be destroyed while the editor's thread is in a response.
class PermissionRequests {
 public:
  PermissionRequests(EditorConnection& editor, SessionPort& session, UpdateSender& update_sender)
      : editor_(editor), session_(session), update_sender_(update_sender) {}

  void put(const event::Ask& ask);

  /// Whoever has answered it.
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
