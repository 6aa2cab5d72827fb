#pragma once

#include <atomic>

#include "agent/builtin_commands.hpp"
#include "agent/command_queue.hpp"

namespace rein::agent {

/// Serves a session's requests, above all its slash commands. A name is looked up among rein's own
/// commands, then those of the plug-ins, and then the user's templates and skills.
class RequestHandler {
 public:
  RequestHandler(CommandContext context, CommandQueue& queue)
      : context_(std::move(context)), queue_(queue) {}

  /// Runs the request now if it may run at once, and otherwise queues it. Exactly one Response
  /// follows, unless this fails. Thread-safe.
  Result<> accept(command::Request request);

  /// Runs a request that was queued. Call it on the session's thread.
  void serve(const command::Request& request, const std::stop_token& stop);

  /// Announces the Response, and queues the result's `next` prompt. Thread-safe.
  void respond(const command::Request& request, Result<CommandResult> outcome);

  /// Thread-safe.
  [[nodiscard]] std::vector<CommandInfo> list() const;

  /// Announces the extensions' commands if they have changed. Thread-safe.
  void announce_commands();

 private:
  /// Null if rein has no command of that name, or if the user's own replaces it.
  [[nodiscard]] const BuiltinCommand* find_builtin(std::string_view name) const;
  Result<> run(const command::Request& request, const std::stop_token& stop);
  Result<> run_slash(const command::Slash& slash, const command::Request& request,
                     const std::stop_token& stop);
  [[nodiscard]] const Skill* find_custom(std::string_view name) const;
  Result<CommandResult> run_custom(const command::Slash& slash, const SlashLine& line,
                                   const std::stop_token& stop);
  Result<CommandResult> add_note(const std::string& text);
  Result<CommandResult> advise(const std::string& question, const std::stop_token& stop);

  const CommandContext context_;
  CommandQueue& queue_;
  std::atomic<std::size_t> waiting_for_plugins_ = 0;  ///< Commands that have not been served yet.
  std::mutex mutex_;
  std::vector<Item> announced_;
};

}  // namespace rein::agent
