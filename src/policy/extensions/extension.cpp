#include "policy/extensions/extension.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;
using json::View;
using Phase = Profile::Phase;

constexpr Duration quiet_means_ready = 250ms;
constexpr Duration longest_registration = 3s;
constexpr std::size_t most_registered = 1000;
constexpr std::size_t default_window = 32'768;

bool has(View list, std::string_view word) {
  return std::ranges::any_of(list.items(), [&](View item) { return item.text() == word; });
}

/// Returns the profile that the manifest declares. It applies even if the extension never answers.
Profile declared_in(const config::Manifest& manifest) {
  Profile profile{.transform = manifest.transform};
  if (manifest.intercept) profile.intercepts.emplace("tool_call");
  return profile;
}

}  // namespace

Extension::Extension(config::Manifest manifest, const std::string& log_path, SessionBridge& bridge)
    : manifest_(std::move(manifest)),
      bridge_(bridge),
      log_(log_path),
      control_(manifest_.name, [this](const json::Object& frame) { process_.send(frame); }),
      profile_(std::make_shared<const Profile>(declared_in(manifest_))),
      process_(log_, {[this](std::string_view line) { receive(line); },
                      [this](const std::string& why) { end(why); }}) {}

void Extension::start() {
  process_.at(after(manifest_.hello_timeout), [this] {
    if (profile()->phase == Phase::greeting)
      process_.disconnect(fmt::format(
          "did not say hello within {}; `hello_timeout_ms` in its manifest gives it longer",
          format_duration(manifest_.hello_timeout)));
  });
  if (!manifest_.trusted) process_.disconnect("has changed since it was trusted");
  process_.start({.argv = manifest_.argv, .cwd = manifest_.folder, .env = manifest_.env});
}

std::shared_ptr<const Profile> Extension::profile() const {
  const std::scoped_lock lock(mutex_);
  return profile_;
}

void Extension::change(const std::function<void(Profile&)>& edit) {
  const auto next = std::make_shared<Profile>(*profile());
  edit(*next);
  {
    const std::scoped_lock lock(mutex_);
    profile_ = next;
  }
  if (!next->starting()) bridge_.changed();
}

Error Extension::blame(Error error) const {
  if (error.cause != Cause::cancelled)
    error.message = fmt::format("the extension `{}` {}", name(), error.message);
  return error;
}

Result<json::Value> Extension::ask(json::Object frame, Duration timeout,
                                   const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  auto reply = process_.request(std::move(frame)).next(after(timeout), stop);
  if (reply) return reply;
  if (reply.error().cause == Cause::timed_out) {
    reply.error().message = "did not answer within " + format_duration(timeout);
    log_.note("it " + reply.error().message);
  }
  return std::unexpected(blame(reply.error()));
}

void Extension::hear(EncodedEvent& encoded) {
  const auto now = profile();
  if (now->events.contains(encoded.name()) ||
      (now->events.contains("*") && (now->control || is_lifecycle_event(encoded.name()))))
    process_.post(encoded.queued(now->control));
}

void Extension::receive(std::string_view line) {
  auto frame = json::parse(line);
  const Phase phase = profile()->phase;
  if (phase == Phase::greeting) {
    const auto greeted =
        frame && View(*frame)["type"].text() == "hello"
            ? greet(*frame)
            : fail(fmt::format("began with `{}` and not with `hello`", excerpt(line, 80)));
    if (!greeted) process_.disconnect(greeted.error().message);
    return;
  }
  if (phase == Phase::registering) last_frame_ = Clock::now();
  if (const auto done = frame ? dispatch(std::move(*frame)) : std::unexpected(frame.error()); !done)
    log_.note(fmt::format("skipped {}: {}", excerpt(line, 200), done.error().text()));
}

