#include "frontends/acp/acp_server.hpp"

#include "base/combined_stop_token.hpp"
#include "base/framing/line_splitter.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "frontends/acp/acp_session.hpp"
#include "frontends/acp/request_params.hpp"

namespace rein::acp {
namespace {

using json::Object;
using json::View;
namespace rpc = framing::jsonrpc;

/// A message may hold a whole file, or several images.
constexpr std::size_t largest_message = 64 * limits::mib;
constexpr std::size_t sessions_per_page = 50;

class Agent {
 public:
  Agent(const AcpOptions& options, term::Output& out) : options_(options), editor_(out) {}
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() {
    for (const auto& [id, session] : sessions_) session->begin_end();
  }

  void run(int input, const std::stop_token& stop) {
    const CombinedStopToken either(stop, editor_.gone());
    os::Poller poller(either.token());
    framing::LineSplitter lines(largest_message);
    const auto take = std::bind_front(&Agent::take, this);
    while (poller.wait(input, POLLIN, never) == os::Poller::Outcome::ready)
      if (!os::read_lines(input, lines, take)) return;
  }

 private:
  /// A handler that succeeds must send the response itself. The caller sends errors.
  using Method = Result<> (Agent::*)(const json::Value& id, View params);

  void take(std::optional<std::string_view> line) {
    if (!line)
      return editor_.send(
          rpc::error(nullptr, rpc::Code::invalid_request, "a message must be smaller than 64 MiB"));
    const auto parsed = json::parse(*line);
    if (!parsed)
      return editor_.send(
          rpc::error(nullptr, rpc::Code::parse_error, "that line is " + parsed.error().message));
    const View message(*parsed);
    const json::Value& id = message["id"].value();
    const std::string_view name = message["method"].text();
    if (rpc::is_response(message)) return editor_.take_response(message);
    if (name.empty())
      return editor_.send(
          rpc::error(id, rpc::Code::invalid_request, "a request is an object with a `method`"));
    if (name == "session/cancel")
      if (const auto session = find(message["params"])) (*session)->cancel();
    if (id.is_null()) return;
    const Method method = method_for(name);
    if (method == nullptr)
      return editor_.send(
          rpc::error(id, rpc::Code::unknown_method, "rein has no method " + excerpt(name, 60)));
    const auto done = (this->*method)(id, message["params"]);
    if (done) return;
    if (method == &Agent::start && done.error().cause == Cause::blocked)
      return editor_.send(rpc::error(id, rpc::Code::auth_required, done.error().text()));
    editor_.respond(id, std::unexpected(done.error()));
  }

  static Method method_for(std::string_view name) {
    static const std::map<std::string_view, Method> methods{
        {"initialize", &Agent::initialize},
        {"session/new", &Agent::start},
        {"session/load", &Agent::load},
        {"session/resume", &Agent::resume},
        {"session/list", &Agent::list},
        {"session/close", &Agent::close},
        {"session/delete", &Agent::remove},
        {"session/prompt", &Agent::in_session<&AcpSession::prompt>},
        {"session/set_mode", &Agent::in_session<&AcpSession::set_mode>},
        {"session/set_config_option", &Agent::in_session<&AcpSession::set_option>}};
    const auto found = methods.find(name);
    return found == methods.end() ? nullptr : found->second;
  }

  Result<AcpSession*> find(View params) {
    const auto found = sessions_.find(params["sessionId"].string());
    if (found != sessions_.end()) return found->second.get();
    return fail(
        fmt::format("the session `{}` is not open", excerpt(params["sessionId"].text(), 40)),
        "Load it first.", Cause::missing);
  }

  template <auto method>
  Result<> in_session(const json::Value& id, View params) {
    return (REIN_TRY(find(params))->*method)(id, params);
  }

