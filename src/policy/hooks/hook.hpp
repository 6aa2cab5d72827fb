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

/// Parses a hook's output, which must be blank or one JSON object with an action and fields that
/// are valid for `event`. No I/O.
Result<HookReply> parse_reply(std::string_view text, std::string_view event);

/// One hook from an agent file, either a command or a WASM module. Thread-safe.
class Hook {
 public:
  Hook(config::HookDeclaration declaration, std::string cache)
      : declaration_(std::move(declaration)), cache_(std::move(cache)) {}

  [[nodiscard]] const config::HookDeclaration& declaration() const { return declaration_; }
  [[nodiscard]] bool matches(std::string_view tool) const;

  /// Runs the hook with `fields`, plus the event name, session id and working folder. An error
  /// describes how the hook failed; the caller decides what to do about it.
  [[nodiscard]] Result<HookReply> call(const SessionInfo& session, const json::Object& fields,
                                       const std::stop_token& stop) const;

 private:
  [[nodiscard]] Result<Captured> run(std::string input, const std::string& cwd,
                                     const std::stop_token& stop) const;

  config::HookDeclaration declaration_;
  std::string cache_;
};

}  // namespace rein::hooks