Result<> Extension::dispatch(json::Value frame) {
  using Handler = std::pair<std::string_view, Result<> (Extension::*)(View)>;
  static constexpr auto handlers = std::to_array<Handler>({
      {"register_tool", &Extension::register_tool},
      {"register_command", &Extension::register_command},
      {"register_model", &Extension::register_model},
      {"subscribe", &Extension::subscribe},
      {"command_response", &Extension::command_response},
      {"notify", &Extension::notify},
      {"clear_notes", &Extension::clear_notes},
      {"submit", &Extension::submit},
      {"submit_slash", &Extension::submit_slash},
      {"open_panel", &Extension::open_panel},
      {"panel_render", &Extension::panel_render},
      {"panel_close", &Extension::panel_close},
      {"call_tool", &Extension::call_tool},
      {"call_tool_cancel", &Extension::call_tool_cancel},
  });
  const std::string type = View(frame)["type"].string();
  if (is_among(type,
               "event_intercept_response tool_result request_transform_response "
               "model_delta model_response")) {
    const std::string id = View(frame)["id"].string();
    if (!process_.deliver(id, std::move(frame))) return fail("nothing waits for that `id`");
    return {};
  }
  if (const auto* found = std::ranges::find(handlers, type, &Handler::first);
      found != handlers.end())
    return (this->*found->second)(frame);
  if (type == "ready") become_ready();
  if (is_among(type, "ready shutdown_ack")) return {};
  return command(frame);
}

Result<> Extension::command(View frame) {
  if (!RpcDispatcher::is_command(frame["type"].text()) && !(profile()->control && frame["id"]))
    return fail("its `type` is unknown");
  const auto session = bridge_.session();
  if (profile()->control && session) {
    control_.take(frame, *session->port);
    return {};
  }
  const Error refusal =
      session ? Error{"a command needs the capability `control`", "Name it in `hello`."}
              : Error{"the session has ended"};
  control_.refuse(frame["id"].value(), refusal);
  return std::unexpected(refusal);
}

Result<> Extension::greet(View hello) {
  if (trim(hello["name"].text()).empty()) return fail("said hello without a `name`");
  const View wanted = hello["capabilities"];
  std::optional<config::ReplyTimeout> transform = manifest_.transform;
  if (!transform && has(wanted, "request_transform")) {
    const auto options =
        config::read_reply_timeout(hello["request_transform"], config::transform_timeout);
    // Transforms fail closed, so invalid options must not disable the transform.
    transform = options.value_or(config::ReplyTimeout{config::transform_timeout});
    change([&](Profile& profile) { profile.transform = transform; });
    if (!options) return fail("has a wrong `request_transform`: " + options.error().message);
  }
  if (transform) process_.raise_limits();
  change([&](Profile& profile) {
    profile.phase = Phase::registering;
    profile.control = has(wanted, "control");
    profile.tool_cancel = has(wanted, "tool_cancel");
    profile.call_tool = has(wanted, "call_tool");
  });
  const ModelChoice model = bridge_.model();
  process_.send(
      {{"type", "hello_ack"},
       {"protocol_version", 1},
       {"zot_version", REIN_VERSION},
       {"rein_version", REIN_VERSION},
       {"provider", model.provider},
       {"model", model.model},
       {"cwd", bridge_.info().cwd},
       {"extension_dir", manifest_.folder},
       {"data_dir", manifest_.folder},
       {"capabilities", json::Array{"call_tool", "request_transform", "prepend_user_context",
                                    "control", "intercept_result", "register_model"}}});
  last_frame_ = Clock::now();
  process_.at(after(longest_registration), [this] { become_ready(); });
  watch_for_quiet();
  return {};
}

void Extension::watch_for_quiet() {
  if (!profile()->starting()) return;
  if (since(last_frame_) >= quiet_means_ready) return become_ready();
  process_.at(last_frame_ + quiet_means_ready, [this] { watch_for_quiet(); });
}

void Extension::become_ready() {
  if (profile()->starting()) change([](Profile& profile) { profile.phase = Phase::ready; });
}

