#pragma once

#include <optional>
#include <string>

#include "api/interceptor.hpp"

/// Translates between rein's tool calls and Claude Code's hook format, in both directions. No I/O.
namespace rein::hooks::claude {

json::Object tool_input(const Proposal& proposal);
json::Value tool_response(const Proposal& proposal, const ToolOutput& output);
std::string_view permission_mode(Mode mode, bool planning);

/// The reverse of `tool_input`. Fields that rein's tool lacks, such as `description`, are dropped.
json::Object arguments_from(std::string_view tool, const json::Object& input);

/// The text in an `updatedToolOutput`.
std::string output_from(json::View response);

/// The reply of one or several hooks, interpreted by Claude Code's rules.
struct ClaudeReply {
  /// In order of increasing strictness.
  enum class Decision { none, allow, ask, block };
  Decision decision = Decision::none;
  std::string reason;
  std::optional<std::string> stop;  ///< `continue: false`, with its reason.
  std::optional<json::Object> input;
  std::optional<std::string> output;
  std::vector<std::string> context;
  std::vector<std::string> for_user;
  bool failed = false;  ///< The hook failed to start, crashed, timed out or printed invalid JSON.

  /// Merges another reply: keeps the strictest decision and the later input and output, and appends
  /// the context and messages.
  void add(ClaudeReply later);

  [[nodiscard]] std::string_view action() const;
};

/// A hook that fails, times out or prints invalid output makes no decision. Only exit code 2 always
/// blocks.
ClaudeReply interpret(const Captured& ran, std::string_view event);

}  // namespace rein::hooks::claude
