#include "tools/mcp/mcp_server.hpp"

#include <algorithm>
#include <set>

#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"

namespace rein::mcp {
namespace {

using namespace std::chrono_literals;
using json::View;

constexpr Duration first_backoff = 250ms;
constexpr std::size_t most_restarts = 5;
constexpr Duration proven_after = 60s;
constexpr std::size_t most_pages = 1000;
constexpr std::size_t most_listed = 10'000;

Result<config::McpServer> filled_in(config::McpServer settings,
                                    const ServerEnvironment& surroundings) {
  if (settings.cwd.empty()) settings.cwd = surroundings.roots.front();
  if (settings.literal) return settings;
  return config::with_variables(std::move(settings), [&](const std::string& name) {
    if (is_among(name, "workspaceFolder CLAUDE_PROJECT_DIR")) return surroundings.roots.front();
    const std::string key = surroundings.secrets.get(name);
    return key.empty() ? os::env(name) : key;
  });
}

Secrets with_own_keys(Secrets secrets, const config::McpServer& settings) {
  for (const std::string& key : config::keys_in(settings))
    secrets.add({}, std::string(trim(key.substr(key.rfind(' ') + 1))));
  return secrets;
}

json::Array as_roots(const std::vector<std::string>& folders) {
  json::Array roots;
  for (const std::string& folder : folders)
    roots.emplace_back(
        json::Object{{"uri", "file://" + replace_all(net::escape(folder), "%2F", "/")},
                     {"name", folder.substr(folder.rfind('/') + 1)}});
  return roots;
}

/// An empty cursor ends a list, except from a `stateless` server, whose revision says otherwise.
template <class Request>
Result<json::Array> all_pages(std::string_view key, bool stateless, Request request) {
  json::Array all;
  json::Object params;
  std::set<std::string> cursors;
  for (std::size_t pages = 0; pages < most_pages && all.size() <= most_listed; ++pages) {
    const json::Value page = REIN_TRY(request(params));
    const View cursor = View(page)["nextCursor"];
    // A server that does mean the end by an empty cursor starts over when it gets one.
    const bool repeats =
        !cursors.insert(json::dump(cursor.value())).second && cursors.contains(R"("")");
    for (const json::Value& item : View(page)[key].items())
      if (!repeats || std::ranges::find(all, item) == all.end()) all.push_back(item);
    if (repeats || (stateless ? !cursor.value().is_string() : cursor.text().empty())) return all;
    params["cursor"] = cursor.text();
  }
  return fail(fmt::format("lists its {} without end: past {} pages or {} items", key, most_pages,
                          most_listed));
}

Result<ServerFeatures> survey(McpConnection& connection, const json::Value& greeting,
                              const std::stop_token& stop) {
  ServerFeatures offering{greeting};
  const auto list = [&](const std::string& kind) -> Result<json::Array> {
    if (!offering.has(kind)) return json::Array();
    return all_pages(kind, connection.stateless(), [&](const json::Object& params) {
      return connection.request(kind + "/list", params, {}, stop);
    });
  };
  offering.tools = REIN_TRY(list("tools"));
  offering.prompts = list("prompts").value_or(json::Array());
  return offering;
}

}  // namespace

McpServerHandle::McpServerHandle(const config::McpServer& settings,
                                 const ServerEnvironment& surroundings, ServerListener listener)
    : name_(settings.name),
      settings_(filled_in(settings, surroundings)),
      secrets_(with_own_keys(surroundings.secrets, settings_.value_or(config::McpServer()))),
      roots_(as_roots(surroundings.roots)),
      listener_(std::move(listener)),
      log_(surroundings.keeps_logs && settings.url.empty()
               ? fmt::format("{}/logs/mcp-{}.log", surroundings.folders.state, net::escape(name_))
               : ""),
      tokens_(settings_.value_or(settings), surroundings.folders),
      thread_(std::bind_front(&McpServerHandle::supervise, this)) {}

McpServerHandle::Health McpServerHandle::health() const {
  const std::scoped_lock lock(mutex_);
  return health_;
}

bool McpServerHandle::settle(Deadline deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, stop, deadline,
                             [&] { return health_.ready || health_.trouble; });
}

