#pragma once

#include <string>
#include <string_view>

namespace rein::providers {

/// Turns Bedrock's binary event stream into the server-sent events that it carries, wherever its
/// bytes are split. An exception or a damaged message becomes an `error` event. No I/O.
class AwsEventStream {
 public:
  static constexpr std::string_view content_type = "application/vnd.amazon.eventstream";

  /// Returns the events of the messages that `bytes` completes.
  std::string feed(std::string_view bytes);

 private:
  std::string pending_;
  bool damaged_ = false;
};

}  // namespace rein::providers
