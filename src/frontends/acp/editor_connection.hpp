#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "api/editor_buffers.hpp"
#include "base/framing/jsonrpc.hpp"
#include "base/framing/rpc_peer.hpp"
#include "base/term/console.hpp"

namespace rein::acp {

/// The JSON-RPC connection to the editor. Thread-safe.
class EditorConnection {
 public:
  struct Abilities {
    bool reads = false;
    bool writes = false;
    bool forms = false;
    bool notices = false;
    bool terminal_auth = false;
  };

  explicit EditorConnection(term::Output& out) : out_(out) {}

  void introduce(json::View capabilities);
  [[nodiscard]] Abilities abilities() const;

  /// Returns a token that is stopped once a write to the editor has failed.
  [[nodiscard]] std::stop_token gone() const { return gone_.get_token(); }

  void send(const json::Object& message);
  void respond(const json::Value& id, const Result<json::Object>& outcome);

  /// Sends a request and waits for its result. A request that is not answered is withdrawn.
  Result<json::Value> call(std::string_view method, json::Object params, Duration timeout,
                           const std::stop_token& stop);

  /// Sends a request without waiting. `then` is called on the reading thread, and must not block.
  std::uint64_t request(std::string_view method, json::Object params,
                        std::function<void(const Result<json::Value>&)> then);

  /// Cancels a request, unless the editor has already answered it.
  void withdraw(std::uint64_t request);

  void take_response(json::View message) { peer_.deliver(message["id"].count(), message.value()); }

 private:
  std::mutex writing_;
  term::Output& out_;
  std::stop_source gone_;
  framing::RpcPeer peer_;

  mutable std::mutex mutex_;
  Abilities abilities_;
};

/// Returns null if the editor offers no file methods. Borrows `editor`.
std::shared_ptr<Buffers> make_buffers(EditorConnection& editor, std::string session_id);

}  // namespace rein::acp