std::string McpServerHandle::redact(std::string text) {
  Secrets all = secrets_;
  all.add({}, tokens_.token());
  return all.redact(std::move(text));
}

Error McpServerHandle::blame(Error error) {
  if (error.cause == Cause::cancelled) return error;
  error.message = redact(fmt::format("the MCP server `{}` {}", name_, error.message));
  if (error.cause == Cause::blocked)
    error.hint = fmt::format("Type `/mcp login {0}`, or run `rein mcp login {0}`.", name_);
  return error;
}

Result<std::shared_ptr<McpConnection>> McpServerHandle::connection(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto usable = [&] { return connection_ && !connection_->fault(); };
  const std::size_t before = failed_starts_;
  if (!usable()) {
    wanted_ = true;
    changed_.notify_all();
  }
  if (!changed_.wait(lock, stop, [&] { return usable() || failed_starts_ != before || ended_; }))
    return cancelled();
  if (usable()) return connection_;
  return std::unexpected(health_.trouble.value_or(blame({"was shut down"})));
}

Result<json::Value> McpServerHandle::request(std::string_view method, const json::Object& params,
                                             const Caller& caller, const std::stop_token& stop) {
  auto outcome = REIN_TRY(connection(stop))->request(method, params, caller, stop);
  if (!outcome && outcome.error().cause == Cause::usage) {
    std::unique_lock lock(mutex_);
    ++list_changes_;
    changed_.notify_all();
    await_lists(lock, settings_->timeout, stop);
  }
  if (!outcome &&
      (outcome.error().cause == Cause::missing || outcome.error().cause == Cause::usage))
    outcome = REIN_TRY(connection(stop))->request(method, params, caller, stop);
  if (!outcome) {
    Error& error = outcome.error();
    if (method == "tools/call" &&
        (error.cause == Cause::unreachable || error.cause == Cause::timed_out))
      error.hint = may_have_run;
    return std::unexpected(blame(std::move(error)));
  }
  std::unique_lock lock(mutex_);
  faults_in_a_row_ = 0;
  // If the call has changed the lists, the model's next request should show that.
  await_lists(lock, 2s, stop);
  return outcome;
}

void McpServerHandle::await_lists(std::unique_lock<std::mutex>& lock, Duration timeout,
                                  const std::stop_token& stop) {
  changed_.wait_for(lock, stop, timeout,
                    [&, seen = list_changes_] { return changes_listed_ >= seen || !connection_; });
}

Result<json::Array> McpServerHandle::list(std::string_view method, std::string_view key,
                                          const std::stop_token& stop) {
  return all_pages(key, REIN_TRY(connection(stop))->stateless(),
                   [&](const json::Object& params) { return request(method, params, {}, stop); });
}

Result<> McpServerHandle::sign_in(const OAuthTokens::Show& show, const std::stop_token& stop) {
  settle(never, stop);  // The server's 401 response says where to sign in.
  auto done = settings_ ? tokens_.sign_in(show, stop) : std::unexpected(settings_.error());
  if (!done) return std::unexpected(blame(std::move(done.error())));
  REIN_TRY(connection(stop));
  return {};
}

Result<> McpServerHandle::sign_out(const config::McpServer& settings,
                                   const ServerEnvironment& surroundings) {
  return OAuthTokens(filled_in(settings, surroundings).value_or(settings), surroundings.folders)
      .sign_out();
}

Result<std::unique_ptr<McpTransport>> McpServerHandle::open_transport(
    McpTransport::Listener listener) {
  if (!settings_) return std::unexpected(settings_.error());
  return settings_->url.empty() ? start_process(*settings_, log_, std::move(listener))
                                : reach_over_http(*settings_, tokens_, std::move(listener));
}

