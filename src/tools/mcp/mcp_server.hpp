#pragma once

#include "base/secrets.hpp"
#include "config/folders.hpp"
#include "tools/mcp/connection.hpp"
#include "tools/mcp/oauth_tokens.hpp"

namespace rein::mcp {

/// Where servers run.
struct ServerEnvironment {
  config::Folders folders;
  std::vector<std::string> roots;  ///< The first is the working folder.
  Secrets secrets;
  bool keeps_logs = true;
};

/// The tools, prompts and other features that a server has reported.
struct ServerFeatures {
  json::Value greeting;
  json::Array tools;
  json::Array prompts;
  bool operator==(const ServerFeatures&) const = default;

  [[nodiscard]] bool has(std::string_view capability) const {
    return static_cast<bool>(json::View(greeting)["capabilities"][capability]);
  }
};

/// One configured server across restarts. A thread connects, keeps the server's lists up to date,
/// and restarts it after a fault. Errors name the server. Thread-safe.
class McpServerHandle {
 public:
  /// Called on any thread.
  struct ServerListener {
    std::function<void()> changed = [] {};
    std::function<void(const Error&)> warn = [](const Error&) {};
  };

  struct Health {
    bool ready = false;
    /// If neither is set, the server is starting for the first time.
    std::optional<Error> trouble;

    /// Kept across a restart, so that the model's prompt cache stays valid. Never null.
    std::shared_ptr<const ServerFeatures> offering = std::make_shared<const ServerFeatures>();
  };

  /// Starts the server at once.
  McpServerHandle(const config::McpServer& settings, const ServerEnvironment& surroundings,
                  ServerListener listener);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Health health() const;

  /// Waits until the first start has succeeded or failed. Returns false if `deadline` comes first.
  bool settle(Deadline deadline, const std::stop_token& stop);

  /// Sends a request, after waiting for a pending restart. Retries only if it is known to have had
  /// no effect.
  Result<json::Value> request(std::string_view method, const json::Object& params,
                              const Caller& caller, const std::stop_token& stop);

  /// Fetches all pages of a list.
  Result<json::Array> list(std::string_view method, std::string_view key,
                           const std::stop_token& stop);

  Result<> sign_in(const OAuthTokens::Show& show, const std::stop_token& stop);
  static Result<> sign_out(const config::McpServer& settings,
                           const ServerEnvironment& surroundings);

  /// Shutdown has two steps, so that several servers can shut down in parallel.
  void begin_end() { thread_.request_stop(); }
  void await_end() { thread_ = {}; }

 private:
  void supervise(const std::stop_token& stop);
  Result<> run_connection(const std::shared_ptr<McpConnection>& connection,
                          const std::stop_token& stop);
  Result<std::unique_ptr<McpTransport>> open_transport(McpTransport::Listener listener);
  McpConnection::ConnectionListener listener_for_connection();
  Result<> on_stray_line(std::string_view line, bool during_call);
  Result<std::shared_ptr<McpConnection>> connection(const std::stop_token& stop);
  /// Waits until the lists are as new as the last change that is known.
  void await_lists(std::unique_lock<std::mutex>& lock, Duration timeout,
                   const std::stop_token& stop);
  Error blame(Error error);
  std::string redact(std::string text);

  const std::string name_;
  const Result<config::McpServer> settings_;
  const Secrets secrets_;
  const json::Array roots_;
  const ServerListener listener_;
  os::ChildLog log_;
  OAuthTokens tokens_;
  std::atomic<bool> reported_stray_line_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Health health_;
  std::shared_ptr<McpConnection> connection_;  ///< Set while the server is ready.
  std::size_t failed_starts_ = 0;
  std::size_t faults_in_a_row_ = 0;
  std::size_t list_changes_ = 0;
  std::size_t changes_listed_ = 0;
  bool wanted_ = false;
  bool ended_ = false;
  std::jthread thread_;
};

}  // namespace rein::mcp
