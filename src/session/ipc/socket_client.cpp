#include "session/ipc/socket_client.hpp"

#include "api/session_port.hpp"
#include "base/os/socket.hpp"
#include "base/random_id.hpp"

namespace rein::ipc {
namespace {

std::unexpected<Error> ended() { return fail(session_has_ended, {}, Cause::unreachable); }

}  // namespace

Result<json::Value> outcome_of(json::Value response) {
  const json::View view(response);
  if (view["ok"].is_true()) return response;
  return view["error"].text() == session_has_ended ? ended() : fail(view["error"].string());
}

Result<> SocketClient::send(const json::Object& frame, const std::stop_token& stop) const {
  const std::string line = json::dump(frame) + '\n';
  if (line.size() >= limits::frame)
    return misuse("that is more than the limit of 4 MiB for a frame",
                  "Save it to a file, and name that.");
  os::Poller poller(stop);
  if (!os::send_all(socket_, line, poller, after(reply_timeout))) return ended();
  return {};
}

bool SocketClient::read() {
  return os::read_some(socket_.get(), [this](std::string_view bytes) {
    splitter_.feed(bytes, [this](std::optional<std::string_view> line) {
      if (line) lines_.emplace_back(*line);
    });
  });
}

Result<std::string> SocketClient::next_line(Deadline deadline, const std::stop_token& stop) {
  while (lines_.empty()) {
    const auto outcome = os::Poller(stop).wait(socket_.get(), POLLIN, deadline);
    if (outcome == os::Poller::Outcome::stopped) return cancelled();
    if (outcome == os::Poller::Outcome::timed_out)
      return fail("the session does not answer", "If it is suspended, bring it back with `fg`.",
                  Cause::timed_out);
    if (!read()) return ended();
  }
  std::string line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

Result<json::Value> SocketClient::next(Deadline deadline, const std::stop_token& stop) {
  return json::parse(REIN_TRY(next_line(deadline, stop))).value_or(nullptr);
}

bool SocketClient::take_lines(const std::function<void(const std::string&)>& take) {
  const bool open = read();
  for (const std::string& line : std::exchange(lines_, {})) take(line);
  return open;
}

Result<json::Value> SocketClient::command(json::Object frame, const std::stop_token& stop,
                                          Deadline deadline) {
  const json::Value id = frame.emplace("id", random_id(12)).first->value();
  REIN_TRY(send(frame, stop));
  while (true) {
    json::Value reply = REIN_TRY(next(deadline, stop));
    if (const json::View view(reply); view["type"].text() == "response" && view["id"].value() == id)
      return outcome_of(std::move(reply));
  }
}

void SocketClient::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace rein::ipc