McpConnection::ConnectionListener McpServerHandle::listener_for_connection() {
  return {.notified =
              [this](std::string_view method, View params) {
                if (method == "notifications/message")
                  log_.note(excerpt(redact(json::dump(params.value())), 2000));
                // A list may have changed before a subscription began.
                if (!is_among(method,
                              "notifications/tools/list_changed notifications/prompts/list_changed "
                              "notifications/subscriptions/acknowledged"))
                  return;
                const std::scoped_lock lock(mutex_);
                ++list_changes_;
                changed_.notify_all();
              },
          .noise = std::bind_front(&McpServerHandle::on_stray_line, this),
          .lost =
              [this] {
                const std::scoped_lock lock(mutex_);
                changed_.notify_all();
              },
          .warn = [this](Error error) { listener_.warn(blame(std::move(error))); }};
}

/// During a call, a stray line may have corrupted the response. A banner at start-up is harmless.
Result<> McpServerHandle::on_stray_line(std::string_view line, bool during_call) {
  const std::string what = fmt::format("printed `{}`, which is no message", excerpt(line, 80));
  if (during_call && !settings_->skips_noise)
    return fail(what, "Have it log to stderr, or set its `skipNoise: true`.", Cause::unreachable);
  if (!reported_stray_line_.exchange(true))
    listener_.warn(blame({what, "rein skips this line; it belongs on stderr."}));
  return {};
}

/// Runs one connection until it ends. The result is always an error.
Result<> McpServerHandle::run_connection(const std::shared_ptr<McpConnection>& shared,
                                         const std::stop_token& stop) {
  McpConnection& connection = *shared;
  json::Value greeting =
      REIN_TRY(connection.open(std::bind_front(&McpServerHandle::open_transport, this), stop));
  // Redact before the text is cut, and while the token that the server has seen is the current one.
  if (std::string instructions = View(greeting)["instructions"].string(); !instructions.empty())
    greeting.get_object()["instructions"] = redact(std::move(instructions));
  std::unique_lock lock(mutex_);
  for (Duration rest = 0ms;;) {
    const std::size_t changes = list_changes_;
    lock.unlock();
    ServerFeatures offering = REIN_TRY(survey(connection, greeting, stop));
    lock.lock();
    if (offering != *health_.offering)
      health_.offering = std::make_shared<const ServerFeatures>(std::move(offering));
    connection_ = shared;
    health_.ready = true;
    health_.trouble.reset();
    changes_listed_ = changes;
    changed_.notify_all();
    lock.unlock();
    listener_.changed();
    lock.lock();
    const auto listed = Clock::now();
    changed_.wait(lock, stop, [&] { return list_changes_ != changes || connection.fault(); });
    // Back off, so that a server which answers each listing with a change cannot keep rein busy.
    rest = since(listed) > 1s ? 0ms : std::min<Duration>(rest * 2 + 1ms, 1s);
    changed_.wait_for(lock, stop, rest, [&] { return connection.fault().has_value(); });
    if (stop.stop_requested()) return cancelled();
    if (const auto fault = connection.fault()) return std::unexpected(*fault);
  }
}

void McpServerHandle::supervise(const std::stop_token& stop) {
  for (bool told = false; !stop.stop_requested();) {
    const auto connection = std::make_shared<McpConnection>(
        listener_for_connection(), roots_, settings_ ? settings_->timeout : Duration());
    const auto began = Clock::now();
    const Error why = blame(run_connection(connection, stop).error());

    std::unique_lock lock(mutex_);
    if (health_.ready && since(began) > proven_after) faults_in_a_row_ = 0;
    const std::size_t faults = faults_in_a_row_++;
    lock.unlock();
    // Consecutive faults are reported only once.
    told = told && faults > 0;
    if (why.cause != Cause::cancelled && why.cause != Cause::missing && !std::exchange(told, true))
      listener_.warn(why);
    lock.lock();
    if (!std::exchange(health_.ready, false)) {
      ++failed_starts_;
      wanted_ = false;
    }
    connection_.reset();
    health_.trouble = why;
    changed_.notify_all();
    lock.unlock();
    connection->close();
    lock.lock();
    if (faults >= most_restarts || why.cause == Cause::blocked)
      changed_.wait(lock, stop, [&] { return wanted_; });
    else if (why.cause != Cause::missing || faults > 0)
      changed_.wait_for(lock, stop, first_backoff * (1 << faults), [] { return false; });
    wanted_ = false;
  }
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

}  // namespace rein::mcp
