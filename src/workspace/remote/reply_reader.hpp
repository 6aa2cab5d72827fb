#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Parses the replies of remote_agent.sh.
namespace rein::remote {

extern const char* const remote_script;

/// Extracts one marked reply from a remote command's output, wherever the bytes are split.
class RemoteReplyReader {
 public:
  explicit RemoteReplyReader(std::string_view nonce);

  /// Returns the bytes now known to belong to the reply, and also any bytes after its end.
  std::string feed(std::string_view bytes);

  /// Set once the answer has ended.
  [[nodiscard]] std::optional<int> status() const { return status_; }

 private:
  std::string mark_;
  std::string held_;
  bool begun_ = false;
  std::optional<int> status_;
};

/// Escapes `text` for `printf %b`, so that the shell's `read` leaves it intact.
std::string octal_escapes(std::string_view text);

}  // namespace rein::remote
