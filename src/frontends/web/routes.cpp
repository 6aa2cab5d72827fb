#include "frontends/web/routes.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "frontends/web/event_stream.hpp"
#include "frontends/web/page_files.hpp"
#include "session/ipc/event_history.hpp"

namespace rein::web {
namespace {

using json::View;
using net::Served;

constexpr std::size_t most_streams = 64;

Served<json::Value> read_json(net::ServerConnection& visit, const net::IncomingRequest& asked,
                              std::size_t limit) {
  auto value = json::parse(REIN_TRY(visit.read_body(asked, limit)));
  if (!value || !value->is_object()) return net::refuse(400, "the body must be a JSON object");
  return std::move(*value);
}

Served<> send_outcome(net::ServerConnection& visit, const Result<json::Value>& outcome) {
  if (!outcome)
    return net::refuse(outcome.error().cause == Cause::usage ? 400 : 409, outcome.error().text());
  send_json(visit, 200, *outcome);
  return {};
}

}  // namespace

void WebServer::serve(const os::Fd& socket, const std::stop_token& stop) {
  net::ServerConnection visit(socket, stop);
  if (const Served<> served = route(visit, stop); !served) send_refusal(visit, served.error());
}

Served<> WebServer::route(net::ServerConnection& visit, const std::stop_token& stop) {
  const net::IncomingRequest asked = REIN_TRY(visit.read_head());
  const Result<AccessControl> access = access_();
  if (!access) return net::refuse(500, access.error().text());
  REIN_TRY(access->check_place(asked));
  const std::string what = asked.method + " " + asked.path;
  if (asked.method == "GET" && !asked.path.starts_with("/api/"))
    return send_file(visit, asked.path, "index.html");
  if (what == "GET /api/proof")
    return send_outcome(
        visit, json::Object{{"ok", true}, {"proof", access->proof(asked.parameter("nonce"))}});
  if (what == "POST /api/login") {
    const json::Value body = REIN_TRY(read_json(visit, asked, limits::kib));
    const AccessControl::Pass pass = REIN_TRY(access->exchange(asked, View(body)["token"].text()));
    send_json(visit, 200, json::Object{{"ok", true}, {"key", pass.key}}, pass.set_cookie);
    return {};
  }
  REIN_TRY(access->check_token(asked));
  if (what == "GET /api/stream") return open_stream(visit, asked, stop);
  if (what == "GET /api/folder")
    return send_outcome(visit, json::Object{{"ok", true}, {"folder", folder_}});
  if (what == "POST /api/sessions")
    return send_outcome(visit, start(REIN_TRY(read_json(visit, asked, limits::frame)), stop));
  static const RE2 of_one(R"(POST /api/sessions/([\w-]+))");
  if (std::string id; RE2::FullMatch(what, of_one, &id))
    return send_outcome(
        visit, command(id, REIN_TRY(read_json(visit, asked, limits::frame)).get_object(), stop));
  return net::refuse(404, "there is no such route");
}

Served<> WebServer::open_stream(net::ServerConnection& visit, const net::IncomingRequest& asked,
                                const std::stop_token& stop) {
  const std::string place = asked.parameter("after");
  const std::int64_t after = place.empty() ? 0 : parse_integer(place).value_or(-1);
  const auto welcome = [&] {
    const Result<AccessControl> access = access_();
    return access && access->check_token(asked);
  };
  if (after < 0) return net::refuse(400, "`after` must be a whole number");
  // Each stream holds a connection open, so limit them to leave some for other requests.
  const bool fits = ++streams_ <= most_streams;
  if (fits && visit.begin_stream(headers_for("text/event-stream") + "X-Accel-Buffering: no\r\n"))
    stream(visit, directory_, session_list_,
           {asked.parameter("session"), static_cast<std::uint64_t>(after), welcome}, stop);
  --streams_;
  return fits ? Served<>() : net::refuse(503, "the limit of 64 open pages is reached");
}

Result<json::Value> WebServer::start(View body, const std::stop_token& stop) const {
  const std::string_view cwd = trim(body["cwd"].text());
  const bool relative = !cwd.starts_with('/') && !cwd.starts_with('~');
  std::vector<std::string> flags{fmt::format("--cwd={}{}", relative ? folder_ + "/" : "", cwd)};
  if (body["worktree"].is_true()) flags.emplace_back("--worktree");
  if (body["plan"].is_true()) flags.emplace_back("--plan");
  return json::Object{{"ok", true},
                      {"session_id", REIN_TRY(directory_.usual.start(std::move(flags), stop))}};
}

Result<json::Value> WebServer::command(const std::string& id, json::Object frame,
                                       const std::stop_token& stop) const {
  const std::string type = View(frame["type"]).string();
  frame["by"] = "web";
  if (type == "resume") frame["type"] = "summary";
  if (is_among(type, "prompt resume"))
    return REIN_TRY(directory_.wake(id, std::move(frame), stop)).response;
  // A slash command may wait for the end of a run.
  if (type == "command")
    return REIN_TRY(directory_.wake(id, {{"type", "summary"}}, stop))
        .link.command(frame, stop, never);
  if (type == "shutdown") {
    REIN_TRY(directory_.stop(id));
    return json::Object{{"ok", true}};
  }
  auto link = directory_.connect(id);
  auto response = link ? link->command(frame, stop) : std::unexpected(link.error());
  if (response || type != "replay" || response.error().cause == Cause::other) return response;
  const storage::EventLog log =
      REIN_TRY(ipc::stored_events(REIN_TRY(directory_.catalog.find(id)).path));
  json::Object page = REIN_TRY(ipc::replay_from(log, json::Value(frame)));
  page["ok"] = true;
  return page;
}

}  // namespace rein::web
