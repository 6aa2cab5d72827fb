#include "agent/request_handler.hpp"

#include <algorithm>

#include "api/prompt_template.hpp"
#include "base/combined_stop_token.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

/// These act on the terminal's process and not on a session, so the terminal serves them itself.
constexpr std::string_view terminal_commands = "detach exit fork quit resume";

/// The brackets tell front ends that a command of the user's own also runs without arguments.
std::string usage_of(const Skill& custom) {
  const std::string hint = custom.argument_hint.empty() ? "ARGUMENTS" : custom.argument_hint;
  return hint.starts_with('[') ? hint : fmt::format("[{}]", hint);
}

}  // namespace

bool is_reserved_command(std::string_view name) {
  return is_among(name, terminal_commands) ||
         std::ranges::any_of(builtin_commands(), [&](const BuiltinCommand& one) {
           return one.info.name == name && !one.replaceable;
         });
}

const Skill* RequestHandler::find_custom(std::string_view name) const {
  for (const Skill& one : context_.setup.custom)
    if (lower(one.name) == name && !is_among(name, terminal_commands)) return &one;
  return nullptr;
}

const BuiltinCommand* RequestHandler::find_builtin(std::string_view name) const {
  if (name == "reload-ext") name = "reload";  // zot's extensions type this.
  const auto is_named = [&](const auto& other) { return lower(other.name) == name; };
  for (const BuiltinCommand& one : builtin_commands()) {
    if (one.info.name != name) continue;
    const bool replaced =
        one.replaceable && (std::ranges::any_of(context_.setup.custom, is_named) ||
                            std::ranges::any_of(context_.plugins.commands(), is_named));
    return replaced ? nullptr : &one;
  }
  return nullptr;
}

Result<> RequestHandler::accept(command::Request request) {
  Timing when = std::holds_alternative<command::Advice>(request.what) ? Timing::after_run
                                                                      : Timing::between_steps;
  if (const auto* slash = std::get_if<command::Slash>(&request.what)) {
    const SlashLine line = split_command(slash->text);
    const BuiltinCommand* builtin = find_builtin(line.name);
    if (request.id.name.empty())
      request.id.name = builtin != nullptr ? builtin->info.name : "command";
    if (builtin != nullptr) {
      // A plug-in that is still starting may yet replace the command, and take other arguments.
      if (!builtin->replaceable || !context_.plugins.starting())
        REIN_TRY(builtin->info.check(line.rest));
      when =
          line.rest.empty() ? builtin->when_alone.value_or(builtin->info.when) : builtin->info.when;
    } else {
      // A plug-in's command runs at once, unless the plug-ins are still starting, or an earlier
      // command that waited for them has yet to run. Only the session's thread may use the gate.
      const Skill* custom = find_custom(line.name);
      request.withdrawn = queue_.token();
      if (context_.plugins.starting() || waiting_for_plugins_ > 0 ||
          (custom != nullptr && fill_template(*custom, line.rest).needs_tools()))
        ++waiting_for_plugins_;
      else
        when = Timing::at_once;
    }
  }
  if (when == Timing::between_steps || when == Timing::after_run)
    return queue_.push(std::move(request), when == Timing::between_steps);
  return queue_.is_closed() ? fail(session_has_ended) : run(request, {});
}

void RequestHandler::serve(const command::Request& request, const std::stop_token& stop) {
  const CombinedStopToken either(stop, request.withdrawn);
  const Result<> started = catching([&] { return run(request, either.token()); });
  // `accept` gives a slash command that token only if it is not one of rein's own.
  if (std::holds_alternative<command::Slash>(request.what) && request.withdrawn.stop_possible())
    --waiting_for_plugins_;
  if (!started) respond(request, std::unexpected(started.error()));
}

Result<> RequestHandler::run(const command::Request& request, const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  const auto finish = [&](Result<CommandResult> outcome) -> Result<> {
    respond(request, REIN_TRY(std::move(outcome)));
    return {};
  };
  return std::visit(
      Match{[&](const command::Slash& slash) { return run_slash(slash, request, stop); },
            [&](const ToolCall& call) { return finish(call_tool(context_, call, stop)); },
            [&](const command::AddNote& note) { return finish(add_note(note.text)); },
            [&](const command::Advice& advice) { return finish(advise(advice.text, stop)); },
            [&](command::LoadHistory) -> Result<> {
              const Tree tree = REIN_TRY(context_.journal.tree());
              return finish(CommandResult{.entries = tree.conversation()});
            }},
      request.what);
}

Result<> RequestHandler::run_slash(const command::Slash& slash, const command::Request& request,
                                   const std::stop_token& stop) {
  const SlashLine line = split_command(slash.text);
  const BuiltinCommand* builtin = find_builtin(line.name);
  if (builtin == nullptr || builtin->replaceable) {
    // Only the session's thread has a stop token, and may wait for the plug-ins to start.
    if (stop.stop_possible()) context_.plugins.contributions(stop);
    if (stop.stop_requested()) return cancelled();
    builtin = stop.stop_possible() ? find_builtin(line.name) : nullptr;
  }
  if (builtin != nullptr) {
    REIN_TRY(builtin->info.check(line.rest));
    respond(request, REIN_TRY(builtin->run({context_, line.rest, stop})));
    return {};
  }
  // A plug-in gets piped text among its arguments, so it must not be added to its prompt again.
  command::Request for_plugin = request;
  std::get<command::Slash>(for_plugin.what).piped.clear();
  Result<> started = context_.plugins.invoke(split_command(slash.text + slash.piped), for_plugin);
  if (started || started.error().cause != Cause::missing) return started;
  respond(request, REIN_TRY(run_custom(slash, line, stop)));
  return {};
}

