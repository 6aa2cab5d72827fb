#include "frontends/acp/editor_connection.hpp"

#include "base/text.hpp"

namespace rein::acp {

using json::View;
namespace rpc = framing::jsonrpc;

void EditorConnection::introduce(View capabilities) {
  const std::scoped_lock lock(mutex_);
  abilities_ = {.reads = capabilities["fs"]["readTextFile"].is_true(),
                .writes = capabilities["fs"]["writeTextFile"].is_true(),
                .forms = static_cast<bool>(capabilities["elicitation"]["form"]),
                .notices = static_cast<bool>(capabilities["session"]["notices"])};
}

EditorConnection::Abilities EditorConnection::abilities() const {
  const std::scoped_lock lock(mutex_);
  return abilities_;
}

void EditorConnection::send(const json::Object& message) {
  const std::string line = json::dump(message) + '\n';
  const std::scoped_lock lock(writing_);
  out_.data(line);
  if (!out_.state()) gone_.request_stop();
}

void EditorConnection::respond(const json::Value& id, const Result<json::Object>& outcome) {
  if (outcome) return send(rpc::result(id, *outcome));
  const Cause cause = outcome.error().cause;
  const rpc::Code code = cause == Cause::usage     ? rpc::Code::invalid_params
                         : cause == Cause::missing ? rpc::Code::not_found
                                                   : rpc::Code::internal;
  send(rpc::error(id, code, outcome.error().text()));
}

std::uint64_t EditorConnection::request(std::string_view method, json::Object params,
                                        std::function<void(const Result<json::Value>&)> then) {
  std::unique_lock lock(mutex_);
  const std::uint64_t id = ++last_id_;
  waiting_[id] = std::move(then);
  lock.unlock();
  send(rpc::request(id, method, std::move(params)));
  return id;
}

void EditorConnection::withdraw(std::uint64_t request) {
  std::unique_lock lock(mutex_);
  if (waiting_.erase(request) == 0) return;
  lock.unlock();
  send(rpc::notification("$/cancel_request", {{"requestId", request}}));
}

void EditorConnection::take_response(View message) {
  std::unique_lock lock(mutex_);
  const auto waiting = waiting_.extract(message["id"].count());
  lock.unlock();
  if (!waiting) return;
  if (const View error = message["error"])
    return waiting.mapped()(fail(excerpt(error["message"].text(), 300)));
  waiting.mapped()(message["result"].value());
}

}  // namespace rein::acp
