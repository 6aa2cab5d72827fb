#include "base/random_id.hpp"
#include "base/text.hpp"
#include "policy/extensions/extension.hpp"
#include "policy/extensions/zot_arguments.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;
using json::View;

constexpr Duration command_timeout = 30s;

void fill(event::Panel& panel, View from) {
  if (!from["title"].text().empty()) panel.title = from["title"].text();
  panel.footer = from["footer"].text();
  panel.lines.clear();
  for (const View line : from["lines"].items()) panel.lines.push_back(line.string());
}

}  // namespace

void Extension::invoke(const std::string& command, std::string_view arguments,
                       command::Request request) {
  const std::string id = random_id(8);
  {
    const std::scoped_lock lock(mutex_);
    invoked_[id] = std::move(request);
  }
  json::Object frame{{"type", "command_invoked"}, {"id", id}, {"name", command}};
  json::set_if(frame, "args", arguments);
  process_.send(std::move(frame));
  process_.at(after(command_timeout), [this, id] {
    conclude(id,
             std::unexpected(blame({"did not answer within " + format_duration(command_timeout)})));
  });
  if (profile()->gone()) conclude(id, std::unexpected(blame({"has ended"})));
}

/// Responds to the command `id`. Returns false if no such command is waiting.
bool Extension::conclude(const std::string& id, Result<CommandResult> outcome) {
  std::unique_lock lock(mutex_);
  auto waiting = invoked_.extract(id);
  lock.unlock();
  if (!waiting) return false;
  if (const auto session = bridge_.session())
    session->respond(waiting.mapped(), std::move(outcome));
  return true;
}

Result<> Extension::command_response(View frame) {
  const std::string id = frame["id"].string();
  if (const std::scoped_lock lock(mutex_); !invoked_.contains(id))
    return fail("nothing waits for that `id`");
  conclude(id, act_on(frame));
  return {};
}

Result<CommandResult> Extension::act_on(View response) {
  if (!response["error"].text().empty())
    return fail(fmt::format("{}: {}", name(), response["error"].text()));
  const std::string_view action = response["action"].text();
  if (is_among(action, "prompt tool_prompt")) {
    command::Prompt prompt{.text = response["prompt"].string()};
    if (trim(prompt.text).empty()) return std::unexpected(blame({"gave no prompt"}));
    if (action == "tool_prompt")
      prompt.first_call = REIN_TRY(call_from(name(), response["tool_name"], response["tool_args"]));
    return CommandResult{.next = std::move(prompt)};
  } else if (action == "insert") {
    bridge_.announce(event::Typed{response["insert"].string()});
  } else if (action == "display") {
    bridge_.announce(event::Note{name(), Level::info, response["display"].string()});
    return CommandResult{.text = response["display"].string()};
  } else if (action == "open_panel") {
    REIN_TRY(show_panel(response["open_panel"]));
  } else if (!action.empty() && action != "noop") {
    return std::unexpected(
        blame({fmt::format("asked for `{}`, which is no action", excerpt(action, 40))}));
  }
  return CommandResult{};
}

Result<> Extension::notify(View frame) {
  const std::string_view level = frame["level"].text();
  bridge_.announce(event::Note{name(), from_name<Level>(level).value_or(Level::info),
                               frame["message"].string(), level == "success",
                               frame["startup"].is_true()});
  return {};
}

Result<> Extension::clear_notes(View /*frame*/) {
  bridge_.announce(event::NotesCleared{name()});
  return {};
}

Result<> Extension::submit(View frame) {
  if (bridge_.headless()) return fail("nobody types in this mode");
  if (trim(frame["text"].text()).empty()) return fail("it is blank");
  return bridge_.send(command::Prompt{.text = frame["text"].string()});
}

Result<> Extension::submit_slash(View frame) {
  const std::string_view text = trim(frame["text"].text());
  if (bridge_.headless()) return fail("nobody types in this mode");
  if (!text.starts_with('/')) return fail("it does not start with a slash");
  bridge_.announce(event::Typed{std::string(text), true});
  return {};
}

Result<> Extension::open_panel(View frame) { return show_panel(frame["panel"]); }

Result<> Extension::show_panel(View panel) {
  if (panel["id"].text().empty()) return std::unexpected(blame({"gave a panel without an `id`"}));
  bridge_.with_panel([&](std::optional<event::Panel>& open) {
    fill(open.emplace(name(), panel["id"].string()), panel);
  });
  return {};
}

Result<> Extension::panel_render(View frame) {
  bridge_.with_panel([&](std::optional<event::Panel>& open) {
    if (open && open->extension == name() && open->id == frame["panel_id"].text())
      fill(*open, frame);
  });
  return {};
}

Result<> Extension::panel_close(View frame) {
  bridge_.with_panel([&](std::optional<event::Panel>& open) {
    if (open && open->extension == name() && open->id == frame["panel_id"].text()) open.reset();
  });
  return {};
}

void Extension::leave_screen() {
  bridge_.with_panel([&](std::optional<event::Panel>& open) {
    if (open && open->extension == name()) open.reset();
  });
  std::unique_lock lock(mutex_);
  const auto waiting = invoked_;
  lock.unlock();
  for (const auto& [id, request] : waiting) conclude(id, std::unexpected(blame({"has ended"})));
}

}  // namespace rein::extensions