Result<CommandResult> RequestHandler::run_custom(const command::Slash& slash, const SlashLine& line,
                                                 const std::stop_token& stop) {
  if (const Skill* custom = find_custom(line.name)) {
    const FilledTemplate filled = fill_template(*custom, line.rest);
    if (filled.needs_tools()) REIN_TRY(context_.prepare_workspace(stop));
    const TemplateTools tools{context_.workspace, std::bind_front(&Guards::hides, &context_.guards),
                              std::bind_front(&Gate::call, &context_.gate)};
    command::Prompt prompt = REIN_TRY(render_template(filled, tools, stop));
    if (trim(prompt.text + slash.piped).empty())
      return misuse(fmt::format("/{} makes an empty prompt", line.name), "Give it its arguments.");
    return CommandResult{.next = std::move(prompt)};
  }
  const std::string name = excerpt(line.name, 40);
  if (slash.or_prompt) {
    std::vector<std::string> notes = context_.setup.faults;
    notes.push_back(
        fmt::format("no template or skill is called /{}, so the model gets it as it is", name));
    return CommandResult{.note = join(notes, "\n"), .next = command::Prompt{slash.text}};
  }
  if (is_among(line.name, terminal_commands))
    return fail(fmt::format("only the terminal interface has /{}", name), {}, Cause::missing);
  const std::vector<CommandInfo> all = list();
  std::vector<std::string_view> known = split(terminal_commands, ' ');
  for (const CommandInfo& one : all) known.emplace_back(one.name);
  return fail(
      fmt::format("there is no command /{}", name),
      suggest(line.name, known, "Put a space first to send it as a prompt.", "Did you mean /{}?"),
      Cause::missing);
}

void RequestHandler::respond(const command::Request& request, Result<CommandResult> outcome) {
  event::Response response{.id = request.id};
  if (outcome)
    response.result = std::move(*outcome);
  else
    response.error = std::move(outcome.error());
  response.result.text = utf8::repair(response.result.text);
  // Only commands that run on the session's thread rewind.
  if (response.result.view == ResultView::rewind) context_.gate.reset_tools();
  std::optional<command::Prompt> next = std::exchange(response.result.next, {});
  if (!next) return context_.journal.announce(std::move(response));
  const auto& slash = std::get<command::Slash>(request.what);
  next->text += slash.piped;
  next->images.insert(next->images.end(), slash.images.begin(), slash.images.end());
  next->steer = slash.steer && !next->task && !response.result.undone;
  next->by = request.id.by;
  next->command_id = request.id.command_id;
  queue_.push_after(std::move(response), std::move(*next));
}

std::vector<CommandInfo> RequestHandler::list() const {
  std::vector<CommandInfo> all;
  const auto add = [&](CommandInfo info) {
    const auto same = [name = lower(info.name)](const CommandInfo& one) {
      return lower(one.name) == name;
    };
    if (std::ranges::none_of(all, same)) all.push_back(std::move(info));
  };
  for (const BuiltinCommand& one : builtin_commands())
    if (find_builtin(one.info.name) != nullptr) all.push_back(one.info);
  std::ranges::for_each(context_.plugins.commands(), add);
  for (const Skill& one : context_.setup.custom)
    if (!is_among(lower(one.name), terminal_commands))
      add({one.name, usage_of(one), one.description, Timing::as_prompt, CommandSource::user});
  return all;
}

void RequestHandler::announce_commands() {
  const std::scoped_lock lock(mutex_);
  std::vector<Item> items;
  for (const CommandInfo& one : context_.plugins.commands())
    if (one.source == CommandSource::extension) items.push_back(one.item());
  if (std::exchange(announced_, items) != items)
    context_.journal.announce(event::Commands{std::move(items)});
}

Result<CommandResult> RequestHandler::add_note(const std::string& text) {
  REIN_TRY(context_.gate.close_unanswered());
  REIN_TRY(context_.journal.record(
      share(UserMessage{.text = utf8::repair(text), .origin = Origin::note})));
  return CommandResult{};
}

/// Answers a question without tools. Hooks and extensions see it as a prompt, but it stays out of
/// the history, so that no later run can act on it.
Result<CommandResult> RequestHandler::advise(const std::string& question,
                                             const std::stop_token& stop) {
  static const auto adviser = std::make_shared<const Preamble>(
      Preamble{.system = "You advise a team of developers in their chat. You have no tools here, "
                         "so never claim to have run or changed anything. Be brief."});
  if (const Reaction reaction = context_.guards.on_prompt(question, stop);
      reaction.action == Reaction::Action::stop)
    return stopped_by_hook(reaction.reason);
  REIN_TRY(context_.prepare_model(stop));
  ModelClient& model = context_.binding.client();
  const auto reply = model.ask_aside(adviser, {share(UserMessage{.text = question})}, 1, stop);
  if (!reply) return std::unexpected(reply.error().error);
  const std::string shown = model.reveal(reply->message.text, stop);
  context_.journal.announce(event::AssistantText{shown});
  context_.journal.announce(event::TurnEnd{});
  return CommandResult{.text = shown};
}

}  // namespace rein::agent
