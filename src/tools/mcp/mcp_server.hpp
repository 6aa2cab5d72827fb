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

/// What a server has, in its own words.
struct ServerFeatures {
  json::Value greeting;
  json::Array tools;
  json::Array prompts;
  bool operator==(const ServerFeatures&) const = default;

  [[nodiscard]] bool has(std::string_view capability) const {
    return static_cast<bool>(json::View(greeting)["capabilities"][capability]);
  }
};

/// One configured server through all its lives: a thread connects, keeps its lists up to date, and
/// starts it again after a fault. Errors name it. Safe to use from any thread.
class McpServerHandle {
 public:
  /// Called on any thread.
  struct Listener {
    std::function<void()> changed = [] {};
    std::function<void(const Error&)> warn = [](const Error&) {};
  };

  struct Health {
    bool ready = false;
    std::optional<Error> trouble;  ///< With neither, this is its first start.

    /// It stays through a restart, and so does the model's cache. Never null.
    std::shared_ptr<const ServerFeatures> offering = std::make_shared<const ServerFeatures>();
  };

  /// It starts at once.
  McpServerHandle(const config::McpServer& settings, const ServerEnvironment& surroundings,
                  Listener listener);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Health standing() const;

  /// Waits for the end of its first start. Gives false if that has not come by `deadline`.
  bool settle(Deadline deadline, const std::stop_token& stop);

  /// Waits for a restart that is due, and repeats only what is known to have had no effect.
  Result<json::Value> request(std::string_view method, const json::Object& params,
                              const Caller& caller, const std::stop_token& stop);

  /// All pages of a list.
  Result<json::Array> list(std::string_view method, std::string_view key,
                           const std::stop_token& stop);

  Result<> sign_in(const OAuthTokens::Show& show, const std::stop_token& stop);
  static Result<> sign_out(const config::McpServer& settings,
                           const ServerEnvironment& surroundings);

  /// Ends it for good. Several can be ending at once, between these two.
  void begin_end() { thread_.request_stop(); }
  void await_end() { thread_ = {}; }

 private:
  void supervise(const std::stop_token& stop);
  Result<> attend(const std::shared_ptr<McpConnection>& life, const std::stop_token& stop);
  Result<std::unique_ptr<McpTransport>> open_transport(McpTransport::Listener listener);
  McpConnection::Listener listener_for_connection();
  Result<> hear_noise(std::string_view line, bool amid_call);
  Result<std::shared_ptr<McpConnection>> connection(const std::stop_token& stop);
  Error blame(Error error);
  std::string redact(std::string text);

  const std::string name_;
  const Result<config::McpServer> settings_;
  const Secrets secrets_;
  const json::Array roots_;
  const Listener listener_;
  os::ChildLog log_;
  OAuthTokens authority_;
  std::atomic<bool> told_of_noise_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Health standing_;
  std::shared_ptr<McpConnection> connection_;  ///< Set while it is ready.
  std::size_t failed_starts_ = 0;
  std::size_t faults_in_a_row_ = 0;
  std::size_t list_changes_ = 0;
  std::size_t changes_listed_ = 0;
  bool wanted_ = false;
  bool ended_ = false;
  std::jthread thread_;
};

}  // namespace rein::mcp
