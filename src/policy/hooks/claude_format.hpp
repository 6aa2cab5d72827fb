#pragma once

#include <optional>
#include <string>

#include "api/interceptor.hpp"

/// Claude Code's names and shapes for hooks, translated both ways. No I/O.
namespace rein::hooks::claude {

json::Object tool_input(const Proposal& proposal);
json::Value tool_response(const Proposal& proposal, const ToolOutput& output);
std::string_view permission_mode(Mode mode, bool planning);

/// The reverse of `tool_input`. Fields that rein's tool lacks, such as `description`, are dropped.
json::Object arguments_from(std::string_view tool, const json::Object& input);

/// The text in an `updatedToolOutput`.
std::string output_from(json::View response);

/// What one or several hooks said, by Claude Code's rules.
struct ClaudeReply {
  /// In rising order.
  enum class Decision { none, allow, ask, block };
  Decision decision = Decision::none;
  std::string reason;
  std::optional<std::string> stop;  ///< `continue: false`, with its reason.
  std::optional<json::Object> input;
  std::optional<std::string> output;
  std::vector<std::string> context;
  std::vector<std::string> for_user;
  bool failed = false;  ///< It could not start, crashed, timed out or printed broken JSON.

  /// The strictest decision, the later input and output, and all the rest.
  void add(ClaudeReply later);

  [[nodiscard]] std::string_view action() const;
};

/// A hook that fails, times out or prints nonsense decides nothing; only exit code 2 always blocks.
ClaudeReply interpret(const Captured& ran, std::string_view event);

}  // namespace rein::hooks::claude
