#pragma once

#include <functional>
#include <string>

#include "base/result.hpp"

/// The frames of RFC 6455, with no extension. No I/O.
namespace rein::framing::websocket {

enum class Opcode : unsigned char {
  more = 0,
  text = 1,
  binary = 2,
  close = 8,
  ping = 9,
  pong = 10
};

/// The server's answer to a client's `Sec-WebSocket-Key`.
std::string accept_key(std::string_view key);

/// Appends one frame to `out`. A client passes four random bytes as `mask`; a server passes none.
void write(std::string& out, Opcode opcode, std::string_view payload, std::string_view mask = {});

enum class Sender { client, server };

/// Joins fragments into messages, wherever the bytes are split.
class MessageReader {
 public:
  using Take = std::function<void(Opcode, std::string_view)>;

  MessageReader(Sender sender, std::size_t largest) : sender_(sender), largest_(largest) {}

  /// Consumes the complete frames at the start of `bytes`. After a failure, close the stream.
  Result<> feed(std::string& bytes, const Take& take);

 private:
  Sender sender_;
  std::size_t largest_;
  Opcode begun_ = Opcode::more;  ///< `more` means that no message is in progress.
  std::string message_;
};

}  // namespace rein::framing::websocket
