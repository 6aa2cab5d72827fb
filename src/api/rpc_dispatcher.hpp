#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "api/session_port.hpp"

namespace rein {

/// One program's side of the command protocol (docs/rpc.md): it turns each frame into a command,
/// and gives it exactly one response. No I/O. Safe to use from any thread.
class RpcDispatcher {
 public:
  /// `name` stands in the log beside its answers. `respond` must not wait, or call the session.
  RpcDispatcher(std::string name, std::function<void(const json::Object&)> respond)
      : name_(std::move(name)), respond_(std::move(respond)) {}

  static bool is_command(std::string_view type);

  /// `by` stands for the name, if this program speaks for others.
  void take(json::View frame, SessionPort& session, const std::string& by = {});
  void refuse(const json::Value& id, const Error& error) const;
  void respond(const json::Value& id, const Result<json::Object>& outcome) const;

  /// The frame on a line from a `LineSplitter`. If there is none, that has had its response.
  [[nodiscard]] std::optional<json::Value> read(std::optional<std::string_view> line) const;

  /// Some responses wait for an event, so it must see all of them.
  void see(const Event& event);

  /// Whether every command has had its response.
  bool idle();

 private:
  struct WaitingFrame {
    json::Value id;
    std::string type;
  };
  /// Makes the fields of the response to a frame of that type.
  using Outcome = std::function<Result<json::Object>(std::string_view type)>;

  void conclude(const std::string& token, const Outcome& outcome);

  std::string name_;
  std::function<void(const json::Object&)> respond_;
  std::mutex mutex_;
  std::map<std::string, WaitingFrame> waiting_;  ///< By the token of the event that ends each.
};

}  // namespace rein
