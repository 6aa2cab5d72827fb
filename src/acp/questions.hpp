#pragma once

#include "acp/narrator.hpp"
#include "protocol/client.hpp"

namespace rein::acp {

/// Puts a session's questions to the editor, and its answers to the broker. For the narrator's
/// thread. The session must not be destroyed while the editor's thread is in a response.
class Questions {
 public:
  Questions(Editor& editor, SessionPort& session, Narrator& narrator)
      : editor_(editor), session_(session), narrator_(narrator) {}

  void put(const event::Ask& ask);

  /// Whoever has answered it.
  void close(const command::Answer& answer);

 private:
  std::uint64_t as_permission(const event::Ask& ask);
  std::uint64_t as_form(const event::Ask& ask);

  Editor& editor_;
  SessionPort& session_;
  Narrator& narrator_;
  std::map<std::string, std::uint64_t> requests_;
};

}  // namespace rein::acp
