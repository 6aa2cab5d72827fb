#include "frontends/acp/editor_connection.hpp"

#include "base/text.hpp"

namespace rein::acp {

using json::View;
namespace rpc = framing::jsonrpc;

namespace {

Result<json::Value> result_of_response(View response) {
  if (const View error = response["error"]) return fail(excerpt(error["message"].text(), 300));
  return response["result"].value();
}

}  // namespace

void EditorConnection::introduce(View capabilities) {
  const std::scoped_lock lock(mutex_);
  abilities_ = {.reads = capabilities["fs"]["readTextFile"].is_true(),
                .writes = capabilities["fs"]["writeTextFile"].is_true(),
                .forms = static_cast<bool>(capabilities["elicitation"]["form"]),
                .notices = static_cast<bool>(capabilities["session"]["notices"]),
                .terminal_auth = capabilities["auth"]["terminal"].is_true()};
}

EditorConnection::Abilities EditorConnection::abilities() const {
  const std::scoped_lock lock(mutex_);
  return abilities_;
}

void EditorConnection::send(const json::Object& message) {
  const std::string line = json::dump(message) + '\n';
  const std::scoped_lock lock(writing_);
  out_.data(line);
  if (out_.state()) return;
  peer_.disconnect({"the editor has disconnected"});
  gone_.request_stop();
}

void EditorConnection::respond(const json::Value& id, const Result<json::Object>& outcome) {
  if (outcome) return send(rpc::result(id, *outcome));
  const Cause cause = outcome.error().cause;
  const rpc::Code code = cause == Cause::usage     ? rpc::Code::invalid_params
                         : cause == Cause::missing ? rpc::Code::not_found
                                                   : rpc::Code::internal;
  send(rpc::error(id, code, outcome.error().text()));
}

Result<json::Value> EditorConnection::call(std::string_view method, json::Object params,
                                           Duration timeout, const std::stop_token& stop) {
  framing::RpcPeer::Call pending = peer_.begin_call();
  send(rpc::request(pending.id(), method, std::move(params)));
  auto response = pending.next(after(timeout), stop);
  if (response) return result_of_response(*response);
  withdraw(pending.id());
  if (response.error().cause == Cause::timed_out)
    response.error().message = "the editor did not answer within " + format_duration(timeout);
  return response;
}

std::uint64_t EditorConnection::request(std::string_view method, json::Object params,
                                        std::function<void(const Result<json::Value>&)> then) {
  const std::uint64_t id = peer_.expect([then = std::move(then)](const json::Value& response) {
    then(result_of_response(response));
  });
  send(rpc::request(id, method, std::move(params)));
  return id;
}

void EditorConnection::withdraw(std::uint64_t request) {
  if (peer_.forget(request)) send(rpc::notification("$/cancel_request", {{"requestId", request}}));
}

}  // namespace rein::acp
