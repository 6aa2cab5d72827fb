#pragma once

#include <stop_token>
#include <string>

#include "api/events.hpp"
#include "config/declarations.hpp"

namespace rein::hooks {

/// A hook's reply, valid for its event.
struct HookReply {
  std::string action = "continue";
  std::string reason;
  std::string context;
  std::optional<json::Object> input;
  std::optional<std::string> output;
};

/// Refuses all that is not blank, or one object with an action and fields that `event` takes. No
/// I/O.
Result<HookReply> parse_reply(std::string_view text, std::string_view event);

/// One hook of an agent file, whether a command or a module. Safe to use from any thread.
class Hook {
 public:
  Hook(config::HookDeclaration declaration, std::string cache)
      : declaration_(std::move(declaration)), cache_(std::move(cache)) {}

  [[nodiscard]] const config::HookDeclaration& declaration() const { return declaration_; }
  [[nodiscard]] bool matches(std::string_view tool) const;

  /// Sends `fields` with the event's name, the session's id and its folder. The error says how the
  /// hook failed; what follows from that is the caller's choice.
  [[nodiscard]] Result<HookReply> call(const SessionInfo& session, const json::Object& fields,
                                       const std::stop_token& stop) const;

 private:
  [[nodiscard]] Result<Captured> run(std::string input, const std::string& cwd,
                                     const std::stop_token& stop) const;

  config::HookDeclaration declaration_;
  std::string cache_;
};

}  // namespace rein::hooks
