#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/os/fd.hpp"
#include "base/program.hpp"

/// The protocol between rein and the sandbox helper. Both are the same binary, so it has no
/// version. It is binary because paths, arguments and content are arbitrary bytes, which JSON
/// cannot carry.
namespace rein::sandbox {

enum class Op { resolve, stat, list, read, write, connect, listen, ports, run };

/// Each call is answered by any number of `output` and `time_is_up`, and then one of the others.
/// After `time_is_up`, rein sends the milliseconds for which the program may run on.
enum class HelperReply { error, ok, output, time_is_up };

/// A sequence of values and an optional descriptor. Reading past the end returns empty values,
/// since the helper runs next to the commands and is not trusted.
class HelperMessage {
 public:
  HelperMessage() = default;

  template <class... Values>
  static HelperMessage of(const Values&... values) {
    HelperMessage frame;
    (frame.add(values), ...);
    return frame;
  }

  void add(std::string_view text);
  void add(const std::vector<std::string>& texts);
  void add(const Program& program);
  void add(const Error& error);
  template <class Number>
    requires std::integral<Number> || std::is_enum_v<Number>
  void add(Number number) {
    add_number(static_cast<std::int64_t>(number));
  }

  std::string text();
  std::vector<std::string> texts();
  Program program();
  Error error();
  template <class Number = std::int64_t>
  Number number() {
    return static_cast<Number>(take_number());
  }

  /// Returns false if the peer has gone, or the wait was cut short.
  bool send(const os::Fd& socket, os::Poller& poller, Deadline deadline, int attached = -1) const;

  /// The stream stays usable after a stop or a timeout between frames.
  static std::optional<HelperMessage> receive(const os::Fd& socket, os::Poller& poller,
                                              Deadline deadline);

  os::Fd fd;

 private:
  void add_number(std::int64_t number);
  std::int64_t take_number();

  std::string bytes_;
  std::size_t taken_ = 0;
};

}  // namespace rein::sandbox