Result<> Extension::register_tool(View frame) {
  const std::string tool = frame["name"].string();
  const std::string_view exposure = frame["exposure"].text();
  Error fault;
  if (!RE2::FullMatch(tool, "[A-Za-z0-9_-]{1,64}"))
    fault = {"a name has up to 64 letters, digits, hyphens and underscores"};
  else if (frame["schema"] && !frame["schema"].value().is_object())
    fault = {"its `schema` is not an object"};
  else if (!exposure.empty() && !is_among(exposure, "direct deferred model-only"))
    fault = {fmt::format("rein has no exposure `{}`", excerpt(exposure, 40))};
  else if (profile()->tools.size() == most_registered)
    return fail(fmt::format("it has {} tools already", most_registered));
  if (!fault.message.empty()) {
    bridge_.warn(fmt::format("the tool `{}` of the extension `{}` is left out: {}",
                             excerpt(tool, 70), name(), fault.message));
    return std::unexpected(fault);
  }
  json::Object schema = frame["schema"].members();
  // Some servers refuse a whole request over a schema without these.
  schema.emplace("type", "object");
  schema.emplace("properties", json::Object());
  change([&](Profile& profile) {
    profile.tools.push_back(
        {{tool, frame["description"].string(), std::move(schema), true},
         exposure.empty() ? frame["deferred"].is_true() : exposure == "deferred",
         frame["interactive"].is_true()});
  });
  return {};
}

Result<> Extension::register_command(View frame) {
  const std::string word = frame["name"].string();
  if (word.size() > 64 || !RE2::FullMatch(word, R"([^\pC\pZ/]+)"))
    return fail("a command's name is one word, with no slash");
  if (profile()->commands.size() == most_registered)
    return fail(fmt::format("it has {} commands already", most_registered));
  change([&](Profile& profile) {
    profile.commands.push_back({word, "/" + word, excerpt(frame["description"].text(), 100)});
  });
  return {};
}

Result<> Extension::register_model(View frame) {
  const ModelOffer offer{frame["name"].string(), frame["context_window"].count(default_window),
                         !frame["no_tools"].is_true(), frame["vision"].is_true()};
  if (offer.name.size() > 200 || !RE2::FullMatch(offer.name, R"([^\pC\pZ]+)") ||
      offer.window < 512) {
    const Error fault{"a model needs a name of one word, and a window of at least 512 tokens"};
    bridge_.warn(fmt::format("the model `{}` of the extension `{}` is left out: {}",
                             excerpt(offer.name, 70), name(), fault.message));
    return std::unexpected(fault);
  }
  if (profile()->models.size() == most_registered)
    return fail(fmt::format("it has {} models already", most_registered));
  process_.raise_limits();
  change([&](Profile& profile) { profile.models.push_back(offer); });
  return {};
}

Result<> Extension::subscribe(View frame) {
  change([&](Profile& profile) {
    for (const View item : frame["events"].items()) {
      const std::string_view event = item.text();
      if (event == "*" || is_lifecycle_event(event) || (profile.control && is_event_name(event)))
        profile.events.emplace(event);
      else
        log_.note(fmt::format(
            fmt::runtime(is_event_name(event) ? "the event `{}` needs the capability `control`"
                                              : "there is no event `{}`"),
            excerpt(event, 40)));
    }
    for (const View item : frame["intercept"].items())
      if (is_among(item.text(), "tool_call turn_start assistant_message before_agent_start"))
        profile.intercepts.emplace(item.text());
  });
  return {};
}

void Extension::end(const std::string& why) {
  if (!why.empty()) {
    log_.note("it " + why);
    const bool guards = profile()->intercepts.contains("tool_call") &&
                        !manifest_.intercept.value_or(config::ReplyTimeout()).passes;
    bridge_.warn(fmt::format(
        "the extension `{0}` is disconnected: it {1}.{2} See `rein ext logs {0}`.", name(), why,
        guards ? " It guards tool calls, so they are blocked until it runs again (/reload)." : ""));
  }
  withdraw_calls();
  leave_screen();
  change([](Profile& profile) {
    profile.phase = Phase::gone;
    profile.events.clear();
    profile.tools.clear();
    profile.commands.clear();
  });
}

}  // namespace rein::extensions