  Result<> initialize(const json::Value& id, View params) {
    editor_.introduce(params["clientCapabilities"]);
    const Object yes;
    const Object capabilities{
        {"loadSession", true},
        {"promptCapabilities", Object{{"image", true}, {"embeddedContext", true}}},
        {"mcpCapabilities", Object{{"http", true}}},
        {"sessionCapabilities", Object{{"list", yes},
                                       {"resume", yes},
                                       {"close", yes},
                                       {"delete", yes},
                                       {"additionalDirectories", yes}}}};
    json::Array auth_methods;
    if (editor_.abilities().terminal_auth)
      auth_methods.emplace_back(
          Object{{"type", "terminal"},
                 {"id", "login"},
                 {"name", "Set up a model"},
                 {"description", "Pick a server, enter a key or download a model"},
                 {"args", json::Array(1, "--login")}});
    editor_.respond(id, Object{{"protocolVersion", 1},
                               {"agentCapabilities", capabilities},
                               {"authMethods", auth_methods},
                               {"agentInfo", Object{{"name", options_.name},
                                                    {"title", options_.title},
                                                    {"version", REIN_VERSION}}}});
    return {};
  }

  Result<AcpSession*> open(View params, std::string resume) {
    SessionRequest request = REIN_TRY(session_request_from(params));
    request.can_set_up = resume.empty() && editor_.abilities().terminal_auth;
    request.resume = std::move(resume);
    request.buffers = [this](const std::string& id) { return make_buffers(editor_, id); };
    EditorSession opened = REIN_TRY(options_.open(std::move(request)));
    auto& session = sessions_[opened.session->info().id];
    session = std::make_unique<AcpSession>(std::move(opened), editor_);
    return session.get();
  }

  Result<AcpSession*> reopen(View params) {
    const std::string id = params["sessionId"].string();
    const auto listed = options_.catalog.find(id);
    const bool stored = listed && listed->id == id;
    if (auto found = find(params); found && (!stored || (*found)->busy())) return found;
    if (!stored)
      return fail(fmt::format("there is no session `{}`", excerpt(id, 40)),
                  "A session is kept from its first prompt on.", Cause::missing);
    sessions_.erase(id);  // The editor may now ask for different MCP servers.
    return open(params, id);
  }

  Result<> start(const json::Value& id, View params) {
    return REIN_TRY(open(params, {}))->greet(id, AcpSession::Greeting::with_id);
  }
  Result<> load(const json::Value& id, View params) {
    return REIN_TRY(reopen(params))->greet(id, AcpSession::Greeting::with_history);
  }
  Result<> resume(const json::Value& id, View params) {
    return REIN_TRY(reopen(params))->greet(id, AcpSession::Greeting::bare);
  }

  Result<> close(const json::Value& id, View params) {
    REIN_TRY(find(params));
    sessions_.erase(params["sessionId"].string());
    editor_.respond(id, Object());
    return {};
  }

  /// A session that is already gone is no error, so that the editor can drop it from its list.
  Result<> remove(const json::Value& id, View params) {
    const std::string session = params["sessionId"].string();
    if (session.empty()) return misuse("`sessionId` is missing");
    sessions_.erase(session);
    if (const auto listed = options_.catalog.find(session); listed && listed->id == session)
      REIN_TRY(options_.remove(*listed));
    editor_.respond(id, Object());
    return {};
  }

  Result<> list(const json::Value& id, View params) {
    const std::string cwd = params["cwd"].string();
    const std::vector<storage::ListedSession> all =
        cwd.empty() ? options_.catalog.all()
                    : options_.catalog.of_project(os::resolve(cwd, "/").value_or(cwd));
    const auto cursor = params["cursor"] ? parse_integer(params["cursor"].text()) : 0;
    if (cursor.value_or(-1) < 0) return misuse("that `cursor` is not one of rein's");
    auto at = static_cast<std::size_t>(*cursor);
    json::Array page;
    for (; at < all.size() && page.size() < sessions_per_page; ++at) {
      const storage::SessionPreview preview = storage::preview_session(all[at].path);
      page.emplace_back(Object{{"sessionId", all[at].id},
                               {"cwd", cwd.empty() ? preview.cwd : cwd},
                               {"title", excerpt(preview.first_prompt, 80)},
                               {"updatedAt", format_time(all[at].updated)}});
    }
    Object result{{"sessions", std::move(page)}};
    if (at < all.size()) result["nextCursor"] = std::to_string(at);
    editor_.respond(id, result);
    return {};
  }

  const AcpOptions& options_;
  EditorConnection editor_;
  std::map<std::string, std::unique_ptr<AcpSession>> sessions_;
};

}  // namespace

void serve(const AcpOptions& options, int input, term::Output& out, const std::stop_token& stop) {
  Agent(options, out).run(input, stop);
}

}  // namespace rein::acp
