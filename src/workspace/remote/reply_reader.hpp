#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The host's half of what remote_agent.sh says.
namespace rein::remote {

extern const char* const remote_script;

/// Finds one answer in the far side's output, wherever that is split.
class RemoteReplyReader {
 public:
  explicit RemoteReplyReader(std::string_view nonce);

  /// Gives the answer's bytes that are certain now. What comes after its end is given too.
  std::string feed(std::string_view bytes);

  /// Set once the answer has ended.
  [[nodiscard]] std::optional<int> status() const { return status_; }

 private:
  std::string mark_;
  std::string held_;
  bool begun_ = false;
  std::optional<int> status_;
};

/// `text` for `printf %b`, with nothing in it that `read` would take apart.
std::string octal_escapes(std::string_view text);

}  // namespace rein::remote
